import { BehaviorSubject, EMPTY, from, NEVER, of, range, Subject, take, tap } from 'rxjs';
import { batchMap, BatchMetrics, RetryableError, waitThenDrop } from '../../src';
import { pass, useFakeTime } from '../support/fakeTime';
import { logDrops, observe } from '../support/observe';

const boom = new Error('boom');
const busy = new RetryableError('busy', { afterMs: 1 });
const later = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

let drops, logging;
useFakeTime();
beforeEach(() => void ({ drops, logging } = logDrops()));

const each = (items, write, options) =>
  from(items).pipe(waitThenDrop(write, { ...logging, ...options }));
const batches = (items, write, options) =>
  from(items).pipe(batchMap(write, { whenOverloaded: 'drop', ...logging, ...options }));

describe('a write that returns a promise', () => {
  it('keeps its slot until it resolves, and has its value emitted', async () => {
    const seen = observe(each('ab', (item) => later(10, item)));
    await pass(19);
    expect(seen).toMatchObject({ values: ['a'], ending: undefined });
    await pass(1);
    expect(seen).toMatchObject({ values: ['a', 'b'], ending: 'complete' });
  });

  it('has undefined emitted if it resolves with nothing', async () => {
    const seen = observe(each('a', async () => {}));
    await pass();
    expect(seen.values).toStrictEqual([undefined]);
  });

  it.each([boom, undefined, null])('fails with whatever it rejects with (%s)', async (error) => {
    const seen = observe(each('ab', () => Promise.reject(error)));
    await pass();
    expect([seen.ending, drops]).toStrictEqual([{ error }, ['a failed', 'b cancelled']]);
  });

  it('is not aborted by a subscriber that leaves on its value', async () => {
    const write = jest.fn(async (item) => item);
    observe(each('ab', write).pipe(take(1)));
    await pass();
    expect([write.mock.calls[0][1].signal.aborted, drops]).toEqual([false, ['b cancelled']]);
  });

  it.each([
    ['resolves', () => later(10, 'late')],
    ['rejects', () => later(10).then(() => Promise.reject(boom))],
  ])('is ignored when it %s after its timeout', async (_, late) => {
    const metrics = new BatchMetrics();
    const write = (item, { attempt }) => (attempt > 1 ? later(7, item) : late());
    const seen = observe(each('a', write, { metrics, timeoutMs: 8, retry: { delayMs: 0 } }));
    await pass(20);
    expect([seen.values, seen.ending, drops]).toEqual([['a'], 'complete', []]);
    expect(metrics.snapshot()).toMatchObject({ processed: 1, retried: 1, heldItems: 0 });
  });
});

describe("a write's result", () => {
  it.each([
    ['an array', () => [1, 2]],
    ['an iterable', () => new Set([1, 2])],
    [
      'an async generator',
      async function* () {
        yield* [1, 2];
      },
    ],
  ])('may be %s, whose values are emitted', async (_, write) => {
    const seen = observe(each('a', write));
    await pass();
    expect(seen).toMatchObject({ values: [1, 2], ending: 'complete' });
  });

  it('may be any thenable', () => {
    const seen = observe(each('a', () => ({ then: (resolve) => Promise.resolve(resolve(1)) })));
    expect(seen).toMatchObject({ values: [1], ending: 'complete' });
  });

  it.each([
    [undefined, 'undefined'],
    [null, 'null'],
    [true, 'true'],
    [{ ok: true }, 'an object'],
    [EMPTY.subscribe(), 'an object'],
  ])('fails the write with a TypeError if it is no ObservableInput (%#)', (result, shown) => {
    const error = new TypeError(
      `batchMap: the write's result must be an Observable, a Promise or an iterable; got ${shown}`,
    );
    const seen = observe(batches('ab', () => result));
    expect([seen.ending, drops]).toStrictEqual([{ error }, ['ab failed']]);
  });

  it('fails the write with a TypeError if it is a number', () => {
    expect(observe(batches('ab', () => 7)).ending.error).toBeInstanceOf(TypeError);
  });

  it('is stopped when the subscriber leaves, even if it is synchronous', () => {
    const onValue = jest.fn();
    observe(each('a', () => range(100).pipe(tap(onValue))).pipe(take(2)));
    expect([onValue.mock.calls.length, drops]).toEqual([2, []]);
  });

  it('is not subscribed if the write itself made the subscriber leave', () => {
    const source = new Subject();
    const subscribe = jest.fn();
    const seen = observe(each(source, () => (seen.leave(), of(1).pipe(tap({ subscribe })))));
    source.next('a');
    expect([subscribe.mock.calls, drops]).toEqual([[], ['a unconfirmed']]);
  });
});

describe("a write's context", () => {
  /** The items and the context of each attempt, when they fail with `errors` in turn. */
  async function attempts(items, errors, options) {
    const calls = [];
    const write = async (batch, { attempt, batchId, signal }) => {
      calls.push({ items: batch.splice(0).join(''), attempt, batchId, signal });
      if (errors.length) throw errors.shift();
    };
    observe(batches(items, write, options));
    await pass(10);
    return calls;
  }
  const only = (...indexes) => new RetryableError('in part', { indexes, afterMs: 1 });
  /** Numbers each value by where it first came. */
  const firsts = (values) => values.map((value) => values.indexOf(value));

  it("counts attempts from 1, and keeps a batch's id and items over its retries", async () => {
    const calls = await attempts('abcd', [busy, busy], { maxItems: 2 });
    expect(calls.map(({ items, attempt }) => items + attempt)).toEqual([
      'ab1',
      'ab2',
      'ab3',
      'cd1',
    ]);
    expect(firsts(calls.map(({ batchId }) => batchId))).toEqual([0, 0, 0, 3]);
  });

  it('has a new id for a partial retry, unless that leaves no item out', async () => {
    const calls = await attempts('abc', [only(0, 1, 2), only(1, 2), busy]);
    expect(calls.map(({ items, attempt }) => items + attempt)).toEqual([
      'abc1',
      'abc2',
      'bc3',
      'bc4',
    ]);
    expect(firsts(calls.map(({ batchId }) => batchId))).toEqual([0, 0, 2, 2]);
  });

  it('has an id of 128 random bits, also for equal items', () => {
    const ids = observe(each(Array(200).fill('a'), (_, { batchId }) => [batchId])).values;
    expect(new Set(ids).size).toBe(200);
    expect(ids.filter((id) => !/^[\da-f]{32}$/.test(id))).toEqual([]);
  });

  it('has a signal for each attempt, which no failure or success aborts', async () => {
    const signals = (await attempts('a', [busy])).map(({ signal }) => signal);
    expect([firsts(signals), signals.map(({ aborted }) => aborted)]).toEqual([
      [0, 1],
      [false, false],
    ]);
  });

  it('makes its signal and id only when they are read, and once', () => {
    const Real = AbortController;
    const controllers = jest.spyOn(globalThis, 'AbortController');
    controllers.mockImplementation(() => new Real());
    const randoms = jest.spyOn(crypto, 'getRandomValues');
    const made = () => [controllers.mock.calls.length, randoms.mock.calls.length];
    const [context] = observe(each('a', (_, context) => [context])).values;
    expect(made()).toEqual([0, 0]);
    for (let read = 0; read < 2; read++) void [context.signal, context.batchId];
    expect(made()).toEqual([1, 1]);
  });

  it('has a signal that is aborted even if it is first read after the end', () => {
    const write = jest.fn(() => NEVER);
    observe(each('a', write)).leave();
    expect(write.mock.calls[0][1].signal.reason.name).toBe('AbortError');
  });

  it('has a signal whose reason is the error that ended the stream', () => {
    const failing = new Subject();
    const write = jest.fn((item) => (item === 'a' ? NEVER : failing));
    observe(each('ab', write, { concurrency: 2 }));
    failing.error(boom);
    expect(write.mock.calls[0][1].signal.reason).toBe(boom);
  });
});

it('aborts exactly the writes that still run, oldest first, in whatever order the others ended', () => {
  const results = Object.fromEntries([...'abcdefg'].map((item) => [item, new Subject()]));
  const seen = observe(each('abcdefg', (item) => results[item], { concurrency: 7 }));
  for (const item of 'dcag') results[item].complete();
  seen.leave();
  expect(drops).toEqual(['b unconfirmed', 'e unconfirmed', 'f unconfirmed']);
});

it('starts no write after one that pauses the stream', () => {
  const pauseWhen = new BehaviorSubject(true);
  const write = jest.fn(() => (pauseWhen.next(true), EMPTY));
  observe(each('ab', write, { pauseWhen, concurrency: 2 }));
  pauseWhen.next(false);
  expect(write).toHaveBeenCalledTimes(1);
});
