import type { ObservableInput } from 'rxjs';
import { BatchingError, RetryableError } from '../base/errors';
import {
  aDelay,
  aFunction,
  aLimitFrom,
  anObservableInput,
  aSize,
  checkOptions,
  isNumber,
  type Rules,
} from '../base/options';

/** A back-off that is beginning, as given to `retry.onRetry`. */
export interface RetryInfo {
  /** What the write failed with. */
  readonly error: unknown;
  /** The attempt that failed; 1 for the first. */
  readonly attempt: number;
  /** The wait before the next. */
  readonly delayMs: number;
  /** How many items that one will have. */
  readonly itemCount: number;
}

/** When, and how soon, a failed write is tried again. */
export interface RetryOptions {
  /**
   * How many retries may follow the first attempt, with those of an operator inside the write.
   * Default: 20, about six minutes; 8, about 25 s, with `whenFailed: 'drop'` and in `BatchQueue`.
   */
  readonly count?: number | undefined;
  /** The wait before the first retry. It doubles for each one after. Default: 100. */
  readonly delayMs?: number | undefined;
  /** The longest wait, unless a `RetryableError` names its own. Default: 30,000. */
  readonly maxDelayMs?: number | undefined;
  /** The part, 0 to 1, by which a wait is randomly longer or shorter. Default: 0.2. */
  readonly jitter?: number | undefined;
  /** Whether an error is worth a retry. Default: if it is a `RetryableError` or a timeout. */
  readonly shouldRetry?: ((error: unknown) => boolean) | undefined;
  /**
   * Whether an error blames the batch's size or one of its items, so that it is halved as for a
   * `RetryableError` with `split`. It is asked before `shouldRetry`.
   */
  readonly shouldSplit?: ((error: unknown) => boolean) | undefined;
  /**
   * How long a batch waits on `throttled` errors, with no item accepted, before the next one fails
   * it. Default: 300,000; 30,000 in `BatchQueue`, which begins no wait that would pass it.
   */
  readonly maxThrottledMs?: number | undefined;
  /**
   * How many items splitting may reject with none accepted in between. The next is a failed write,
   * since a receiver that refuses everything is broken. Default: 100; none in `BatchQueue`.
   */
  readonly maxRejectedInARow?: number | undefined;
  /**
   * Each value ends every back-off at once, except a wait that the receiver named with `afterMs`.
   * An attempt so brought forward uses none of `count`. An error counts as the source's.
   */
  readonly wakeOn?: ObservableInput<unknown> | undefined;
  /** Hears of each back-off as it begins. */
  readonly onRetry?: ((retry: RetryInfo) => void) | undefined;
}

export type RetryPolicy = ReturnType<typeof retryPolicy>;

/** Where giving up ends nothing, other items wait behind the batch, so it comes sooner. */
export function retryPolicy(
  caller: string,
  options: RetryOptions | undefined,
  failuresGoTo: 'error' | 'drop' | 'callers',
) {
  const rules: Rules<RetryOptions> = {
    count: aLimitFrom(0),
    delayMs: aDelay,
    maxDelayMs: aDelay,
    jitter: { accepts: '0 to 1', test: (value) => isNumber(value) && value >= 0 && value <= 1 },
    shouldRetry: aFunction,
    shouldSplit: aFunction,
    maxThrottledMs: aSize,
    maxRejectedInARow: aLimitFrom(0),
    wakeOn: anObservableInput,
    onRetry: aFunction,
  };
  const given = checkOptions(caller, options, rules, 'retry.');
  const hasCallers = failuresGoTo === 'callers';
  return {
    ...given,
    count: given.count ?? (failuresGoTo === 'error' ? 20 : 8),
    delayMs: given.delayMs ?? 100,
    maxDelayMs: given.maxDelayMs ?? 30_000,
    jitter: given.jitter ?? 0.2,
    shouldRetry: given.shouldRetry ?? isTransient,
    maxThrottledMs: given.maxThrottledMs ?? (hasCallers ? 30_000 : 300_000),
    maxRejectedInARow: given.maxRejectedInARow ?? (hasCallers ? Infinity : 100),
    /** Whether a throttled batch waits out `maxThrottledMs`, or fails as soon as it would pass it. */
    isPatient: !hasCallers,
  };
}

function isTransient(error: unknown): boolean {
  return (
    error instanceof RetryableError || (error instanceof BatchingError && error.code === 'timeout')
  );
}
