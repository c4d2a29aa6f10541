/** Work that grows in one direction. Setting: count. */
import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { BehaviorSubject, Subject } from 'rxjs';
import * as library from '../../dist/index.mjs';
import { liveBytes, timed } from '../meters.mjs';
import * as common from './common.mjs';

const { batchMap, budgetedBuffer, MemoryBudget, waitThenDrop } = library;
const { byBytes, feed, finished, ITEM_BYTES, items, Sink, sizeOf, throughSubject } = common;

const batching = (sink, options) =>
  batchMap(sink.write, { ...byBytes({ size: 100 }), whenOverloaded: 'error', ...options });

/** Room for ten items of each stream or key, so that every batch stays open until the end. */
const roomFor = (count) => new MemoryBudget({ bytes: count * 10 * ITEM_BYTES });

/** Both sizes get the same warm-up: a colder small run would flatter the ratio. */
const scaled =
  (pass, warmUpCount) =>
  ({ count }) =>
    timed(
      count,
      async (passCount) => {
        const sink = new Sink();
        await pass(passCount, sink);
        return sink.delivered;
      },
      { warmUpCount },
    );

/** Streams join one budget, each opening a batch, and then leave. Each has its own Subject. */
const streams = (connect) =>
  scaled(async (count, sink) => {
    const budget = roomFor(count);
    const sources = Array.from({ length: count }, () => new Subject());
    const endings = sources.map((source) => {
      const ending = connect(source, sink, budget);
      source.next(items[0]);
      return ending;
    });
    assert.equal(budget.heldBytes, count * ITEM_BYTES);
    assert.equal(sink.delivered, 0);
    for (const source of sources) source.complete();
    await Promise.all(endings);
  }, 100);

/** All items queue up behind a pause, and are then written. */
const backlog = (make) =>
  scaled(async (count, sink) => {
    const pauseWhen = new BehaviorSubject(true);
    const operator = make(sink, { pauseWhen, maxQueuedItems: count });
    const source = new Subject();
    const ending = finished(source.pipe(operator));
    await feed(source, { count });
    assert.equal(sink.delivered, 0);
    pauseWhen.next(false);
    source.complete();
    await ending;
  }, 2000);

export const contenders = {
  items: scaled(
    (count, sink) => throughSubject((source) => finished(source.pipe(batching(sink))), { count }),
    10_000,
  ),
  async itemsHeap({ count }) {
    const sink = new Sink(100);
    const source = new Subject();
    const ending = finished(source.pipe(batching(sink, { metrics: new library.BatchMetrics() })));
    await feed(source, { count });
    const bytes = liveBytes();
    source.complete();
    await ending;
    assert.equal(sink.delivered, count);
    return { bytes };
  },
  bufferStreams: streams((source, sink, budget) =>
    finished(source.pipe(budgetedBuffer(budget, { sizeOf })), sink.take),
  ),
  deliveryStreams: streams((source, sink, budget) =>
    finished(source.pipe(batching(sink, { budget }))),
  ),
  keys: scaled(async (count, sink) => {
    const source = new Subject();
    const options = { budget: roomFor(count), key: (item) => item.id, concurrency: 16 };
    const ending = finished(source.pipe(batching(sink, options)));
    for (let id = 0; id < count; id++) source.next({ id, bytes: ITEM_BYTES });
    assert.equal(sink.delivered, 0);
    source.complete();
    await ending;
  }, 100),
  itemBacklog: backlog((sink, options) => waitThenDrop(sink.writeOne, options)),
  async drainedHeap({ count }) {
    const sink = new Sink();
    const pauseWhen = new BehaviorSubject(true);
    const source = new Subject();
    const options = { pauseWhen, maxQueuedItems: count, budget: roomFor(count), sizeOf: () => 0 };
    source.pipe(waitThenDrop(sink.writeOne, options)).subscribe();
    await feed(source, { count });
    pauseWhen.next(false);
    await nextTurn();
    assert.equal(sink.delivered, count);
    const bytes = liveBytes();
    source.complete();
    return { bytes };
  },
  batchBacklog: backlog((sink, options) =>
    batching(sink, { ...options, budget: roomFor(options.maxQueuedItems) }),
  ),
};
