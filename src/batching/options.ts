import { asyncScheduler, type ObservableInput, type SchedulerLike } from 'rxjs';
import {
  aByteCount,
  aByteLimit,
  aDelay,
  aFunction,
  aLimitFrom,
  anObservableInput,
  aScheduler,
  oneOf,
  type Rules,
} from '../base/options';
import { aMetrics, type BatchMetrics } from '../metrics/BatchMetrics';
import type { Drop, DropWarning } from '../metrics/reports';
import { payloadBytes } from '../size/payloadBytes';

/** The options of every operator. `undefined` means the default, and `Infinity` no limit. */
export interface OperatorOptions<T> {
  /**
   * An item's size in bytes. Called once for an item or a result of `combine`, and only where a byte
   * limit or a budget applies. If it throws or gives no size, the item is dropped as `failed` and the
   * stream ends as on a source error. Default: `payloadBytes`.
   */
  readonly sizeOf?: ((item: T) => number) | undefined;
  /**
   * Gets every item that will not be processed, once. A promise or an Observable that it returns is
   * waited for: only then do its items pass a checkpoint, and does the stream end.
   */
  readonly onDrop?: ((drop: Drop<T>) => unknown) | undefined;
  /**
   * Hears of the first drop or stall at once, and of the rest once a window.
   * Default: `console.warn`; in `BatchQueue`, for stalls alone.
   */
  readonly onWarning?: ((warning: DropWarning) => void) | undefined;
  /** The window between warnings. Default: 5,000. */
  readonly warnEveryMs?: number | undefined;
  /** Where to count what happens. */
  readonly metrics?: BatchMetrics | undefined;
  /** The source of all time. Default: `asyncScheduler`. */
  readonly scheduler?: SchedulerLike | undefined;
}

/** When a batch closes: at the first of its three limits. */
export interface BatchOptions<T> extends OperatorOptions<T> {
  /**
   * The most bytes in a batch, framing included. A batch that is exactly full closes at once.
   * Default: 1 MiB; none in a buffer.
   */
  readonly maxBytes?: number | undefined;
  /** The most items in a batch. Default: 10,000; none in `bufferByBytes` and `budgetedBuffer`. */
  readonly maxItems?: number | undefined;
  /**
   * The longest that a batch stays open, from its first item. 0 is the scheduler's next turn.
   * Default: 50; 0 in `BatchQueue`, 10,000 in `budgetedBuffer`, none in `bufferByBytes`.
   */
  readonly maxAgeMs?: number | undefined;
  /** Framing for each item, such as a comma or a newline. Default: 0. */
  readonly itemOverheadBytes?: number | undefined;
  /** Framing for each batch, such as an envelope. Default: 0. */
  readonly batchOverheadBytes?: number | undefined;
  /**
   * What to do with an item that passes `maxBytes` by itself: send it `'alone'`, `'drop'` it, or
   * drop it and end with an `'error'`. Default: `'alone'`.
   */
  readonly whenOversize?: 'alone' | 'drop' | 'error' | undefined;
  /** Each value closes the open batch. An error counts as the source's. */
  readonly flushOn?: ObservableInput<unknown> | undefined;
}

export const operatorRules = (): Rules<OperatorOptions<never>> => ({
  sizeOf: aFunction,
  onDrop: aFunction,
  onWarning: aFunction,
  warnEveryMs: aDelay,
  metrics: aMetrics,
  scheduler: aScheduler,
});

export const batchRules = (): Rules<BatchOptions<never>> => ({
  maxBytes: aByteLimit,
  maxItems: aLimitFrom(1),
  maxAgeMs: aDelay,
  itemOverheadBytes: aByteCount,
  batchOverheadBytes: aByteCount,
  whenOversize: oneOf('alone', 'drop', 'error'),
  flushOn: anObservableInput,
  ...operatorRules(),
});

export type BatchSettings<T> = ReturnType<typeof batchSettings<T>>;

/**
 * Fills in checked options, once for all of an operator's subscriptions. Every field is always
 * there, so the code that reads them for each item sees one shape.
 */
export function batchSettings<T>(
  name: string,
  options: BatchOptions<T>,
  { isBudgeted = false, keepsSizes = false, hasCallers = false } = {},
) {
  const {
    maxBytes = Infinity,
    itemOverheadBytes = 0,
    batchOverheadBytes = 0,
    whenOversize = 'alone',
  } = options;
  return {
    name,
    maxBytes,
    maxItems: options.maxItems ?? Infinity,
    maxAgeMs: options.maxAgeMs ?? Infinity,
    itemOverheadBytes,
    batchOverheadBytes,
    keepsSizes,
    hasCallers,
    outlivesBadItems: hasCallers,
    whenOversize,
    maxItemBytes:
      whenOversize === 'alone' ? Infinity : maxBytes - itemOverheadBytes - batchOverheadBytes,
    flushOn: options.flushOn,
    sizeOf: isBudgeted || maxBytes < Infinity ? (options.sizeOf ?? payloadBytes) : undefined,
    onDrop: options.onDrop,
    onWarning: options.onWarning,
    warnEveryMs: options.warnEveryMs ?? 5000,
    tally: options.metrics?.tally,
    scheduler: options.scheduler ?? asyncScheduler,
  } as const;
}
