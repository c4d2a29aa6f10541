import { NEVER, of, Subject } from 'rxjs';
import { batchMap, BatchMetrics, bufferByBytes, bufferTimeOrSize, waitThenDrop } from '../../src';
import { useFakeTime } from '../support/fakeTime';
import { logDrops, observe } from '../support/observe';

const { logging } = logDrops();
let metrics;

useFakeTime();
beforeEach(() => void (metrics = new BatchMetrics()));

it('starts with every figure at 0', () => {
  expect(metrics.snapshot()).toStrictEqual({
    submitted: 0,
    processed: 0,
    dropped: 0,
    droppedBy: { overload: 0, oversize: 0, failed: 0, cancelled: 0, unconfirmed: 0 },
    retried: 0,
    collapsed: 0,
    kept: 0,
    heldItems: 0,
    heldBytes: 0,
    queueDepthHighWatermark: 0,
    flushLatencyMs: { count: 0, sum: 0, max: 0, p50: 0, p99: 0 },
  });
});

it('gives snapshots that later events leave alone', () => {
  const before = metrics.snapshot();
  observe(of('huge').pipe(bufferByBytes(1, { metrics, whenOversize: 'drop', ...logging })));
  expect([before.droppedBy.oversize, metrics.snapshot().droppedBy.oversize]).toEqual([0, 1]);
});

it('adds up the subscriptions that share it, their queue depths too', () => {
  const source = new Subject();
  const flow = source.pipe(bufferByBytes(100, { metrics }));
  const [first] = [observe(flow), observe(flow)];
  source.next('abc');
  source.next('d');
  expect(metrics.snapshot()).toMatchObject({
    submitted: 4,
    heldBytes: 8,
    queueDepthHighWatermark: 4,
  });
  first.leave();
  source.complete();
  expect(metrics.snapshot()).toMatchObject({
    processed: 2,
    dropped: 2,
    heldBytes: 0,
    queueDepthHighWatermark: 4,
    flushLatencyMs: { count: 1 },
  });
});

it('takes items out of the queue depth when they are written, or dropped as they wait', () => {
  const source = new Subject();
  const options = { metrics, maxQueuedItems: 0, ...logging };
  const seen = observe(source.pipe(batchMap(() => NEVER, { ...options, whenOverloaded: 'drop' })));
  for (let round = 0; round < 3; round++) {
    for (const item of round ? 'ab' : 'abc') source.next(item);
    jest.advanceTimersByTime(round < 2 ? 50 : 0);
  }
  seen.leave();
  expect(metrics.snapshot()).toMatchObject({
    droppedBy: { overload: 4, cancelled: 2, unconfirmed: 1 },
    heldBytes: 0,
    queueDepthHighWatermark: 2,
  });
});

it('counts a batch before its subscriber gets it', () => {
  const processed = [];
  observe(of(1, 2, 3).pipe(bufferTimeOrSize({ metrics, maxItems: 2 })), () =>
    processed.push(metrics.snapshot().processed),
  );
  expect(processed).toEqual([2, 3]);
});

it('is idle only after the subscriber has had the last value', async () => {
  const events = [];
  observe(of('a').pipe(waitThenDrop(async (item) => item, { metrics })), (item) =>
    events.push(item),
  );
  observe(metrics.idle$, () => events.push('idle'));
  await jest.runAllTimersAsync();
  expect(events).toEqual(['a', 'idle']);
});

it('replays no flush to a late subscriber, and never completes flushes$', () => {
  const flow = of(1).pipe(bufferTimeOrSize({ metrics }));
  observe(flow);
  const flushes = observe(metrics.flushes$);
  observe(flow);
  expect(flushes).toMatchObject({ values: [{ itemCount: 1, trigger: 'end' }], ending: undefined });
});

it('reports no negative time when the clock is set back', () => {
  const [source, result] = [new Subject(), new Subject()];
  const flushes = observe(metrics.flushes$);
  observe(source.pipe(batchMap(() => result, { metrics, whenOverloaded: 'drop' })));
  source.next('a');
  jest.setSystemTime(-1000);
  source.complete();
  jest.setSystemTime(-2000);
  result.complete();
  expect(flushes.values).toMatchObject([{ ageMs: 0, latencyMs: 0 }]);
});
