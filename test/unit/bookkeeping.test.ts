import { BehaviorSubject, mergeMap, NEVER, of, Subject, throwError } from 'rxjs';
import { timer, VirtualTimeScheduler } from 'rxjs';
import { batchMapFrom, BatchMetrics, BatchQueue, MemoryBudget, RetryableError } from '../../src';
import { waitThenDrop } from '../../src';
import { poolOf } from '../../src/budget/MemoryBudget';
import { processMemoryBudget } from '../../src/node';
import { memoryLimit } from '../../src/node/memoryLimit';
import { durableBatchMap, memoryStore } from '../../src/outbox';
import { observe } from '../support/observe';
import { stream } from '../support/stream';

const KiB = 2 ** 10;
const MiB = 2 ** 20;
/** Its bookkeeping may take as many bytes as its items, so the bound is soon reached. */
const budgetOf = (bytes) => processMemoryBudget({ ratio: bytes / memoryLimit() });
const tiny = { sizeOf: () => 1 };
const itself = (item) => item;
const upTo = (count) => Array.from({ length: count }, (_, at) => at);

/** How many of `count` items a stream holds behind a hung write. */
function heldOf(count, options, itemAt?) {
  const { push, metrics, leave } = stream({ ...tiny, ...options });
  push(count, itemAt);
  const { heldItems, droppedBy } = metrics.snapshot();
  leave();
  expect(heldItems + droppedBy.overload).toBe(count);
  return heldItems;
}

function expectBetween(actual, least, most) {
  expect(actual).toBeGreaterThanOrEqual(least);
  expect(actual).toBeLessThanOrEqual(most);
}

describe('a pushed stream of tiny items drops those that would take too much heap', () => {
  it.each([
    ['numbers', {}, itself, 24, 50],
    ['empty objects', {}, () => ({}), 60, 110],
    ['large objects that measure little', {}, () => ({ text: 'x'.repeat(1000) }), 100, 380],
    ['a batch each', { maxItems: 1 }, itself, 250, 400],
    ['a key each', { key: itself }, itself, 500, 700],
    ['a key each, waiting', { key: itself, maxQueuedItems: 1 }, itself, 1500, 2400],
    ['an id each', { collapseBy: itself }, itself, 280, 400],
  ])('%s', (_, options, itemAt, leastBytes, mostBytes) => {
    const held = heldOf(50_000, { budget: budgetOf(MiB), ...options }, itemAt);
    expectBetween(MiB / held, leastBytes, mostBytes);
  });

  it('of 160,000 keys, whatever its budget and its item limits', () => {
    const held = heldOf(160_000, { key: itself });
    expectBetween(held, 100_000, 150_000);
    expect(heldOf(160_000, { key: itself, budget: new MemoryBudget() })).toBe(held);
    expect(heldOf(160_000, { key: itself, maxQueuedItems: Infinity })).toBe(held);
    expect(heldOf(160_000, { key: itself, concurrency: 200 })).toBeLessThan(held + 1000);
    expect(heldOf(160_000, { key: itself, budget: new MemoryBudget({ bytes: 128 * MiB }) })).toBe(
      160_000,
    );
  });

  it('of 300,000 items, also where no bytes are counted', () => {
    const metrics = new BatchMetrics();
    const source$ = new Subject();
    const options = { maxQueuedItems: Infinity, metrics, onWarning() {} };
    const { leave } = observe(source$.pipe(waitThenDrop(() => NEVER, options)));
    for (const item of upTo(300_000)) source$.next(item);
    expectBetween(metrics.snapshot().heldItems, 200_000, 280_000);
    leave();
  });

  it("or with 'dropOldest' an old item for each new one", () => {
    const dropped = [];
    const onDrop = ({ items }) => dropped.push(...items);
    const options = {
      budget: budgetOf(64 * KiB),
      maxItems: 100,
      whenOverloaded: 'dropOldest',
      onDrop,
    };
    const { push, leave } = stream({ ...tiny, ...options });
    push(1000);
    // The first hundred are being written.
    expectBetween(dropped.length, 700, 850);
    expect(dropped).toEqual(dropped.map((_, at) => 100 + at));
    leave();
  });

  it('also those that a callback pushes, before it has returned', () => {
    let droppedMeanwhile;
    const write = jest
      .fn(() => NEVER)
      .mockImplementationOnce(() => {
        push(5000);
        droppedMeanwhile = metrics.snapshot().dropped;
        return NEVER;
      });
    const { push, metrics, leave } = stream(
      { ...tiny, budget: budgetOf(64 * KiB), maxItems: 1 },
      write,
    );
    push(1);
    expect(droppedMeanwhile).toBeGreaterThan(4000);
    leave();
  });

  it('but leaves room for a healthy lane, and for another stream', () => {
    const budget = budgetOf(MiB);
    const stuck = stream({ ...tiny, budget, key: (at) => at < 0 });
    const other = stream({ ...tiny, budget });
    stuck.push(50_000);
    const { dropped } = stuck.metrics.snapshot();
    stuck.push(100, () => -1);
    other.push(100);
    expect(dropped).toBeGreaterThan(0);
    expect([stuck.metrics.snapshot().dropped, other.metrics.snapshot().dropped]).toEqual([
      dropped,
      0,
    ]);
    stuck.leave();
    other.leave();
  });

  it('and gives all that room back, however its items leave', () => {
    const budget = budgetOf(MiB);
    const capacity = () => heldOf(50_000, { budget });
    const before = capacity();
    const busy = new RetryableError('busy');
    const write = ([at]) => (at % 3 ? throwError(() => busy) : of(at));
    const options = { key: (at) => at % 50, collapseBy: (at) => at % 500, maxQueuedItems: 100 };
    const { push, scheduler, leave } = stream(
      { ...tiny, budget, ...options, whenFailed: 'drop' },
      write,
    );
    push(2000);
    scheduler.flush();
    push(2000);
    leave();
    expect(capacity()).toBe(before);
  });
});

it("the bound on bookkeeping follows a budget's bytes as they change", () => {
  const bytes = new BehaviorSubject(MiB);
  const budget = new MemoryBudget({ bytes });
  const { leave } = stream({ budget });
  expect(budget.pool.bookkeeping.capacity).toBe(40_000_000 + MiB);
  bytes.next(128 * MiB);
  expect(budget.pool.bookkeeping.capacity).toBe(40_000_000 + 128 * MiB);
  leave();
});

describe('a burst from the subscriber, put aside until the bound is reached,', () => {
  /** `key` is asked of an item as it is taken in. */
  function burstOf(count, itemAt, options) {
    const burst = jest.fn().mockImplementationOnce(() => push(count, itemAt));
    const write = jest.fn(() => NEVER).mockImplementationOnce(() => of('done'));
    const all = { ...tiny, budget: budgetOf(MiB), maxAgeMs: 0, ...options };
    const { push, scheduler, leave } = stream(all, write, burst);
    push(1, () => 'first');
    scheduler.flush();
    leave();
  }

  it('is charged for the heap that its items take', () => {
    function putAside(makeItem) {
      let pushed = 0;
      let pushedAtIntake;
      const key = (item) => void (item !== 'first' && (pushedAtIntake ??= pushed));
      burstOf(10_000, () => makeItem(++pushed), { key });
      return pushedAtIntake;
    }
    expectBetween(MiB / putAside(itself), 120, 130);
    expectBetween(MiB / putAside(() => ({ text: 'x'.repeat(1000) })), 200, 380);
  });

  it('has each drop reported before the next item is taken in', () => {
    const events = [];
    const key = (item) => (events.push('taken'), item);
    burstOf(10_000, itself, { key, onDrop: () => events.push('dropped') });
    // A lane takes far more than an item that is put aside, so most of these find no room.
    expect(events.slice(0, 8).join(' ')).toContain('taken dropped taken');
    expect(events.slice(0, 8000).join(' ')).not.toContain('dropped dropped');
  });
});

it('an outbox charges a burst for the heap of its items, and gives that back once it is stored', () => {
  const [source$, scheduler, metrics] = [
    new Subject(),
    new VirtualTimeScheduler(),
    new BatchMetrics(),
  ];
  const stored = memoryStore();
  const store = { ...stored, open: () => timer(1, scheduler).pipe(mergeMap(() => stored.open())) };
  const options = { store, budget: budgetOf(MiB), whenOverloaded: 'drop', scheduler, metrics };
  const { leave } = observe(
    source$.pipe(durableBatchMap(() => of(0), { ...options, maxItems: 100, onWarning() {} })),
  );
  for (const item of upTo(10_000).map(() => [{}, {}, {}])) source$.next(item);
  scheduler.flush();
  // Each is 11 bytes as a line, and 240 on the heap.
  expectBetween(MiB / metrics.snapshot().processed, 240, 400);
  expect(poolOf(options.budget).bookkeeping.used).toBeLessThan(1000);
  leave();
});

describe('a pull source with a key for each item', () => {
  it('stops reading at the bound, sends its open batches, and loses nothing', () => {
    let read = 0;
    function* rows() {
      while (read < 5000) yield read++;
    }
    const scheduler = new VirtualTimeScheduler();
    const pauseWhen = new BehaviorSubject(true);
    const options = { ...tiny, budget: budgetOf(MiB), key: itself, maxAgeMs: Infinity };
    const seen = observe(batchMapFrom(rows, itself, { ...options, pauseWhen, scheduler }));
    scheduler.flush();
    expectBetween(read, MiB / 700, MiB / 500);
    pauseWhen.next(false);
    scheduler.flush();
    expect([seen.values.length, seen.ending]).toEqual([5000, 'complete']);
  });

  it('starts no more writes than it can keep in back-off, and delivers all in the end', () => {
    const scheduler = new VirtualTimeScheduler();
    let inBackoff = 0;
    let most = 0;
    const write = (items, { attempt }) => {
      inBackoff += attempt > 1 ? -1 : 1;
      most = Math.max(most, inBackoff);
      if (attempt > 1) return items;
      throw new RetryableError('busy', { throttled: true, afterMs: 5000 });
    };
    const options = { ...tiny, budget: budgetOf(MiB), key: itself, scheduler };
    const seen = observe(batchMapFrom(upTo(3000), write, options));
    scheduler.flush();
    expectBetween(most, 20, MiB / 5000);
    expect([seen.values.length, seen.ending]).toEqual([3000, 'complete']);
  });
});

describe('a queue whose write hangs', () => {
  function hung(options) {
    const scheduler = new VirtualTimeScheduler();
    const settings = { ...tiny, budget: budgetOf(MiB), graceMs: 0, timeoutMs: Infinity, scheduler };
    const queue = new BatchQueue(() => NEVER, { ...settings, ...options });
    const end = () => {
      queue.close();
      scheduler.flush();
    };
    return { queue, end };
  }
  const unanswered = (calls) => calls.filter(({ ending }) => !ending).length;

  it.each([
    ['that have an item each', {}],
    ['that are merged into a hundred items', { collapseBy: (at) => at % 100 }],
  ])('refuses callers past the bound: those %s', (_, options) => {
    const { queue, end } = hung(options);
    const calls = upTo(5000).map((at) => observe(queue.submit(at)));
    expectBetween(MiB / unanswered(calls), 600, 1000);
    expect(calls.at(-1).ending.error.code).toBe('overload');
    end();
  });

  it('frees merged callers that leave, and still counts them in a flush', () => {
    const { queue, end } = hung({ collapseBy: () => 'same' });
    const calls = [observe(queue.submit(0))];
    for (const at of upTo(5000)) {
      calls.push(observe(queue.submit(at)));
      calls.at(-1).leave();
    }
    const flushed = observe(queue.flush());
    expect(unanswered(calls)).toBe(5001);
    end();
    expect(flushed.values).toEqual([{ processed: 0, dropped: 5001 }]);
  });
});

describe('all that was charged is given back', () => {
  const budget = budgetOf(8 * MiB);
  const used = () => budget.pool.bookkeeping.used;

  it('for items that take more heap than they measure', () => {
    const { push, leave } = stream({ ...tiny, budget });
    push(5000, () => ({ text: 'x'.repeat(1000) }));
    expect(used()).toBeGreaterThan(5000 * 100);
    leave();
    expect(used()).toBe(0);
  });

  it('for items that were pushed from a callback', () => {
    let usedMeanwhile;
    const write = jest
      .fn(() => NEVER)
      .mockImplementationOnce(() => {
        push(100);
        usedMeanwhile = used();
        return NEVER;
      });
    const { push, leave } = stream({ ...tiny, budget, maxItems: 1 }, write);
    push(1);
    expect(usedMeanwhile).toBeGreaterThan(100 * 100);
    leave();
    expect(used()).toBe(0);
  });

  it('for merged callers, who are charged for their items too', () => {
    const scheduler = new VirtualTimeScheduler();
    const options = { sizeOf: () => 10_000, budget, collapseBy: () => 'same', scheduler };
    const queue = new BatchQueue(itself, options);
    for (const at of upTo(11)) observe(queue.submit(at));
    expect(used()).toBeGreaterThan(10 * 10_000);
    queue.close();
    expect(used()).toBe(0);
  });
});
