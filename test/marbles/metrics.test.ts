import { map } from 'rxjs';
import {
  BatchMetrics,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  MemoryBudget,
  RetryableError,
  waitThenDrop,
} from '../../src';
import { dropping, sizes, test } from '../support/scenario';

const triggers = {
  b: 'bytes',
  i: 'items',
  a: 'age',
  f: 'flush',
  u: 'budget',
  p: 'pressure',
  e: 'end',
};
const field = (metrics, name) => metrics.flushes$.pipe(map((flush) => flush[name]));

describe('flushes$', () => {
  test("reports a buffer's batch as it is emitted", (t) => {
    const metrics = new BatchMetrics();
    const framing = { itemOverheadBytes: 1, batchOverheadBytes: 10 };
    t.flow(bufferByBytes(100, t.options({ metrics, ...framing, maxAgeMs: 4, sizeOf: () => 3 })), {
      source: '--ab----|',
      subs: '  ^-------!',
      result: '------x-|',
      batches: { x: 'ab' },
    });
    t.flow(metrics.flushes$, {
      result: '------x',
      values: {
        x: {
          itemCount: 2,
          bytes: 18,
          trigger: 'age',
          ageMs: 4,
          latencyMs: 0,
          attempts: 1,
          outcome: 'processed',
        },
      },
    });
  });

  test('reports a written batch once, when it settles, with its retries in its latency', (t) => {
    const metrics = new BatchMetrics();
    const refusal = new RetryableError('in part', { indexes: [1], afterMs: 3 });
    t.flow(dropping(t, t.write(2, { abc: t.fails(1, refusal) }), { metrics, maxItems: 3 }), {
      source: '-abc',
      subs: '  ^',
      result: '---------b',
    });
    t.flow(metrics.flushes$, {
      result: '---------x',
      values: {
        x: {
          itemCount: 3,
          bytes: 3,
          trigger: 'items',
          ageMs: 2,
          latencyMs: 6,
          attempts: 2,
          outcome: 'processed',
        },
      },
    });
  });

  test('counts the time in the queue as age, not as latency', (t) => {
    const metrics = new BatchMetrics();
    t.flow(waitThenDrop(t.write(5), t.options({ metrics })), {
      source: 'ab',
      subs: '^',
      result: 'a@5 b@10',
    });
    t.flow(field(metrics, 'ageMs'), { result: 'x@5 y@10', values: { x: 0, y: 4 } });
    t.flow(field(metrics, 'latencyMs'), { result: 'x@5 x@10', values: { x: 5 } });
  });

  test("keeps each item's size, trigger and arrival through a backlog", (t) => {
    const metrics = new BatchMetrics();
    const budget = new MemoryBudget({ maxStreamBytes: 4 });
    const sizeOf = sizes({ b: 2, c: 4, d: 3, e: 5 });
    t.flow(waitThenDrop(t.write(10), t.options({ metrics, budget, sizeOf })), {
      source: 'a@0 b@1 c@2 d@3 e@14',
      subs: '^',
      result: 'a@10 b@20 c@30 d@40 e@50',
    });
    const result = 'a@10 b@20 c@30 d@40 e@50';
    t.flow(field(metrics, 'ageMs'), { result, values: { a: 0, b: 9, c: 18, d: 27, e: 26 } });
    t.flow(field(metrics, 'bytes'), { result, values: { a: 1, b: 2, c: 4, d: 3, e: 5 } });
    t.flow(field(metrics, 'trigger'), { result: 'i@10 i@20 b@30 i@40 b@50', values: triggers });
  });

  for (const [name, batching] of [
    ['a buffer', (t, budget, options) => budgetedBuffer(budget, t.options(options))],
    ['a delivery', (t, budget, options) => dropping(t, () => [], { budget, ...options })],
  ]) {
    test(`names what closed each batch of ${name}`, (t) => {
      const metrics = new BatchMetrics();
      const budget = new MemoryBudget({
        bytes: t.cold('a@0 b@35 a@36', { a: 1000, b: 1 }),
        pressure: t.flags('t@45 f@46'),
      });
      const limits = { maxBytes: 10, maxItems: 2, maxAgeMs: 8, sizeOf: sizes({ L: 10 }) };
      const operator = batching(t, budget, { metrics, ...limits, flushOn: t.hot('f@25') });
      t.hot('L@1 a@3 b@4 c@10 d@20 e@30 f@40 g@50 |@55').pipe(operator).subscribe();
      t.flow(field(metrics, 'trigger'), {
        result: 'b@1 i@4 a@18 f@25 u@35 p@45 e@55',
        values: triggers,
      });
    });
  }

  test("names 'bytes' for a batch that the next item does not fit, or that fills a share", (t) => {
    const metrics = new BatchMetrics();
    const options = t.options({ metrics, sizeOf: sizes({ a: 6, b: 6, c: 4 }) });
    t.flow(budgetedBuffer(new MemoryBudget({ bytes: 10 }), options), {
      source: '-abc',
      subs: '^',
      result: '[a]@2 [bc]@3',
    });
    t.flow(field(metrics, 'trigger'), { result: '--bb', values: triggers });
  });

  test("names 'budget' when a live limit falls, and when room is needed", (t) => {
    const metrics = new BatchMetrics();
    t.flow(budgetedBuffer(t.cold('a--b', { a: 9, b: 1 }), t.options({ metrics })), {
      source: '-a',
      subs: '^',
      result: '[a]@3',
    });
    t.flow(dropping(t, t.write(1), { metrics, maxQueuedItems: 0 }), {
      source: 'b@5',
      subs: '^',
      result: 'b@6',
    });
    t.flow(field(metrics, 'trigger'), { result: 'u@3 u@6', values: triggers });
  });

  test('gives the drop reason as the outcome of a batch that was not delivered', (t) => {
    const metrics = new BatchMetrics();
    const options = { metrics, whenFailed: 'drop', timeoutMs: 3, retry: { count: 0 } };
    t.flow(waitThenDrop(t.write(Infinity, { a: t.fails(2) }), t.options(options)), {
      source: 'ab',
      subs: '^',
      result: '',
    });
    t.flow(bufferTimeOrSize(t.options({ metrics })), {
      source: 'c',
      unsub: '!@9',
      subs: '^@0 !@9',
      result: '',
    });
    t.flow(metrics.flushes$.pipe(map(({ outcome, attempts }) => `${outcome} ${attempts}`)), {
      result: '--f--u---c',
      values: { f: 'failed 1', u: 'unconfirmed 1', c: 'cancelled 0' },
      drops: ['a failed@2', 'b unconfirmed@5', 'c cancelled@9'],
    });
  });
});

describe('idle$', () => {
  const idle = (metrics) => metrics.idle$.pipe(map((value) => value ?? 'i'));

  test('emits at once when nothing is held', (t) => {
    t.flow(idle(new BatchMetrics()), { unsub: '--^', result: '--(i|)' });
  });

  test('emits when the last held item of all who share the metrics has settled', (t) => {
    const metrics = new BatchMetrics();
    t.flow(waitThenDrop(t.write(3), t.options({ metrics })), {
      source: 'ab',
      subs: '^',
      result: 'a@3 b@6',
    });
    t.flow(bufferTimeOrSize(t.options({ metrics, maxAgeMs: 4 })), {
      source: 'c@4 d@20',
      subs: '^',
      result: '[c]@8 [d]@24',
    });
    t.flow(idle(metrics), { unsub: '-^', result: 'i|@8' });
    t.flow(idle(metrics), { unsub: '^@21', result: 'i|@24' });
  });

  test('emits when the last held item is dropped', (t) => {
    const metrics = new BatchMetrics();
    const options = { metrics, maxQueuedItems: 0, waitMs: 4, pauseWhen: t.flags('t') };
    t.flow(waitThenDrop(t.write(1), t.options(options)), { source: '-x', subs: '^', result: '' });
    t.flow(idle(metrics), { unsub: '--^', result: '-----(i|)', drops: ['x overload@5'] });
  });
});

describe('snapshot', () => {
  test('follows items from arrival until they settle', (t) => {
    const metrics = new BatchMetrics();
    const write = t.write(10, { a: t.fails(10, new RetryableError('busy', { afterMs: 10 })) });
    const options = {
      metrics,
      maxItems: 1,
      maxQueuedItems: 1,
      waitMs: 5,
      sizeOf: () => 3,
      itemOverheadBytes: 1,
    };
    t.flow(dropping(t, write, options), {
      source: 'abx',
      subs: '^',
      result: 'a@30 b@40',
      drops: ['x overload@7'],
    });
    const figures = () => {
      const { submitted, processed, dropped, retried, heldItems, heldBytes } = metrics.snapshot();
      return [submitted, processed, dropped, retried, heldItems, heldBytes];
    };
    t.sample(figures, {
      3: [3, 0, 0, 0, 3, 9],
      8: [3, 0, 1, 0, 2, 6],
      21: [3, 0, 1, 1, 2, 6],
      31: [3, 1, 1, 1, 1, 3],
      41: [3, 2, 1, 1, 0, 0],
    });
    t.sample(() => metrics.snapshot().queueDepthHighWatermark, { 3: 2, 41: 2 });
    t.sample(() => metrics.snapshot().flushLatencyMs, {
      29: { count: 0, sum: 0, max: 0, p50: 0, p99: 0 },
      41: { count: 2, sum: 40, max: 30, p50: 10, p99: 30 },
    });
  });
});
