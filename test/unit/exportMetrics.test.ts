import { once } from 'node:events';
import { createServer } from 'node:http';
import { createNoopMeter } from '@opentelemetry/api';
import { PrometheusExporter } from '@opentelemetry/exporter-prometheus';
import { AggregationTemporality, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import {
  BehaviorSubject,
  NEVER,
  of,
  range,
  Subject,
  throwError,
  timer,
  VirtualTimeScheduler,
} from 'rxjs';
import {
  AdaptiveLimiter,
  batchMap,
  BatchMetrics,
  bufferTimeOrSize,
  MemoryBudget,
  RetryableError,
} from '../../src';
import { exportMetrics } from '../../src/otel';

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

/** The real SDK. `collect` gives what it would export, by name. */
function sdk(temporality = AggregationTemporality.CUMULATIVE) {
  const reader = new Reader({ aggregationTemporalitySelector: () => temporality });
  const meter = new MeterProvider({ readers: [reader] }).getMeter('test');
  async function collect() {
    const { resourceMetrics, errors } = await reader.collect();
    expect(errors).toEqual([]);
    const all = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(all.map((metric) => [metric.descriptor.name, metric]));
  }
  return { meter, collect };
}

const pointsOf = (metric) => metric.dataPoints.map(({ attributes, value }) => [attributes, value]);

/**
 * Leaves every figure different from the others. Of 19 items of 10 bytes, 2 are written in 300 ms
 * at the third attempt, 2 fail, 3 are oversize, 5 find no room, and 7 are held behind a stuck write.
 */
function runStage(metrics, budget) {
  const scheduler = new VirtualTimeScheduler();
  const items$ = new Subject();
  const write = ([first], { attempt }) => {
    if (first === 'written') {
      return attempt < 3 ? throwError(() => new RetryableError()) : timer(0, scheduler);
    }
    return first === 'refused' ? throwError(() => new Error('refused')) : NEVER;
  };
  const running = items$
    .pipe(
      batchMap(write, {
        maxItems: 2,
        maxBytes: 50,
        maxAgeMs: Infinity,
        maxQueuedItems: 5,
        waitMs: 0,
        sizeOf: (item) => (item === 'huge' ? 99 : 10),
        retry: { jitter: 0 },
        whenOverloaded: 'drop',
        whenOversize: 'drop',
        whenFailed: 'drop',
        onWarning: () => {},
        metrics,
        budget,
        scheduler,
      }),
    )
    .subscribe();
  for (const [item, count] of Object.entries({ written: 2, refused: 2, huge: 3, stuck: 12 })) {
    for (let n = 0; n < count; n++) items$.next(item);
    scheduler.flush();
  }
  return running;
}

test('a Prometheus scrape shows the ledger, the budget and the flush durations', async () => {
  const exporter = new PrometheusExporter({ preventServerStart: true, withoutScopeInfo: true });
  const provider = new MeterProvider({ readers: [exporter] });
  const server = createServer((request, response) =>
    exporter.getMetricsRequestHandler(request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  async function scrape() {
    const text = await (await fetch(`http://127.0.0.1:${server.address().port}/metrics`)).text();
    const samples = text.matchAll(/^rxjs_batching_(.+) (\S+)$/gm);
    return Object.fromEntries([...samples].map(([, series, value]) => [series, Number(value)]));
  }

  try {
    const metrics = new BatchMetrics();
    const pressure = new BehaviorSubject(false);
    const budget = new MemoryBudget({ bytes: 4000, pressure });
    exportMetrics(provider.getMeter('test'), { metrics, budget, attributes: { stage: 'a' } });
    const running = runStage(metrics, budget);

    const dropped = (reason) =>
      `dropped_items_total{stage="a",rxjs_batching_drop_reason="${reason}"}`;
    const flush = (part, outcome, more = '') =>
      `flush_duration_${part}{stage="a",rxjs_batching_flush_trigger="items",rxjs_batching_flush_outcome="${outcome}"${more}}`;
    expect(await scrape()).toMatchObject({
      'submitted_items_total{stage="a"}': 19,
      'processed_items_total{stage="a"}': 2,
      'retried_items_total{stage="a"}': 4,
      [dropped('overload')]: 5,
      [dropped('oversize')]: 3,
      [dropped('failed')]: 2,
      [dropped('cancelled')]: 0,
      [dropped('unconfirmed')]: 0,
      'held_count{stage="a"}': 7,
      'held_size{stage="a"}': 70,
      'queue_high_watermark{stage="a"}': 5,
      'budget_limit{stage="a"}': 4000,
      'budget_usage{stage="a"}': 70,
      'budget_slot_count{stage="a"}': 2,
      'budget_stream_limit{stage="a"}': 2000,
      'budget_pressure{stage="a"}': 0,
      [flush('sum', 'processed')]: 0.3,
      [flush('bucket', 'processed', ',le="0.25"')]: 0,
      [flush('bucket', 'processed', ',le="0.5"')]: 1,
      [flush('count', 'failed')]: 1,
    });

    pressure.next(true);
    expect(await scrape()).toMatchObject({ 'budget_pressure{stage="a"}': 1 });

    running.unsubscribe();
    expect(await scrape()).toMatchObject({
      [dropped('cancelled')]: 5,
      [dropped('unconfirmed')]: 2,
      'held_count{stage="a"}': 0,
      'held_size{stage="a"}': 0,
      'queue_high_watermark{stage="a"}': 5,
      'budget_usage{stage="a"}': 0,
      'budget_stream_limit{stage="a"}': 4000,
    });
  } finally {
    server.close().closeAllConnections();
    await provider.shutdown();
  }
});

test('each instrument has its conventional kind and unit, and a description', async () => {
  const { meter, collect } = sdk();
  const [metrics, budget] = [new BatchMetrics(), new MemoryBudget()];
  exportMetrics(meter, { metrics, budget });
  runStage(metrics, budget).unsubscribe();

  const all = Object.values(await collect()).map(({ descriptor }) => descriptor);
  expect(Object.fromEntries(all.map(({ name, type, unit }) => [name, [type, unit]]))).toEqual({
    'rxjs_batching.queue.size': ['OBSERVABLE_UP_DOWN_COUNTER', '{item}'],
    'rxjs_batching.queue.capacity': ['OBSERVABLE_UP_DOWN_COUNTER', '{item}'],
    'rxjs_batching.in_flight.count': ['OBSERVABLE_UP_DOWN_COUNTER', '{item}'],
    'rxjs_batching.throttled.time': ['OBSERVABLE_COUNTER', 's'],
    'rxjs_batching.submitted.items': ['OBSERVABLE_COUNTER', '{item}'],
    'rxjs_batching.processed.items': ['OBSERVABLE_COUNTER', '{item}'],
    'rxjs_batching.dropped.items': ['OBSERVABLE_COUNTER', '{item}'],
    'rxjs_batching.retried.items': ['OBSERVABLE_COUNTER', '{item}'],
    'rxjs_batching.held.count': ['OBSERVABLE_UP_DOWN_COUNTER', '{item}'],
    'rxjs_batching.held.size': ['OBSERVABLE_UP_DOWN_COUNTER', 'By'],
    'rxjs_batching.queue.high_watermark': ['OBSERVABLE_GAUGE', '{item}'],
    'rxjs_batching.flush.duration': ['HISTOGRAM', 's'],
    'rxjs_batching.budget.limit': ['OBSERVABLE_UP_DOWN_COUNTER', 'By'],
    'rxjs_batching.budget.usage': ['OBSERVABLE_UP_DOWN_COUNTER', 'By'],
    'rxjs_batching.budget.slot.count': ['OBSERVABLE_UP_DOWN_COUNTER', '{slot}'],
    'rxjs_batching.budget.stream.limit': ['OBSERVABLE_GAUGE', 'By'],
    'rxjs_batching.budget.pressure': ['OBSERVABLE_GAUGE', ''],
  });
  for (const { description } of all) expect(description).toMatch(/^\w.+\.$/);
});

test('the histogram leaves out batches that were never handed on, as BatchMetrics does', async () => {
  const { meter, collect } = sdk();
  const metrics = new BatchMetrics();
  exportMetrics(meter, { metrics });
  runStage(metrics).unsubscribe();

  const counts = pointsOf((await collect())['rxjs_batching.flush.duration']).map(
    ([attributes, { count }]) => [attributes['rxjs_batching.flush.outcome'], count],
  );
  expect(Object.fromEntries(counts)).toEqual({ processed: 1, failed: 1, unconfirmed: 1 });
  expect(metrics.snapshot().flushLatencyMs.count).toBe(3);
});

const buffer = (count, metrics) => range(count).pipe(bufferTimeOrSize({ metrics })).subscribe();

test('stages that share a meter are told apart by their attributes, as given at the call', async () => {
  const { meter, collect } = sdk();
  const attributes = {};
  for (const stage of [1, 2]) {
    const metrics = new BatchMetrics();
    buffer(stage * 10, metrics);
    exportMetrics(meter, { metrics, attributes: Object.assign(attributes, { stage }) });
  }
  expect(pointsOf((await collect())['rxjs_batching.submitted.items'])).toEqual([
    [{ stage: 1 }, 10],
    [{ stage: 2 }, 20],
  ]);
});

test('a backend that takes deltas gets each item once', async () => {
  const { meter, collect } = sdk(AggregationTemporality.DELTA);
  const metrics = new BatchMetrics();
  exportMetrics(meter, { metrics });
  for (const count of [3, 4]) {
    buffer(count, metrics);
    expect(pointsOf((await collect())['rxjs_batching.processed.items'])).toEqual([[{}, count]]);
  }
});

test('what was counted before unsubscribing is still reported, and nothing after', async () => {
  const { meter, collect } = sdk();
  const metrics = new BatchMetrics();
  const exporting = exportMetrics(meter, { metrics });
  buffer(4, metrics);
  exporting.unsubscribe();
  buffer(3, metrics);
  expect(pointsOf((await collect())['rxjs_batching.processed.items'])).toEqual([[{}, 4]]);
});

test('stages with the same attributes do not hide one another', async () => {
  const { meter, collect } = sdk();
  const stage = (count, attributes) => {
    const metrics = new BatchMetrics();
    buffer(count, metrics);
    return exportMetrics(meter, { metrics, attributes });
  };
  const processed = async () => pointsOf((await collect())['rxjs_batching.processed.items']);
  const seriesOf = (first, second) => [
    [{ a: 1, b: 2 }, first],
    [{ a: 1, b: 2, 'rxjs_batching.source': 2 }, second],
  ];
  const first = stage(3, { a: 1, b: 2 });
  stage(4, { b: 2, a: 1 });
  expect(await processed()).toEqual(seriesOf(3, 4));

  first.unsubscribe();
  stage(5, { a: 1, b: 2 });
  expect(await processed()).toEqual(seriesOf(5, 4));
});

test('a budget that is exported with each of its stages is shown once', async () => {
  const { meter, collect } = sdk();
  const budget = new MemoryBudget({ bytes: 1000 });
  exportMetrics(meter, { metrics: new BatchMetrics(), budget });
  exportMetrics(meter, { metrics: new BatchMetrics(), budget });
  expect(pointsOf((await collect())['rxjs_batching.budget.limit'])).toEqual([[{}, 1000]]);
});

test('once it is unsubscribed, what was held reads 0 and the counters stand', async () => {
  const { meter, collect } = sdk();
  const [metrics, budget] = [new BatchMetrics(), new MemoryBudget()];
  const read = async () => {
    const all = await collect();
    const names = ['held.count', 'budget.usage', 'submitted.items'];
    return names.map((name) => all[`rxjs_batching.${name}`].dataPoints[0].value);
  };
  const exporting = exportMetrics(meter, { metrics, budget });
  const running = runStage(metrics, budget);
  expect(await read()).toEqual([7, 70, 19]);
  exporting.unsubscribe();
  expect([await read(), await read()]).toEqual(Array(2).fill([0, 0, 19]));

  exportMetrics(meter, { metrics, budget });
  expect(await read()).toEqual([7, 70, 19]);
  running.unsubscribe();
});

test('an export that takes the place of another between two collections is the one shown', async () => {
  const { meter, collect } = sdk();
  const first = exportMetrics(meter, { budget: new MemoryBudget({ bytes: 1000 }) });
  await collect();
  first.unsubscribe();
  exportMetrics(meter, { budget: new MemoryBudget({ bytes: 2000 }) });
  expect(pointsOf((await collect())['rxjs_batching.budget.limit'])).toEqual([[{}, 2000]]);
});

test('a budget alone reports only itself, is not joined, and its monitor stays off', async () => {
  const { meter, collect } = sdk();
  const pressure = new Subject();
  const budget = new MemoryBudget({ pressure });
  exportMetrics(meter, { budget });
  const names = Object.keys(await collect());
  expect(names).toEqual(Array(5).fill(expect.stringContaining('.budget.')));
  expect([budget.snapshot().slots, pressure.observed]).toEqual([0, false]);
});

test('a budget without a limit reports none', async () => {
  const { meter, collect } = sdk();
  exportMetrics(meter, { budget: new MemoryBudget({ bytes: Infinity, maxStreamBytes: Infinity }) });
  const names = Object.keys(await collect());
  expect(names).toContain('rxjs_batching.budget.usage');
  expect(names.filter((name) => name.endsWith('limit'))).toEqual([]);
});

test('it works with the meter that the API gives while no SDK is set up', () => {
  const metrics = new BatchMetrics();
  const exporting = exportMetrics(createNoopMeter(), { metrics });
  buffer(3, metrics);
  expect([exporting.closed, metrics.snapshot().processed]).toEqual([false, 3]);
});

describe('bad arguments throw at the call', () => {
  const metrics = new BatchMetrics();

  test('a provider in place of a meter', () => {
    expect(() => exportMetrics(new MeterProvider(), { metrics })).toThrow(
      'exportMetrics: meter must be an OpenTelemetry Meter; got an object',
    );
  });

  test.each([
    [undefined, 'options must have metrics, budget or both; got neither'],
    [{ attributes: {} }, 'options must have metrics, budget or both; got neither'],
    [{ metrics: {} }, 'metrics must be a BatchMetrics; got an object'],
    [{ budget: of(1) }, 'budget must be a MemoryBudget; got an object'],
    [{ metrics, attributes: 'a' }, "attributes must be an object of names and values; got 'a'"],
    [{ metrics, attributes: new Map() }, 'attributes must be an object of names and values'],
    [{ metrics, labels: {} }, "unknown option 'labels'; it takes metrics, budget, attributes"],
  ])('options %#: %p', (options, message) => {
    expect(() => exportMetrics(createNoopMeter(), options)).toThrow(`exportMetrics: ${message}`);
  });
});

test('the export shows the queue, what is in flight, throttled time and the limit', async () => {
  const { meter, collect } = sdk();
  const scheduler = new VirtualTimeScheduler();
  const metrics = new BatchMetrics();
  const limiter = new AdaptiveLimiter({ scheduler, max: 2 });
  exportMetrics(meter, { metrics });
  exportMetrics(meter, { limiter });
  const busy = new RetryableError('busy', { throttled: true, afterMs: 1500 });
  const write = ([first], { attempt }) => {
    if (first === 0 && attempt === 1) return throwError(() => busy);
    return first < 200 ? of(0) : NEVER;
  };
  const items$ = new Subject();
  const limits = { maxItems: 2, maxQueuedItems: 300, maxWaitingItems: 20, whenOverloaded: 'error' };
  const running = items$
    .pipe(batchMap(write, { ...limits, limiter, metrics, scheduler, onDrop() {} }))
    .subscribe();
  for (let item = 0; item < 211; item++) {
    items$.next(item);
    if (item % 2 === 1) scheduler.flush();
  }
  const names = [
    'queue.size',
    'queue.capacity',
    'in_flight.count',
    'throttled.time',
    'limiter.limit',
  ];
  async function read() {
    const all = await collect();
    return names.map((name) => all[`rxjs_batching.${name}`].dataPoints[0].value);
  }

  expect(await read()).toEqual([7, 320, 4, 1.5, 2]);
  running.unsubscribe();
  expect(await read()).toEqual([0, 0, 0, 1.5, 2]);
});

test('the capacity of the queues is not exported while one of them has no limit', async () => {
  const { meter, collect } = sdk(AggregationTemporality.DELTA);
  const metrics = new BatchMetrics();
  exportMetrics(meter, { metrics });
  const start = (maxQueuedItems) =>
    NEVER.pipe(
      batchMap(() => NEVER, {
        metrics,
        maxQueuedItems,
        maxWaitingItems: 0,
        whenOverloaded: 'drop',
      }),
    ).subscribe();
  const [limited, unlimited] = [start(5), start(Infinity)];
  expect(await collect()).not.toHaveProperty(['rxjs_batching.queue.capacity']);
  unlimited.unsubscribe();
  expect(pointsOf((await collect())['rxjs_batching.queue.capacity'])).toEqual([[{}, 5]]);
  limited.unsubscribe();
});
