import { finalize, from, map, NEVER, of, Subject, timer } from 'rxjs';
import { BatchingError, BatchMetrics, MemoryBudget, RetryableError, waitThenDrop } from '../../src';
import { boom, byKind as key, dropping, sizes, test } from '../support/scenario';

describe('lanes', () => {
  test('cancels the item in hand, if what its key pushes ends the stream by overload', (t) => {
    const source = new Subject();
    const pushingKey = (item) => [...'XY'].forEach((more) => item === 'a' && source.next(more));
    const limits = { budget: new MemoryBudget({ bytes: 20 }), sizeOf: sizes({ X: 250 }) };
    t.at(5, () => source.next('a'));
    t.flow(
      source.pipe(dropping(t, t.write(1), { ...limits, key: pushingKey, whenOverloaded: 'error' })),
      {
        result: '#@5',
        error: new BatchingError(
          'overload',
          'batchMap: no room for an item within 50 ms; writes are behind',
        ),
        drops: ['Y overload@5', 'aX cancelled@5'],
      },
    );
  });

  test('gives each key its own batches, each with its own age', (t) => {
    t.flow(dropping(t, t.write(1), { key, maxAgeMs: 5 }), {
      source: 'a-AbB------|',
      subs: '  ^----------!',
      result: '------a-A--|',
      writes: 'ab@5 AB@7',
    });
  });

  test('writes one batch of a key at a time, whatever the concurrency', (t) => {
    t.flow(waitThenDrop(t.write(4), t.options({ key, concurrency: 3 })), {
      source: 'abAc|',
      subs: '  ^---!',
      result: '----a-A-b---(c|)',
      writes: 'a@0 A@2 b@4 c@8',
    });
  });

  test("gives a freed slot to the key that waits, not to what the write's teardown pushes", (t) => {
    const source = new Subject();
    const a = timer(10).pipe(
      map(() => 'a'),
      finalize(() => source.next('b')),
    );
    const options = t.options({ key, maxQueuedItems: 0 });
    t.at(1, () => source.next('a'));
    t.at(2, () => source.next('A'));
    t.flow(source.pipe(waitThenDrop(t.write(10, { a }), options)), {
      result: 'a@11 A@21 b@31',
      writes: 'a@1 A@11 b@21',
    });
  });

  test('lets keys take turns', (t) => {
    t.flow(waitThenDrop(t.write(10), t.options({ key })), {
      source: 'abcAB1|',
      subs: '^-----!',
      result: 'a@10 A@20 1@30 b@40 B@50 c|@60',
    });
  });

  test('gives a key one turn, however many batches it has', (t) => {
    t.flow(waitThenDrop(t.write(10), t.options({ key })), {
      source: '1abcA|',
      subs: '^----!',
      result: '1@10 a@20 A@30 b@40 c|@50',
    });
  });

  test("frees the slot of a key in back-off, and keeps that key's order", (t) => {
    const write = t.write(2, { a: t.fails(3, new RetryableError('busy', { afterMs: 5 })) });
    t.flow(waitThenDrop(write, t.options({ key })), {
      source: 'abA|',
      subs: '  ^--!',
      result: '-----A----a-(b|)',
      writes: 'a@0 A@3 a@8 b@10',
    });
  });

  test('makes a retry wait for a slot', (t) => {
    const write = t.write(2, { a: t.fails(1, new RetryableError('busy', { afterMs: 2 })), A: 5 });
    t.flow(waitThenDrop(write, t.options({ key })), {
      source: 'a-A|',
      subs: '  ^--!',
      result: '-------A-(a|)',
      writes: 'a@0 A@2 a@7',
    });
  });

  test('sends the open batch of every key when the source ends', (t) => {
    t.flow(dropping(t, t.write(1), { key }), {
      source: 'aA1b|',
      subs: '  ^---!',
      result: '-----aA(1|)',
      writes: 'ab@4 A@5 1@6',
    });
  });

  test('starts afresh with a key that had run empty', (t) => {
    t.flow(dropping(t, t.write(1), { key, maxAgeMs: 2 }), {
      source: 'a-----b----|',
      subs: '  ^----------!',
      result: '---a-----b-|',
      timers: '0-2 6-8',
    });
  });

  test('tells keys apart as a Map does', (t) => {
    const keys = { a: NaN, b: NaN, c: undefined, d: undefined, e: 1, f: '1' };
    t.flow(dropping(t, t.write(1), { key: (item) => keys[item] }), {
      source: 'abcdef|',
      subs: '  ^-----!',
      result: '-------ace(f|)',
      writes: 'ab@6 cd@7 e@8 f@9',
    });
  });

  test('drops an item whose key throws, and ends as on a source error', (t) => {
    const failing = (item) => {
      if (item === 'x') throw boom;
    };
    t.flow(dropping(t, t.write(2), { key: failing }), {
      source: 'axb|',
      subs: '  ^!',
      result: '---(a#)',
      drops: ['x failed@1'],
    });
  });

  test("does not make one key's items wait behind another's", (t) => {
    const options = { key, concurrency: 2, maxQueuedItems: 0, waitMs: 5 };
    t.flow(waitThenDrop(t.write(1, { a: Infinity }), t.options(options)), {
      source: 'abA',
      subs: '  ^',
      result: '---A',
      drops: ['b overload@6'],
    });
  });

  test('gives a slot that comes free to a key that waits for one', (t) => {
    t.flow(waitThenDrop(t.write(4), t.options({ key, maxQueuedItems: 0 })), {
      source: 'aA1|',
      subs: '  ^--!',
      result: '----a---A---(1|)',
    });
  });

  test('admits a waiting item when another key makes room in the queue', (t) => {
    t.flow(waitThenDrop(t.write(10), t.options({ key, maxQueuedItems: 1, waitMs: 9 })), {
      source: 'aA1|',
      subs: '^--!',
      result: 'a@10 A@20 1|@30',
    });
  });

  test('keeps a small item behind a large one that waits in the same lane', (t) => {
    const budget = new MemoryBudget({ bytes: 100, waitingBytes: 100 });
    const options = { budget, waitMs: 4, sizeOf: sizes({ a: 50, x: 60 }), concurrency: 2 };
    t.flow(waitThenDrop(t.write(1, { a: 9 }), t.options(options)), {
      source: 'axb|',
      subs: '  ^--!',
      result: '------b--(a|)',
      writes: 'a@0 b@5',
      drops: ['x overload@5'],
    });
  });

  test("sends the largest open batch early for a key that finds the stream's own budget full", (t) => {
    const MiB = 2 ** 20;
    const sizeOf = sizes({ a: 4 * MiB, b: 7 * MiB, c: 6 * MiB, d: 5 * MiB, e: 7 * MiB }, 6 * MiB);
    const options = { key: (item) => item, maxBytes: 8 * MiB, maxAgeMs: 100, sizeOf };
    t.flow(dropping(t, t.write(10), options), {
      source: 'a@0 b@1 c@2 d@3 f@4 e@5',
      subs: '^',
      result: 'b@15 a@110 c@120 d@130 f@140 e@150',
    });
  });

  describe('beside a key whose write hangs and whose items keep coming', () => {
    const flood = Array(300).fill('s');
    const write = (t) => (item) => (item === 's' ? NEVER : t.write(2)(item, new AbortController()));
    const quiet = (t, options) => t.options({ key, concurrency: 2, onDrop: undefined, ...options });

    test('leaves a healthy key room in the queue', (t) => {
      const options = quiet(t, { maxQueuedItems: 100, waitMs: 0 });
      t.flow(from([...flood, ...'ABC']).pipe(waitThenDrop(write(t), options)), {
        result: '--A-B-C',
      });
    });

    test('leaves a healthy key room in the pool', (t) => {
      const options = quiet(t, { budget: new MemoryBudget({ bytes: 100 }), waitMs: 0 });
      t.flow(from([...flood, ...'ABC']).pipe(waitThenDrop(write(t), options)), {
        result: '--A-B-C',
      });
    });

    test("leaves a healthy key room in the stream's own budget", (t) => {
      const options = quiet(t, { maxBytes: 2 ** 20, sizeOf: () => 2 ** 20, waitMs: 0 });
      t.flow(from([...flood, ...'A']).pipe(dropping(t, ([item]) => write(t)(item), options)), {
        result: '--A',
      });
    });

    test('leaves a healthy key seats in the waiting room', (t) => {
      const options = quiet(t, { maxQueuedItems: 0, maxWaitingItems: 100 });
      t.flow(from([...flood, ...'ABC']).pipe(waitThenDrop(write(t), options)), {
        result: '--A-B-C',
      });
    });

    test('leaves a healthy key bytes in the waiting room', (t) => {
      const budget = new MemoryBudget({ waitingBytes: 100 });
      const options = quiet(t, { maxQueuedItems: 0, budget });
      t.flow(from([...flood, ...'ABC']).pipe(waitThenDrop(write(t), options)), {
        result: '--A-B-C',
      });
    });

    test('still lets the stuck key use three quarters of the queue', (t) => {
      const metrics = new BatchMetrics();
      const options = quiet(t, { maxQueuedItems: 100, waitMs: 0, metrics });
      t.flow(of(...flood).pipe(waitThenDrop(write(t), options)), { result: '' });
      return () => expect(metrics.snapshot().queueDepthHighWatermark).toBeGreaterThanOrEqual(75);
    });
  });
});
