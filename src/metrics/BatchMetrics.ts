import { defer, of, take, type Observable } from 'rxjs';
import { hasMethod, type Rule } from '../base/options';
import type { LatencySummary } from './Histogram';
import type { DropCounts, Flush } from './reports';
import { Tally } from './Tally';

/** A stage's figures at one moment. Always, `submitted = processed + dropped + heldItems`. */
export interface MetricsSnapshot {
  /** Items that arrived. */
  readonly submitted: number;
  /** Items written, or emitted by a buffer. */
  readonly processed: number;
  readonly dropped: number;
  readonly droppedBy: DropCounts;
  /** Items that were tried again, counted once a retry. */
  readonly retried: number;
  /** Items waiting, queued, being written or in back-off. */
  readonly heldItems: number;
  /** Their measured size; 0 where no byte limit or budget calls for measuring. */
  readonly heldBytes: number;
  /** The most items that were ever held and not yet handed on. */
  readonly queueDepthHighWatermark: number;
  /** From handing a batch on until it settles. */
  readonly flushLatencyMs: LatencySummary;
}

/**
 * Counts what one stage of a pipeline does with its items, in constant memory. Pass it as an
 * operator's `metrics`; subscriptions that share it add up.
 *
 * @example
 * ```ts
 * import { range } from 'rxjs';
 * import { BatchMetrics, bufferTimeOrSize } from 'rxjs-batching';
 *
 * const metrics = new BatchMetrics();
 * range(5).pipe(bufferTimeOrSize({ maxItems: 2, metrics })).subscribe();
 * metrics.snapshot().processed; // 5
 * ```
 */
export class BatchMetrics {
  /** @internal */
  readonly tally = new Tally();

  /** Each batch, as it settles. It never completes. */
  readonly flushes$: Observable<Flush> = this.tally.flushes.asObservable();

  /** Emits once and completes as soon as nothing is held, which may be at once. */
  readonly idle$: Observable<void> = defer(() =>
    this.tally.heldItems ? this.tally.idle.pipe(take(1)) : of(undefined),
  );

  snapshot(): MetricsSnapshot {
    const { tally } = this;
    return {
      submitted: tally.submitted,
      processed: tally.processed,
      dropped: tally.dropped,
      droppedBy: { ...tally.droppedBy },
      retried: tally.retried,
      heldItems: tally.heldItems,
      heldBytes: tally.heldBytes,
      queueDepthHighWatermark: tally.highWatermark,
      flushLatencyMs: tally.latency.summary(),
    };
  }
}

export const aMetrics: Rule = [
  'a BatchMetrics',
  (value) => hasMethod((value as Partial<BatchMetrics> | null | undefined)?.tally, 'announce'),
];
