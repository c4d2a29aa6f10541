import {
  asyncScheduler,
  concat,
  from,
  map,
  NEVER,
  Observable,
  Subject,
  throwError,
  timer,
  UnsubscriptionError,
} from 'rxjs';
import { BatchingError, batchMapFrom, waitThenDrop } from '../../src';
import { memoryStore } from '../../src/outbox';
import { playCalls } from '../support/calls';
import { drain, outbox } from '../support/outbox';
import { busy, steady } from '../support/receiver';
import { boom, dropping, test } from '../support/scenario';

describe('a timeout in a process that was frozen', () => {
  /** The first timer fires `lateMs` late. */
  function frozen(t, lateMs, writeMs) {
    let timers = 0;
    const scheduler = {
      now: () => t.now,
      schedule: (work, ms) => asyncScheduler.schedule(work, ms + (timers++ ? 0 : lateMs)),
    };
    const options = { scheduler, maxItems: 1, timeoutMs: 200, whenFailed: 'drop' };
    return batchMapFrom('a', t.write(writeMs), t.options({ ...options, retry: { count: 0 } }));
  }

  test('is set once more if it fires over half its length late, so the answer is heard', (t) => {
    t.flow(frozen(t, 300, 501), { result: 'a|@501', writes: 'a@0', aborts: '' });
  });

  test('ends a write that is still silent after that', (t) => {
    t.flow(frozen(t, 101, Infinity), { result: '|@501', drops: ['a unconfirmed@501'] });
  });

  test('stands if it is no more than half its length late', (t) => {
    t.flow(frozen(t, 100, Infinity), { result: '|@300', drops: ['a unconfirmed@300'] });
  });

  test('is set again only once, however late it fires', (t) => {
    const scheduler = {
      now: () => t.now,
      schedule: (work, ms) => asyncScheduler.schedule(work, 3 * ms),
    };
    const options = {
      scheduler,
      maxItems: 1,
      timeoutMs: 100,
      whenFailed: 'drop',
      retry: { count: 0 },
    };
    t.flow(batchMapFrom('a', t.write(Infinity), t.options(options)), {
      result: '|@600',
      drops: ['a unconfirmed@600'],
    });
  });
});

describe('a teardown that throws', () => {
  const explode = () => {
    throw boom;
  };
  const thenThrowing = (source$) =>
    new Observable((subscriber) => {
      source$.subscribe({
        next: (value) => subscriber.next(value),
        error: (error) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
      return explode;
    });

  for (const [kind, ms] of [
    ['a synchronous', 0],
    ['an asynchronous', 10],
  ]) {
    test(`is warned of in ${kind} write, whose items stay processed`, (t) => {
      const warn = jest.spyOn(console, 'warn').mockImplementation().mockClear();
      const write = (items, context) => thenThrowing(t.write(ms)(items, context));
      t.flow(batchMapFrom('ab', write, t.options(steady())), { result: `a|@${ms}` });
      return () =>
        expect(warn.mock.calls.map(([text]) => text)).toEqual([expect.stringContaining('boom')]);
    });
  }

  test('is warned of in a write that times out, and its queue goes on', (t) => {
    const warn = jest.spyOn(console, 'warn').mockImplementation().mockClear();
    const write = t.write(5, { a: thenThrowing(NEVER) });
    const options = { timeoutMs: 10, retry: { count: 0 } };
    t.sample(() => warn.mock.calls.length, { 15: 1 });
    return playCalls(t, write, options, {
      submits: 'a@0 b@20',
      answers: 'a!timeout@10 b=b@25',
      drops: ['a unconfirmed@10'],
    });
  });

  for (const [kind, sourceOf, ms, error] of [
    ['at once', () => ['a', 'b'], 0, boom],
    [
      'later',
      (t) => timer(5, t.m.scheduler).pipe(map(() => 'a')),
      5,
      new UnsubscriptionError([boom]),
    ],
  ]) {
    test(`in a source that completes ${kind} has the held items written, then errors`, (t) => {
      const source$ = thenThrowing(from(sourceOf(t)));
      t.flow(source$.pipe(dropping(t, t.write(10), {})), { result: `a#@${ms + 10}`, error });
    });
  }

  test("in an outbox's source that completes has the held items stored, then errors", (t) => {
    const store = memoryStore();
    const shipping = outbox(t, t.write(10), { store, maxAgeMs: 5 });
    t.flow(thenThrowing(t.cold('a|')).pipe(shipping), {
      result: '#@1',
      error: new UnsubscriptionError([boom]),
    });
    return () => expect(drain(store)).toBe('a');
  });

  test('in a pull source that is exhausted has the held items written, then errors', (t) => {
    const items = 'a'[Symbol.iterator]();
    const source = { [Symbol.iterator]: () => ({ next: () => items.next(), return: explode }) };
    t.flow(batchMapFrom(source, t.write(10), t.options()), { result: 'a#@10' });
  });

  test('in a source that a write completes has the held items written, then errors', (t) => {
    const source = new Subject();
    const write = (items, context) => (source.complete(), t.write(10)(items, context));
    t.at(1, () => source.next('a'));
    t.flow(thenThrowing(source).pipe(dropping(t, write, { maxItems: 1 })), {
      result: 'a#@11',
      error: new UnsubscriptionError([boom]),
    });
  });

  test("is warned of in a source that has failed, whose own error is the stream's", (t) => {
    const warn = jest.spyOn(console, 'warn').mockImplementation().mockClear();
    const source$ = thenThrowing(
      concat(
        ['a'],
        throwError(() => busy),
      ),
    );
    t.flow(source$.pipe(dropping(t, t.write(10), {})), { result: 'a#@10', error: busy });
    return () =>
      expect(warn.mock.calls.map(([text]) => text)).toEqual([
        expect.stringMatching(/source.*boom/),
      ]);
  });

  test('is warned of in a source that fails later, too', (t) => {
    const warn = jest.spyOn(console, 'warn').mockImplementation().mockClear();
    const source$ = thenThrowing(t.cold('a#', {}, busy));
    t.flow(source$.pipe(dropping(t, t.write(10), {})), { result: 'a#@11', error: busy });
    return () => expect(warn.mock.calls).toEqual([[expect.stringMatching(/source.*boom/s)]]);
  });

  test('is warned of in a source that an overload has stopped', (t) => {
    const warn = jest.spyOn(console, 'warn').mockImplementation().mockClear();
    const options = { whenOverloaded: 'error', maxQueuedItems: 0, waitMs: 0 };
    t.flow(thenThrowing(t.cold('ab')).pipe(waitThenDrop(t.write(10), t.options(options))), {
      result: 'a#@10',
      error: new BatchingError(
        'overload',
        'waitThenDrop: no room for an item within 0 ms; writes are behind',
      ),
      drops: ['b overload@1'],
    });
    return () => expect(warn.mock.calls).toEqual([[expect.stringMatching(/source.*boom/s)]]);
  });

  test("is warned of in an outbox's source that has failed, whose own error is the stream's", (t) => {
    const warn = jest.spyOn(console, 'warn').mockImplementation().mockClear();
    const source$ = thenThrowing(t.cold('a#', {}, busy));
    t.flow(source$.pipe(outbox(t, t.write(10), { graceMs: 50 })), { result: 'a#@11', error: busy });
    return () => expect(warn.mock.calls).toEqual([[expect.stringMatching(/source.*boom/s)]]);
  });
});

describe('a source that goes on after its end', () => {
  test('is not heard', (t) => {
    const source$ = new Observable((subscriber) => {
      subscriber.next('a');
      subscriber.complete();
      subscriber.next('b');
      subscriber.error(boom);
    });
    t.flow(source$.pipe(dropping(t, t.write(10), {})), { result: 'a|@10', writes: 'a@0' });
  });
});
