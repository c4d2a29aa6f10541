import type {
  Attributes,
  BatchObservableCallback,
  Meter,
  Observable as Instrument,
} from '@opentelemetry/api';
import type { TeardownLogic } from 'rxjs';
import type { MemoryBudget } from '../budget/MemoryBudget';
import type { AdaptiveLimiter } from '../limiters/AdaptiveLimiter';
import type { BatchMetrics } from '../metrics/BatchMetrics';

// Names and units follow OpenTelemetry's semantic conventions: only counters are plural, no name
// holds a unit or `total`, and units are UCUM, with durations in seconds.

/** Reports a stage's counters and levels. All come from one snapshot, so they add up. */
export function observeStage(
  meter: Meter,
  metrics: BatchMetrics,
  attributes: Attributes,
): TeardownLogic {
  const { counter, level, gauge, onCollect } = observables(meter, attributes);
  const submitted = counter('submitted.items', '{item}', 'Items that arrived.');
  const processed = counter('processed.items', '{item}', 'Items written, or emitted by a buffer.');
  const dropped = counter('dropped.items', '{item}', 'Items dropped, by reason.');
  const retried = counter('retried.items', '{item}', 'Items retried, once for each retry.');
  const heldItems = level('held.count', '{item}', 'Items not yet processed or dropped.');
  const heldBytes = level('held.size', 'By', 'Measured size of the held items.');
  const watermark = gauge('queue.high_watermark', '{item}', 'The deepest the queue has been.');
  const queued = level('queue.size', '{item}', 'Items that no write has had yet.');
  const capacity = level('queue.capacity', '{item}', 'The most items that may queue or wait.');
  const inFlight = level('in_flight.count', '{item}', 'Items in a write that is running.');
  const throttled = counter('throttled.time', 's', 'Time that batches waited after a throttle.');

  return onCollect((observe) => {
    const now = metrics.snapshot();
    observe(submitted, now.submitted);
    observe(processed, now.processed);
    // Zeros too: a series that is born at its first drop shows no increase for that drop.
    for (const [reason, count] of Object.entries(now.droppedBy)) {
      observe(dropped, count, { 'rxjs_batching.drop.reason': reason });
    }
    observe(retried, now.retried);
    observe(heldItems, now.heldItems);
    observe(heldBytes, now.heldBytes);
    observe(watermark, now.queueDepthHighWatermark);
    const { load, queueDepth } = metrics.tally;
    observe(queued, queueDepth);
    if (load.queueCapacity !== undefined) observe(capacity, load.queueCapacity);
    observe(inFlight, load.inFlightItems);
    observe(throttled, load.throttledMs / 1000);
  });
}

/** Records how long each of a stage's batches took to settle. */
export function recordFlushes(
  meter: Meter,
  metrics: BatchMetrics,
  attributes: Attributes,
): TeardownLogic {
  const duration = meter.createHistogram('rxjs_batching.flush.duration', {
    unit: 's',
    description: 'Time from handing a batch on until it settles.',
    // The SDK's default buckets suit milliseconds; in seconds nearly all would share the first.
    advice: {
      explicitBucketBoundaries: [
        0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60,
      ],
    },
  });
  return metrics.flushes$.subscribe(({ attempts, latencyMs, trigger, outcome }) => {
    // A batch that was never handed on has no duration, and a 0 for it would flatter the rest.
    if (attempts === 0) return;
    duration.record(latencyMs / 1000, {
      ...attributes,
      'rxjs_batching.flush.trigger': trigger,
      'rxjs_batching.flush.outcome': outcome,
    });
  });
}

/** Reports a budget's levels. It reads snapshots, since a subscriber would start its monitors. */
export function observeBudget(
  meter: Meter,
  budget: MemoryBudget,
  attributes: Attributes,
): TeardownLogic {
  const { level, gauge, onCollect } = observables(meter, attributes);
  const limit = level('budget.limit', 'By', 'Size of the pool.');
  const usage = level('budget.usage', 'By', 'Measured size of all that the members hold.');
  const slots = level('budget.slot.count', '{slot}', 'Shares that the budget is divided into.');
  const share = gauge('budget.stream.limit', 'By', 'The per-stream budget, which caps a batch.');
  const pressure = gauge('budget.pressure', '', '1 under memory pressure, else 0.');

  return onCollect((observe) => {
    const now = budget.snapshot();
    // The SDK exports differences of sums, and Infinity less Infinity is NaN for good.
    if (now.bytes < Infinity) observe(limit, now.bytes);
    observe(usage, now.heldBytes);
    observe(slots, now.slots);
    if (now.streamBytes < Infinity) observe(share, now.streamBytes);
    observe(pressure, Number(now.underPressure));
  });
}

export function observeLimiter(
  meter: Meter,
  limiter: AdaptiveLimiter,
  attributes: Attributes,
): TeardownLogic {
  const { level, onCollect } = observables(meter, attributes);
  const limit = level('limiter.limit', '{write}', 'How many writes the limiter allows at once.');
  return onCollect((observe) => observe(limit, limiter.limit));
}

type Observe = (instrument: Instrument, value: number, more?: Attributes) => void;

/** Makes asynchronous instruments, and then registers one callback for all of them. */
function observables(meter: Meter, attributes: Attributes) {
  const made: Instrument[] = [];
  const counters = new Set<Instrument>();
  const shownLevels = new Set<Instrument>();
  const maker =
    (kind: 'Counter' | 'UpDownCounter' | 'Gauge') =>
    (name: string, unit: string, description: string): Instrument => {
      const instrument = meter[`createObservable${kind}`](`rxjs_batching.${name}`, {
        unit,
        description,
      });
      made.push(instrument);
      if (kind === 'Counter') counters.add(instrument);
      return instrument;
    };
  return {
    counter: maker('Counter'),
    level: maker('UpDownCounter'),
    gauge: maker('Gauge'),
    onCollect: (report: (observe: Observe) => void): TeardownLogic => {
      const callback: BatchObservableCallback = (result) =>
        report((instrument, value, more) => {
          if (!counters.has(instrument)) shownLevels.add(instrument);
          result.observe(instrument, value, { ...attributes, ...more });
        });
      meter.addBatchObservableCallback(callback, made);
      return () => {
        meter.removeBatchObservableCallback(callback, made);
        // The SDK goes on exporting a series' last value, and has no way to end one.
        const last = [...shownLevels].map((level): Point => [level, 0, attributes]);
        report((instrument, value, more) => {
          if (counters.has(instrument)) last.push([instrument, value, { ...attributes, ...more }]);
        });
        if (last.length > 0) observeOnce(meter, made, last);
      };
    },
  };
}

type Point = [instrument: Instrument, value: number, attributes: Attributes];

function observeOnce(meter: Meter, instruments: Instrument[], points: Point[]): void {
  const callback: BatchObservableCallback = (result) => {
    for (const point of points) result.observe(...point);
    // Not while the SDK goes through its list, or it would skip the next callback.
    queueMicrotask(() => meter.removeBatchObservableCallback(callback, instruments));
  };
  meter.addBatchObservableCallback(callback, instruments);
}
