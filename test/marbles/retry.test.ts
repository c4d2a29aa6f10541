import { NEVER, Observable } from 'rxjs';
import { BatchingError, MemoryBudget, RetryableError, waitThenDrop } from '../../src';
import { boom, dropping, sizes, test } from '../support/scenario';

const busy = new RetryableError('busy');
const steady = (retry) => ({ retry: { jitter: 0, ...retry } });
const timeout = (ms) =>
  new BatchingError('timeout', `waitThenDrop: a write took longer than ${ms} ms`);

describe('retry', () => {
  test('retries count times, doubling the wait from 100 ms', (t) => {
    t.flow(waitThenDrop(t.write(t.fails(0, busy)), t.options(steady({ count: 3 }))), {
      source: 'a',
      subs: '^@0 !@700',
      result: '#@700',
      error: busy,
      writes: 'a@0 a@100 a@300 a@700',
      aborts: '',
      drops: ['a failed@700'],
    });
    return () => expect(t.dropErrors.a).toBe(busy);
  });

  for (const [whenFailed, attempts, result] of [
    ['error', 21, '#@381100'],
    ['drop', 9, '|@25500'],
  ]) {
    test(`makes ${attempts} attempts by default where whenFailed is '${whenFailed}'`, (t) => {
      const write = jest.fn(() => t.fails(0, busy));
      t.flow(waitThenDrop(write, t.options({ ...steady(), whenFailed })), {
        source: 'a|',
        subs: '^!',
        result,
        error: busy,
        drops: [`a failed${result.slice(1)}`],
      });
      return () => expect(write).toHaveBeenCalledTimes(attempts);
    });
  }

  test('waits no longer than 30 s by default', (t) => {
    const options = t.options({ ...steady({ delayMs: 20_000, count: 2 }), whenFailed: 'drop' });
    t.flow(waitThenDrop(t.write(t.fails(0, busy)), options), {
      source: 'a|',
      subs: '^!',
      result: '|@50000',
      writes: 'a@0 a@20000 a@50000',
      drops: ['a failed@50000'],
    });
  });

  for (const [random, retry, waitMs] of [
    [0, {}, 80],
    [0.5, {}, 100],
    [1, {}, 120],
    [0.25, { jitter: 1 }, 50],
    [0.75, { jitter: 1 }, 150],
    [0.75, { jitter: 1, maxDelayMs: 120 }, 120],
  ]) {
    test(`spreads a wait by the jitter, within maxDelayMs (${waitMs} ms)`, (t) => {
      jest.spyOn(Math, 'random').mockReturnValue(random);
      t.flow(waitThenDrop(t.write(0, { a: t.fails(0, busy) }), t.options({ retry })), {
        source: 'a|',
        subs: '^!',
        result: `a|@${waitMs}`,
      });
    });
  }

  test('frees one slot for an attempt, though it fails and then settles', (t) => {
    const options = t.options({ whenFailed: 'drop' });
    t.flow(waitThenDrop(t.write(3, { a: t.fails(3) }), options), {
      source: 'abc',
      subs: '  ^',
      result: '------b--c',
      writes: 'a@0 b@3 c@6',
      drops: ['a failed@3'],
    });
  });

  test('starts each batch with a full count of retries and the shortest wait', (t) => {
    const write = t.write(1, { a: t.fails(1, busy), b: t.fails(1, busy) });
    t.flow(waitThenDrop(write, t.options(steady({ count: 1, delayMs: 3 }))), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-----a----(b|)',
      writes: 'a@0 a@4 b@5 b@9',
    });
  });

  test('does not retry with a count of 0', (t) => {
    t.flow(waitThenDrop(t.write(t.fails(2, busy)), t.options({ retry: { count: 0 } })), {
      source: 'a',
      subs: '  ^-!',
      result: '--#',
      error: busy,
      drops: ['a failed@2'],
    });
  });

  test('retries without end and without delay if told to', (t) => {
    const write = t.write(1, { a: Array(1100).fill(t.fails(0, busy)) });
    t.flow(waitThenDrop(write, t.options(steady({ count: Infinity, delayMs: 0 }))), {
      source: 'a|',
      subs: '  ^!',
      result: '-(a|)',
    });
  });

  test('never asks for a longer wait than a timer can keep', (t) => {
    const write = t.write(0, { a: [t.fails(0, busy), t.fails(0, busy)] });
    t.flow(waitThenDrop(write, t.options(steady({ delayMs: 2 ** 30, maxDelayMs: Infinity }))), {
      source: 'a|',
      subs: '^!',
      result: `a|@${2 ** 30 + 2 ** 31 - 1}`,
    });
  });

  for (const error of [boom, new BatchingError('overload', 'from another stream')]) {
    test(`does not retry any other error by default (${error.name})`, (t) => {
      t.flow(waitThenDrop(t.write(t.fails(2, error)), t.options()), {
        source: 'a',
        subs: '  ^-!',
        result: '--#',
        error,
        writes: 'a@0',
        drops: ['a failed@2'],
      });
    });
  }

  test('lets shouldRetry alone decide what is retried', (t) => {
    const write = t.write(0, { a: [t.fails(1), t.fails(1, busy)] });
    const shouldRetry = (error) => error === boom;
    t.flow(waitThenDrop(write, t.options(steady({ delayMs: 3, shouldRetry }))), {
      source: 'a',
      subs: '  ^----!',
      result: '-----#',
      error: busy,
      writes: 'a@0 a@4',
      drops: ['a failed@5'],
    });
  });

  for (const afterMs of [0, 45_000]) {
    test(`waits exactly afterMs, whatever the jitter and maxDelayMs (${afterMs} ms)`, (t) => {
      const write = t.write(0, { a: t.fails(5, new RetryableError('later', { afterMs })) });
      t.flow(waitThenDrop(write, t.options()), {
        source: 'a|',
        subs: '^!',
        result: `a|@${5 + afterMs}`,
      });
    });
  }

  test('retries a batch before any newer one', (t) => {
    const write = t.write(20, { A: t.fails(20, busy) });
    t.flow(dropping(t, write, { maxItems: 1, ...steady({ delayMs: 50 }) }), {
      source: 'A@0 B@10 |@11',
      subs: '^@0 !@11',
      result: 'A@90 B|@110',
      writes: 'A@0 A@70 B@90',
    });
  });

  test('keeps the slot of a batch in back-off when there are no keys', (t) => {
    const write = t.write(4, { a: t.fails(1, busy) });
    t.flow(waitThenDrop(write, t.options({ concurrency: 2, ...steady({ delayMs: 20 }) })), {
      source: 'abc|',
      subs: '^--!',
      result: 'b@5 c@9 a|@25',
      writes: 'a@0 b@1 c@5 a@21',
    });
  });

  test('adds no later item to a batch in back-off', (t) => {
    const write = t.write(1, { a: t.fails(1, busy) });
    t.flow(dropping(t, write, { maxAgeMs: 1, ...steady({ delayMs: 5 }) }), {
      source: 'a--b-c----|',
      subs: '  ^---------!',
      result: '--------ab|',
      writes: 'a@1 a@7 bc@8',
    });
  });

  test('passes on what a failed attempt emitted', (t) => {
    const write = t.write(1, { a: t.cold('-x#', {}, busy) });
    t.flow(waitThenDrop(write, t.options(steady({ delayMs: 3 }))), {
      source: 'a|',
      subs: '  ^!',
      result: '-x----(a|)',
    });
  });

  describe('of part of a batch', () => {
    const only = (...indexes) => new RetryableError('in part', { indexes });

    test('retries only the refused items, and frees the bytes of the others at once', (t) => {
      const budget = new MemoryBudget();
      const options = { budget, maxItems: 3, sizeOf: sizes({ a: 1, b: 20, c: 300 }), ...steady() };
      t.flow(dropping(t, t.write(10, { abc: t.fails(10, only(1)) }), options), {
        source: 'abc|@0',
        subs: '^!@0',
        result: 'b|@120',
        writes: 'abc@0 b@110',
      });
      t.sample(() => budget.heldBytes, { 9: 321, 11: 20, 119: 20, 121: 0 });
    });

    test('keeps the bytes of every refused item through each partial retry', (t) => {
      const budget = new MemoryBudget();
      const sizeOf = sizes({ a: 1, b: 20, c: 300, d: 4000 });
      const write = t.write(1, { abcd: t.fails(1, only(1, 2, 3)), bcd: t.fails(1, only(0, 2)) });
      t.flow(dropping(t, write, { budget, sizeOf, ...steady() }), {
        source: 'abcd|@0',
        subs: '^!@0',
        result: 'b|@303',
      });
      t.sample(() => budget.heldBytes, { 50: 4320, 200: 4020, 304: 0 });
    });

    test("reads indexes against the attempt's own items, in any order and repeated", (t) => {
      const write = t.write(1, { abcd: t.fails(1, only(3, 1, 2, 1)), bcd: t.fails(1, only(2, 0)) });
      t.flow(dropping(t, write, steady()), {
        source: 'abcd|@0',
        subs: '^!@0',
        result: 'b|@303',
        writes: 'abcd@0 bcd@101 bd@302',
      });
    });

    test('drops only the refused items after the last attempt', (t) => {
      const write = t.write(t.fails(1, only(0, 2)));
      t.flow(dropping(t, write, { retry: { count: 0 }, whenFailed: 'drop' }), {
        source: 'abc|',
        subs: '  ^--!',
        result: '----|',
        drops: ['ac failed@4'],
      });
    });

    test('takes an empty list of indexes for a success', (t) => {
      t.flow(dropping(t, t.write(t.fails(1, only()))), {
        source: 'ab|',
        subs: '  ^-!',
        result: '---|',
        writes: 'ab@2',
      });
    });

    test('fails the whole write for an index that it does not have', (t) => {
      const refusal = only(0, 2);
      t.flow(dropping(t, t.write(t.fails(1, refusal))), {
        source: 'ab|',
        subs: '  ^-!',
        result: '---#',
        error: new RangeError('batchMap: RetryableError has index 2 for a write of 2 items'),
        drops: ['ab failed@3'],
      });
      return () => expect(t.dropErrors.a.cause).toBe(refusal);
    });

    test('reports only the refused items when it is unsubscribed in back-off', (t) => {
      t.flow(dropping(t, t.write(t.fails(1, only(1)))), {
        source: 'abc|',
        unsub: ' -------!',
        subs: '  ^--!',
        result: '',
        drops: ['b failed@7'],
      });
    });
  });
});

describe('timeoutMs', () => {
  test('never times a write out by default', (t) => {
    t.flow(waitThenDrop(t.write(Infinity), t.options()), {
      source: 'ab|',
      subs: '  ^-!',
      result: '',
      writes: 'a@0',
      timers: '',
    });
  });

  test('aborts a write that takes too long, and retries it', (t) => {
    const late = t.cold('--------x|');
    const options = t.options({ timeoutMs: 4, ...steady({ delayMs: 2 }) });
    t.flow(waitThenDrop(t.write(3, { a: late }), options), {
      source: 'a|',
      subs: '  ^!',
      result: '---------(a|)',
      writes: 'a@0 a@6',
      aborts: 'a@4',
      timers: '0-9',
    });
    t.expectSubs(late, '^---!');
  });

  test('times each attempt from its own start, not from the arrival of the item', (t) => {
    t.flow(waitThenDrop(t.write(3), t.options({ timeoutMs: 4 })), {
      source: 'abc|',
      subs: '  ^--!',
      result: '---a--b--(c|)',
      aborts: '',
    });
  });

  test('is not put off by what the write emits', (t) => {
    t.flow(
      waitThenDrop(t.write(t.cold('-x-x-x|')), t.options({ timeoutMs: 4, retry: { count: 0 } })),
      {
        source: 'a',
        subs: '  ^---!',
        result: '-x-x#',
        error: timeout(4),
        drops: ['a unconfirmed@4'],
      },
    );
    return () => expect(t.dropErrors.a.code).toBe('timeout');
  });

  test('frees the slot, and drops the items as unconfirmed after the last timeout', (t) => {
    const options = t.options({ timeoutMs: 4, retry: { count: 0 }, whenFailed: 'drop' });
    t.flow(waitThenDrop(t.write(1, { a: Infinity }), options), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-----(b|)',
      writes: 'a@0 b@4',
      drops: ['a unconfirmed@4'],
    });
  });

  test('tells the signal why it was aborted', (t) => {
    const reasons = [];
    const write = (_, { signal }) => {
      signal.onabort = () => reasons.push(signal.reason);
      return NEVER;
    };
    t.flow(waitThenDrop(write, t.options({ timeoutMs: 2, retry: { count: 0 } })), {
      source: 'a',
      subs: '  ^-!',
      result: '--#',
      error: timeout(2),
      drops: ['a unconfirmed@2'],
    });
    return () => expect(reasons).toEqual([timeout(2)]);
  });

  test('ignores what a write does because it was aborted', (t) => {
    const write = (_, { signal }) =>
      new Observable((subscriber) => {
        signal.onabort = () => {
          subscriber.next('x');
          subscriber.error(boom);
        };
      });
    t.flow(waitThenDrop(write, t.options({ timeoutMs: 2, retry: { count: 0 } })), {
      source: 'a',
      subs: '  ^-!',
      result: '--#',
      error: timeout(2),
      drops: ['a unconfirmed@2'],
    });
  });

  test('gives the reason of the last attempt, whatever became of earlier ones', (t) => {
    const write = t.write(0, { a: [Infinity, t.fails(1, busy)], b: [t.fails(1, busy), Infinity] });
    const options = { timeoutMs: 3, whenFailed: 'drop', ...steady({ count: 1, delayMs: 1 }) };
    t.flow(waitThenDrop(write, t.options(options)), {
      source: 'ab|',
      subs: '  ^-!',
      result: '----------|',
      drops: ['a failed@5', 'b unconfirmed@10'],
    });
  });
});
