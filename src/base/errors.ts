import { isInstance } from './isInstance';
import { aBoolean, checkOptions, isNumber, MAX_DELAY_MS, type Rule } from './options';

/** Why the library itself ended a stream, or failed a write or a call. Later versions may add codes. */
export type BatchingErrorCode = 'oversize' | 'overload' | 'timeout' | 'grace' | 'closed' | 'failed';

/** An error raised by the library itself; `code` says which limit was passed. */
export class BatchingError extends Error {
  override readonly name: string = 'BatchingError';

  constructor(
    readonly code: BatchingErrorCode,
    message: string,
  ) {
    super(message);
  }

  /** @internal */
  get rxjsBatching(): string {
    return 'BatchingError';
  }

  /** @internal */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isInstance(value, this.prototype);
  }
}

/** What a failed write knows about the retry that it asks for. */
export interface RetryableErrorOptions {
  /**
   * Wait this long instead of backing off, as a `Retry-After` header asks, but 5 minutes at most.
   * Since it comes from a server, NaN means the usual back-off.
   */
  readonly afterMs?: number | undefined;
  /** Retry only the attempt's items at these positions; the others count as processed. */
  readonly indexes?: readonly number[] | undefined;
  /**
   * The batch was not stored, and its size or one of its items is at fault. Its halves are written
   * at once, one after the other, and only an item that fails alone is rejected.
   */
  readonly split?: boolean | undefined;
  /**
   * The receiver is busy, not broken. The retry waits at least `retry.delayMs`, and is limited by
   * `retry.maxThrottledMs` instead of `retry.count`.
   */
  readonly throttled?: boolean | undefined;
  /** The error behind this one. */
  readonly cause?: unknown;
}

/**
 * Thrown by a write to ask for another attempt.
 *
 * @example
 * ```ts
 * import { RetryableError } from 'rxjs-batching';
 *
 * throw new RetryableError('two rows were throttled', { indexes: [3, 7], afterMs: 2000 });
 * ```
 */
export class RetryableError extends Error {
  override readonly name: string = 'RetryableError';
  /** The exact delay before the retry, if one was given. */
  readonly afterMs: number | undefined;
  /** The positions to retry, if only some. */
  readonly indexes: readonly number[] | undefined;
  /** Whether the batch is to be halved. */
  readonly split: boolean;
  /** Whether the receiver is busy. */
  readonly throttled: boolean;

  constructor(message?: string, options?: RetryableErrorOptions) {
    const { afterMs, indexes, split, throttled, cause } = checkOptions('RetryableError', options, {
      afterMs: { accepts: 'a number', test: (value) => isNumber(value) || value === null },
      indexes: positions,
      split: aBoolean,
      throttled: aBoolean,
      cause: { accepts: 'anything', test: () => true },
    });
    super(message, cause === undefined ? undefined : { cause });
    this.afterMs = toDelay(afterMs);
    this.indexes = indexes;
    this.split = split ?? false;
    this.throttled = throttled ?? false;
  }

  /** @internal */
  get rxjsBatching(): string {
    return 'RetryableError';
  }

  /** @internal */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isInstance(value, this.prototype);
  }
}

const positions: Rule = {
  accepts: 'an array of integers, 0 or more',
  test: (value) => Array.isArray(value) && value.every((at) => Number.isInteger(at) && at >= 0),
};

function toDelay(ms: unknown): number | undefined {
  if (!isNumber(ms) || Number.isNaN(ms)) return undefined;
  return Math.min(Math.max(0, ms), MAX_DELAY_MS);
}
