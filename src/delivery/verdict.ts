import { RetryableError } from '../base/errors';
import { afterProgress, planBackoff, type Backoff, type RetryHistory } from './backoff';
import type { RetryPolicy } from './retry';

/** How an attempt went wrong, which is also how its items are dropped if it was the last. */
export interface WriteFailure {
  readonly outcome: 'failed' | 'unconfirmed';
  readonly error: unknown;
  readonly isFatal?: boolean;
}

/** The errors that a write gave to `reject`, by index. */
export type Rejections = ReadonlyMap<number, unknown>;

/** All that a verdict depends on. */
export interface Evidence {
  /** The operator's name. */
  readonly name: string;
  readonly policy: RetryPolicy;
  readonly history: RetryHistory;
  readonly itemCount: number;
  readonly rejections: Rejections | undefined;
  /** Undefined if the write succeeded. */
  readonly failure: WriteFailure | undefined;
  /** Whether the error comes from an inner operator, and so says nothing about these items. */
  readonly isAnothers: boolean;
  /** How many items splitting has rejected since one was accepted. */
  readonly rejectedInARow: number;
  /** From 0 up to 1, for jitter. */
  readonly random: number;
}

/** What becomes of the items that were not stored. A retry still needs the word of `shouldRetry`. */
export type Sequel =
  | { readonly step: 'fail' | 'split' | 'reject'; readonly failure: WriteFailure }
  | { readonly step: 'retry'; readonly failure: WriteFailure; readonly backoff: Backoff };

/** An attempt's items by index, but for the rejected ones. */
export interface Verdict {
  readonly stored: readonly number[];
  readonly unstored: readonly number[];
  /** Undefined if `unstored` is empty. */
  readonly sequel?: Sequel;
}

/** The indexes of an attempt's items that were not rejected. */
export function unrejected(itemCount: number, rejections: Rejections | undefined): number[] {
  return [...new Array<never>(itemCount).keys()].filter((index) => !rejections?.has(index));
}

/** What follows from the way that an attempt ended. */
export function verdict(evidence: Evidence): Verdict {
  const { name, policy, failure, itemCount } = evidence;
  const all = unrejected(itemCount, evidence.rejections);
  if (!failure) return { stored: all, unstored: [] };

  const { error } = failure;
  const request = error instanceof RetryableError && !evidence.isAnothers ? error : undefined;
  const stray = request?.indexes?.find((index) => index >= itemCount);
  if (stray !== undefined) {
    const message = `${name}: RetryableError has index ${stray} for a write of ${itemCount} items`;
    const mistake = new RangeError(message, { cause: error });
    return verdict({ ...evidence, failure: { outcome: 'failed', error: mistake } });
  }

  const named = new Set(request?.indexes ?? all);
  const stored = all.filter((index) => !named.has(index));
  const unstored = all.filter((index) => named.has(index));
  if (unstored.length === 0) return { stored, unstored };
  if (request?.split) return { stored, unstored, sequel: afterSplit(evidence, request.cause) };

  const history = stored.length > 0 ? afterProgress(evidence.history, error) : evidence.history;
  const backoff = planBackoff(policy, history, error, evidence.random);
  const sequel: Sequel = backoff ? { step: 'retry', failure, backoff } : { step: 'fail', failure };
  return { stored, unstored, sequel };
}

/** What follows from a failure that blames the items. One that is rejected has `cause`, if given. */
export function afterSplit(evidence: Evidence, cause?: unknown): Sequel {
  const error = evidence.failure?.error;
  const failure: WriteFailure = { outcome: 'failed', error };
  if (evidence.itemCount > 1) return { step: 'split', failure };
  // A receiver that refuses everything is broken, not choosy.
  if (evidence.rejectedInARow >= evidence.policy.maxRejectedInARow)
    return { step: 'fail', failure };
  return { step: 'reject', failure: { outcome: 'failed', error: cause ?? error } };
}
