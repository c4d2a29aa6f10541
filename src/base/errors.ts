import { aDelay, checkOptions, MAX_DELAY_MS, type Rule } from './options';

/** Why the library itself ended a stream or failed a write. Later versions may add codes. */
export type BatchingErrorCode = 'oversize' | 'overload' | 'timeout' | 'grace';

const KIND = /* @__PURE__ */ Symbol.for('rxjs-batching.error');

/**
 * Makes `instanceof` hold between the ESM and the CJS copy of a class, which one app can load
 * side by side. Subclasses keep the ordinary test.
 */
function isInstance(asked: object, base: object, kind: string, value: unknown): boolean {
  return asked === base
    ? (value as { [KIND]?: string } | null | undefined)?.[KIND] === kind
    : Function.prototype[Symbol.hasInstance].call(asked, value);
}

/** An error raised by the library itself; `code` says which limit was passed. */
export class BatchingError extends Error {
  override readonly name: string = 'BatchingError';

  constructor(
    readonly code: BatchingErrorCode,
    message: string,
  ) {
    super(message);
    Object.defineProperty(this, KIND, { value: 'batching' });
  }

  /** @internal */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isInstance(this, BatchingError, 'batching', value);
  }
}

/** What a failed write knows about the retry that it asks for. */
export interface RetryableErrorOptions {
  /** Wait exactly this long instead of backing off, as a `Retry-After` header asks. */
  readonly afterMs?: number | undefined;
  /** Retry only the attempt's items at these positions; the others count as processed. */
  readonly indexes?: readonly number[] | undefined;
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

  constructor(message?: string, options?: RetryableErrorOptions) {
    const { afterMs, indexes, cause } = checkOptions('RetryableError', options, {
      afterMs: [`0 to ${MAX_DELAY_MS} ms`, (value) => value !== Infinity && aDelay[1](value)],
      indexes: positions,
      cause: ['anything', () => true],
    });
    super(message, cause === undefined ? undefined : { cause });
    this.afterMs = afterMs;
    this.indexes = indexes;
    Object.defineProperty(this, KIND, { value: 'retryable' });
  }

  /** @internal */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isInstance(this, RetryableError, 'retryable', value);
  }
}

const positions: Rule = [
  'an array of integers, 0 or more',
  (value) => Array.isArray(value) && value.every((at) => Number.isInteger(at) && at >= 0),
];
