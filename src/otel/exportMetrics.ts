import type { Attributes, Meter } from '@opentelemetry/api';
import { Subscription } from 'rxjs';
import { check, checkOptions, hasMethod, type Rule, type Rules } from '../base/options';
import { aBudget, type MemoryBudget } from '../budget/MemoryBudget';
import type { AdaptiveLimiter } from '../limiters/AdaptiveLimiter';
import { aMetrics, type BatchMetrics } from '../metrics/BatchMetrics';
import { kindOf } from '../size/kindOf';
import { observeBudget, observeLimiter, observeStage, recordFlushes } from './instruments';
import { ownAttributes } from './series';

/** What {@link exportMetrics} reports. Give at least one of `metrics`, `budget` and `limiter`. */
export interface ExportMetricsOptions {
  /** A stage, for its counters, what it holds and how long its flushes take. */
  readonly metrics?: BatchMetrics | undefined;
  /** A budget, for its size, use, per-stream share and pressure. Export a shared one once. */
  readonly budget?: MemoryBudget | undefined;
  /** An adaptive limiter, for its limit. Export a shared one once. */
  readonly limiter?: AdaptiveLimiter | undefined;
  /** Put on every data point. Sources with the same ones are told apart by `rxjs_batching.source`. */
  readonly attributes?: Attributes | undefined;
}

/**
 * Reports a stage, a budget and a limiter through OpenTelemetry instruments named
 * `rxjs_batching.*`, until the returned Subscription is unsubscribed. The next collection then
 * has its last counts, and its levels as 0.
 *
 * Counters and levels are read when the SDK collects, so they cost nothing per item and include
 * what happened before the call. The histogram takes a value for each batch that was handed on
 * and settles after the call. Exporting starts no timer and takes no share of the budget.
 *
 * @example
 * ```ts
 * import { metrics as otel } from '@opentelemetry/api';
 * import { BatchMetrics, MemoryBudget } from 'rxjs-batching';
 * import { exportMetrics } from 'rxjs-batching/otel';
 *
 * const metrics = new BatchMetrics();
 * const budget = new MemoryBudget();
 * exportMetrics(otel.getMeter('shop'), { metrics, budget, attributes: { stage: 'orders' } });
 * ```
 */
export function exportMetrics(meter: Meter, options: ExportMetricsOptions): Subscription {
  check('exportMetrics', 'meter', meter, aMeter);
  const { metrics, budget, limiter, ...rest } = checkOptions('exportMetrics', options, {
    metrics: aMetrics,
    budget: aBudget,
    attributes: someAttributes,
    limiter: anAdaptiveLimiter,
  } satisfies Rules<ExportMetricsOptions>);
  if (!metrics && !budget && !limiter) {
    throw new TypeError(
      'exportMetrics: options must have metrics, budget or both; got neither, and no limiter',
    );
  }

  const exporting = new Subscription();
  const attributesOf = (kind: string, source: object) =>
    ownAttributes(meter, kind, source, { ...rest.attributes }, exporting);
  if (metrics) {
    const attributes = attributesOf('stage', metrics);
    exporting.add(observeStage(meter, metrics, attributes));
    exporting.add(recordFlushes(meter, metrics, attributes));
  }
  if (budget) exporting.add(observeBudget(meter, budget, attributesOf('budget', budget)));
  if (limiter) exporting.add(observeLimiter(meter, limiter, attributesOf('limiter', limiter)));
  return exporting;
}

const anAdaptiveLimiter: Rule = {
  accepts: 'an AdaptiveLimiter',
  test: (value) => (value as Partial<AdaptiveLimiter> | null)?.kind === 'adaptive',
};

const aMeter: Rule = {
  accepts: 'an OpenTelemetry Meter',
  test: (value) => hasMethod(value, 'addBatchObservableCallback'),
};

const someAttributes: Rule = {
  accepts: 'an object of names and values',
  test: (value) => kindOf(value) === 'Object',
};
