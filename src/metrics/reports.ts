import type { LatencySummary } from './Histogram';

/**
 * Why items were dropped. Later versions may add reasons.
 *
 * - `overload`: there was no room for them in time.
 * - `oversize`: the item alone passes `maxBytes`.
 * - `failed`: their last attempt failed, or the write rejected them, or a function such as `sizeOf` threw.
 * - `cancelled`: the stream ended, or their caller left, before they were ever written.
 * - `unconfirmed`: their last attempt timed out or was aborted, so they may have arrived.
 */
export type DropReason = 'overload' | 'oversize' | 'failed' | 'cancelled' | 'unconfirmed';

/** A count of items for each reason, zeros included. */
export type DropCounts = Readonly<Record<DropReason, number>>;

/** Items that will not be processed, as given to `onDrop`. */
export interface Drop<T> {
  readonly items: T[];
  readonly reason: DropReason;
  /** The error behind the drop, if there was one. */
  readonly error?: unknown;
  /**
   * Whether the item itself was refused, by `reject` or when splitting had singled it out. It is
   * false for an outage, an overload or an ending, after which the same item may well be accepted.
   */
  readonly rejected: boolean;
}

/** A summary of drops and stalls, as given to `onWarning`. */
export interface DropWarning {
  /** Items dropped since the last warning. */
  readonly dropped: number;
  /** The sum of `dropped` over this subscription's warnings, this one included. */
  readonly totalDropped: number;
  /** `dropped`, by reason. */
  readonly droppedBy: DropCounts;
  /** In a warning of a stall, whose `dropped` may be 0: how many items wait to be delivered. */
  readonly heldItems?: number;
  /** And their size. */
  readonly heldBytes?: number;
  /**
   * The latest error behind those drops or that stall, if there was one. In a stream's last warning it is instead
   * the error that the stream was ending with, if a later one took its place.
   */
  readonly error?: unknown;
  /** All of the above in a line for a log. */
  readonly message: string;
}

/**
 * What sent a batch on its way. Later versions may add triggers.
 *
 * - `bytes`, `items`, `age`: it reached that limit.
 * - `flush`: `flushOn` emitted, or a queue's `flush()` was called.
 * - `budget`: its limit fell, or its room was needed.
 * - `pressure`: its budget came under memory pressure.
 * - `end`: the stream ended.
 */
export type FlushTrigger = 'bytes' | 'items' | 'age' | 'flush' | 'budget' | 'pressure' | 'end';

/** How items left an operator. Later versions may add outcomes. */
export type FlushOutcome = 'processed' | DropReason;

/** A batch that has settled. */
export interface Flush {
  readonly itemCount: number;
  /** Its size as `maxBytes` counts it, framing included. */
  readonly bytes: number;
  readonly trigger: FlushTrigger;
  /** From its first item until it was handed on. */
  readonly ageMs: number;
  /** From being handed on until it settled, retries included. A buffer's batches take 0. */
  readonly latencyMs: number;
  /** 0 if it was never handed on. */
  readonly attempts: number;
  /** After a partial retry, the outcome of the items that were left. */
  readonly outcome: FlushOutcome;
}

export const noDrops = (): Record<DropReason, number> => ({
  overload: 0,
  oversize: 0,
  failed: 0,
  cancelled: 0,
  unconfirmed: 0,
});

/** A stage's figures at one moment. Always, `submitted = processed + dropped + heldItems + kept`. */
export interface MetricsSnapshot {
  /** Items that arrived. */
  readonly submitted: number;
  /** Items written, or emitted by a buffer. */
  readonly processed: number;
  readonly dropped: number;
  readonly droppedBy: DropCounts;
  /** Items that were tried again, counted once a retry. */
  readonly retried: number;
  /** Items merged into another, which count as processed too. */
  readonly collapsed: number;
  /** Items left in a store when their stream ended. */
  readonly kept: number;
  /** Items waiting, queued, being written or in back-off. */
  readonly heldItems: number;
  /** Their measured size; 0 where no byte limit or budget calls for measuring. */
  readonly heldBytes: number;
  /** The most items that were ever held and not yet handed on. */
  readonly queueDepthHighWatermark: number;
  /** From handing a batch on until it settles. */
  readonly flushLatencyMs: LatencySummary;
}
