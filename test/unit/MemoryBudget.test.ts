import { BehaviorSubject, concat, defer, NEVER, Observable, of, Subject, throwError } from 'rxjs';
import { budgetedBuffer, MemoryBudget } from '../../src';
import { takeUnhandled, useFakeTime } from '../support/fakeTime';
import { observe } from '../support/observe';

const MiB = 2 ** 20;
const boom = new Error('boom');
const member = (budget) => observe(NEVER.pipe(budgetedBuffer(budget)));

useFakeTime();

it('has 32 MiB and a share of 8 MiB by default, and until its Observable has a value', () => {
  const snapshot = {
    bytes: 32 * MiB,
    heldBytes: 0,
    streamBytes: 8 * MiB,
    slots: 0,
    underPressure: false,
  };
  expect(new MemoryBudget().snapshot()).toStrictEqual(snapshot);
  expect(new MemoryBudget({ bytes: NEVER }).snapshot()).toStrictEqual(snapshot);
});

it.each([
  [{ bytes: 100 }, 0, 100],
  [{ bytes: 100 }, 1, 100],
  [{ bytes: 100 }, 6, 16],
  [{ bytes: 100 }, 101, 1],
  [{ bytes: 100, maxStreamBytes: 30 }, 3, 30],
  [{ bytes: 100, maxStreamBytes: 30 }, 4, 25],
  [{ bytes: Infinity }, 9, 8 * MiB],
  [{ bytes: of(0) }, 1, 1],
])('a budget of %o gives %p slots a share of %p', (options, slots, share) => {
  const budget = new MemoryBudget(options);
  if (slots) budget.join(slots);
  expect([budget.streamBytes, observe(budget.streamBytes$).values]).toEqual([share, [share]]);
  expect(budget.snapshot()).toMatchObject({ slots, streamBytes: share });
});

it('gives slots back once, however often their Subscription is unsubscribed', () => {
  const budget = new MemoryBudget();
  budget.join();
  const membership = budget.join(3);
  membership.unsubscribe();
  membership.unsubscribe();
  expect(budget.snapshot().slots).toBe(1);
});

it('takes no slot for a subscriber of streamBytes$', () => {
  const budget = new MemoryBudget();
  observe(budget.streamBytes$);
  expect(budget.snapshot().slots).toBe(0);
});

it('gives every subscriber the shares in order when one of them joins in its turn', () => {
  const budget = new MemoryBudget({ bytes: 120 });
  const first = observe(budget.streamBytes$, (share) => share === 60 && budget.join());
  const second = observe(budget.streamBytes$);
  budget.join(2);
  expect([first.values, second.values]).toEqual(Array(2).fill([120, 60, 40]));
});

it('works with the operators of another copy of the library', async () => {
  const budget = new MemoryBudget({ bytes: 2 });
  await jest.isolateModulesAsync(async () => {
    const other = await import('../../src');
    const seen = observe(of(...'abc').pipe(other.budgetedBuffer(budget)));
    expect(seen.values).toEqual([['a', 'b'], ['c']]);
  });
});

describe('while it is not in use', () => {
  it('follows a BehaviorSubject of bytes without subscribing', () => {
    const bytes = new BehaviorSubject(100);
    const budget = new MemoryBudget({ bytes });
    expect(budget.streamBytes).toBe(100);
    bytes.next(50);
    expect(budget.snapshot()).toMatchObject({ bytes: 50, streamBytes: 50, underPressure: false });
    expect(bytes.observed).toBe(false);
  });

  it.each([
    ['a bad value', (bytes) => bytes.next(-1)],
    ['an error', (bytes) => bytes.error(boom)],
  ])('keeps its size when that has %s', (_, spoil) => {
    const bytes = new BehaviorSubject(100);
    const budget = new MemoryBudget({ bytes });
    budget.snapshot();
    spoil(bytes);
    expect(budget.streamBytes).toBe(100);
  });

  it('keeps its last size, but is under no pressure', () => {
    const bytes = new Subject();
    const budget = new MemoryBudget({ bytes, pressure: new BehaviorSubject(true) });
    const membership = budget.join();
    bytes.next(100);
    expect(budget.snapshot().underPressure).toBe(true);
    membership.unsubscribe();
    expect(budget.snapshot()).toMatchObject({ bytes: 100, underPressure: false });
  });
});

it('stays under pressure when it is read while in use', () => {
  const budget = new MemoryBudget({
    bytes: new BehaviorSubject(100),
    pressure: new BehaviorSubject(true),
  });
  budget.join();
  expect(budget.snapshot().underPressure).toBe(true);
});

describe('when an input fails', () => {
  it.each([
    [NaN, RangeError, 'NaN'],
    [-1, RangeError, '-1'],
    ['1', TypeError, "'1'"],
  ])('errors its users for bytes of %p', (value, Kind, shown) => {
    const bytes = new Subject();
    const budget = new MemoryBudget({ bytes });
    const users = [member(budget), observe(budget.streamBytes$)];
    bytes.next(value);
    const error = new Kind(
      `MemoryBudget: each value of bytes must be a number, 0 or more; got ${shown}`,
    );
    expect(users.map(({ ending }) => ending)).toStrictEqual([{ error }, { error }]);
    expect(bytes.observed).toBe(false);
  });

  it.each([
    ['a member', member],
    ['a subscriber', (budget) => observe(budget.streamBytes$)],
  ])('errors %s, at once or later, and connects afresh for the next', (_, use) => {
    const later = new Subject();
    const inputs = [throwError(() => boom), later, of(100)];
    const budget = new MemoryBudget({ bytes: defer(() => inputs.shift()) });
    const users = [use(budget), use(budget)];
    later.error(boom);
    users.push(use(budget));
    expect(users.map(({ ending }) => ending)).toEqual([
      { error: boom },
      { error: boom },
      undefined,
    ]);
    expect(budget.streamBytes).toBe(100);
  });

  it('reports the error as unhandled if no user can be told', async () => {
    new MemoryBudget({ bytes: throwError(() => boom) }).join();
    expect(await takeUnhandled()).toEqual([boom]);
  });

  it('does the same when the subscriber that connected it has left', async () => {
    const bytes = new Subject();
    const budget = new MemoryBudget({ bytes });
    const subscriber = observe(budget.streamBytes$);
    budget.join();
    subscriber.leave();
    bytes.error(boom);
    expect(await takeUnhandled()).toEqual([boom]);
  });

  it('does not tell a member that has left', async () => {
    const bytes = new Subject();
    const budget = new MemoryBudget({ bytes });
    budget.join();
    member(budget).leave();
    bytes.error(boom);
    expect(await takeUnhandled()).toEqual([boom]);
  });

  it('ignores what its inputs go on to say in the same breath', async () => {
    const teardown = jest.fn();
    const pressure = new Observable((subscriber) => (subscriber.next(true), teardown));
    const budget = new MemoryBudget({
      bytes: concat(
        of(-1, 100),
        throwError(() => boom),
      ),
      pressure,
    });
    budget.join();
    expect(budget.snapshot()).toMatchObject({ bytes: 32 * MiB, underPressure: false });
    expect(teardown).toHaveBeenCalledTimes(1);
    expect(await takeUnhandled()).toEqual([expect.any(RangeError)]);
  });
});
