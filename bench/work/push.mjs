/** Items pushed through a Subject. Settings: size, write, metrics, limiter, rows. */
import { BehaviorSubject, bufferCount, bufferTime, concatMap, filter, pipe } from 'rxjs';
import * as library from '../../dist/index.mjs';
import { timed } from '../meters.mjs';
import { shapes } from '../shapes.mjs';
import { byBytes, finished, items, PASS_ITEMS, results, Sink, throughSubject } from './common.mjs';

const { batchMap, budgetedBuffer, bufferByBytes, bufferTimeOrSize, waitThenDrop } = library;

/** `connect(source, sink, settings)` subscribes, and resolves when it has delivered all. */
const pushed = (connect) => (settings) => {
  const { size, write, rows } = settings;
  const values = rows ? items.map(({ id }) => shapes['flat rows'](id)) : items;
  // Single items come in bursts that fit waitThenDrop's default queue.
  const burst = size ? 10_000 : 1000;
  return timed(PASS_ITEMS, async () => {
    const sink = new Sink(size, results[write]);
    await throughSubject((source) => connect(source, sink, settings), { values, burst });
    return sink.delivered;
  });
};

const buffer = (make) =>
  pushed((source, sink, settings) => finished(source.pipe(make(settings)), sink.take));

const delivery = (make) =>
  pushed((source, sink, settings) => finished(source.pipe(make(sink, settings))));

/** Real rows differ in size, so they are cut by count, and really measured. */
const limits = (settings) =>
  settings.rows ? { maxItems: settings.size, maxBytes: 2 ** 20 } : byBytes(settings);

const limiters = {
  rate: () => new library.RateLimiter({ writes: 1e9, items: 1e12, bytes: 1e15 }),
  adaptive: () => new library.AdaptiveLimiter(),
};

const limited = ({ limiter }) => limiter && { limiter: limiters[limiter](), concurrency: 1 };

const withMaxBytes = (make) =>
  buffer((settings) => {
    const { maxBytes, ...options } = limits(settings);
    return make(maxBytes, options);
  });

const stockBuffer = ({ size }) =>
  pipe(
    bufferTime(50, null, size),
    filter((batch) => batch.length > 0),
  );

function collect(source, sink, { size }) {
  let batch = [];
  return finished(source, (item) => {
    if (batch.push(item) < size) return;
    sink.take(batch);
    batch = [];
  });
}

function collectByJsonBytes(source, sink, settings) {
  const { maxItems, maxBytes } = limits(settings);
  let batch = [];
  let heldBytes = 0;
  const send = () => {
    sink.take(batch);
    batch = [];
    heldBytes = 0;
  };
  return finished(source, (item) => {
    const bytes = Buffer.byteLength(JSON.stringify(item));
    if (heldBytes + bytes > maxBytes) send();
    heldBytes += bytes;
    if (batch.push(item) === maxItems) send();
  });
}

export const contenders = {
  bufferByBytes: withMaxBytes(bufferByBytes),
  bufferTimeOrSize: buffer((settings) => bufferTimeOrSize(limits(settings))),
  budgetedBuffer: withMaxBytes((bytes, options) =>
    budgetedBuffer(new BehaviorSubject(bytes), options),
  ),
  pooledBuffer: withMaxBytes((maxStreamBytes, options) =>
    budgetedBuffer(new library.MemoryBudget({ maxStreamBytes }), options),
  ),
  batchMap: delivery((sink, settings) =>
    batchMap(sink.write, { ...limits(settings), ...limited(settings), whenOverloaded: 'error' }),
  ),
  waitThenDrop: delivery((sink, { metrics }) =>
    waitThenDrop(sink.writeOne, { metrics: metrics && new library.BatchMetrics() }),
  ),

  bare: pushed(collect),
  bareJson: pushed(collectByJsonBytes),
  bufferCount: buffer(({ size }) => bufferCount(size)),
  bufferTime: buffer(stockBuffer),
  bufferTimeConcatMap: delivery((sink, settings) =>
    pipe(stockBuffer(settings), concatMap(sink.write)),
  ),
  concatMap: delivery((sink) => concatMap(sink.writeOne)),
  async pacer(settings) {
    const { Batcher } = await import('@tanstack/pacer');
    return pushed((source, sink, { size }) => {
      const batcher = new Batcher(sink.take, { maxSize: size, wait: 50 });
      return finished(source, batcher.addItem);
    })(settings);
  },
};
