import { RetryableError } from '../base/errors';
import { MAX_DELAY_MS } from '../base/options';
import type { RetryPolicy } from './retry';

/** What a batch's earlier waits have used up. */
export interface RetryHistory {
  /** How many waits there were. Each doubles the next. */
  readonly waits: number;
  /** How much of `retry.count` is used. */
  readonly retries: number;
  readonly throttledMs: number;
}

/** A receiver may name a day by mistake, and a batch is tried again after this. */
export const LONGEST_NAMED_WAIT_MS = 300_000;

export const NO_RETRIES: RetryHistory = { waits: 0, retries: 0, throttledMs: 0 };

/** A wait before a retry. */
export interface Backoff {
  readonly delayMs: number;
  /** Whether the receiver named it, so that nothing may cut it short. */
  readonly isNamed: boolean;
  readonly isThrottled: boolean;
  /** The history that led to it. */
  readonly before: RetryHistory;
}

const isThrottle = (error: unknown) => error instanceof RetryableError && error.throttled;

/** The history of a batch that had some items accepted, and the rest fail with `error`. */
export function afterProgress(history: RetryHistory, error: unknown): RetryHistory {
  return { ...history, throttledMs: 0, waits: isThrottle(error) ? 0 : history.waits };
}

/** The history once a wait is over: in full, or cut short after `wokenAfterMs`. */
export function afterBackoff(backoff: Backoff, wokenAfterMs?: number): RetryHistory {
  const { waits, retries, throttledMs } = backoff.before;
  if (!backoff.isThrottled) {
    return {
      waits: waits + 1,
      retries: wokenAfterMs === undefined ? retries + 1 : retries,
      throttledMs,
    };
  }
  // Waits of no length must add up too, or `maxThrottledMs` would never end them.
  const waitedMs = Math.max(1, Math.min(wokenAfterMs ?? Infinity, backoff.delayMs));
  return { waits: waits + 1, retries, throttledMs: throttledMs + waitedMs };
}

/** The wait after a write that failed with `error`; undefined if no retry is left. */
export function planBackoff(
  policy: RetryPolicy,
  before: RetryHistory,
  error: unknown,
  random: number,
): Backoff | undefined {
  const namedMs = error instanceof RetryableError ? error.afterMs : undefined;
  const isThrottled = isThrottle(error);
  const isNamed = namedMs !== undefined;
  const askedMs = isNamed
    ? Math.min(namedMs, LONGEST_NAMED_WAIT_MS)
    : exponentialMs(policy, before.waits, random);
  const delayMs = Math.min(Math.max(askedMs, isThrottled ? policy.delayMs : 0), MAX_DELAY_MS);
  const leftMs = policy.maxThrottledMs - before.throttledMs;
  const isAllowed = isThrottled
    ? policy.count > 0 && (policy.isPatient ? leftMs > 0 : leftMs >= delayMs)
    : before.retries < policy.count;
  return isAllowed ? { delayMs, isNamed, isThrottled, before } : undefined;
}

/** What a back-off shows of a receiver that is worth a warning, if anything. */
export function stallIn({ before, isNamed, delayMs }: Backoff): string | undefined {
  if (isNamed && delayMs > 10_000) return `was told to wait ${delayMs} ms`;
  return before.waits >= 4 ? `has failed ${before.waits + 1} times in a row` : undefined;
}

function exponentialMs(policy: RetryPolicy, waits: number, random: number): number {
  const spread = 1 + policy.jitter * (2 * random - 1);
  // After a thousand waits the power is Infinity, and 0 times that is NaN.
  const delayMs = policy.delayMs * 2 ** waits * spread || 0;
  return Math.min(delayMs, policy.maxDelayMs);
}
