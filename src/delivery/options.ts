import type { Observable } from 'rxjs';
import {
  aDelay,
  aFunction,
  aLimitFrom,
  anObject,
  anObservable,
  check,
  oneOf,
  refusal,
  type Rules,
} from '../base/options';
import { batchSettings, type BatchOptions, type OperatorOptions } from '../batching/options';
import { aBudget, type MemoryBudget } from '../budget/MemoryBudget';
import { DEFAULT_POOL_BYTES } from '../budget/Pool';
import type { WriteContext } from './Context';
import { retryPolicy, type RetryOptions } from './retry';

/** How the delivery operators run their writes. */
export interface DeliveryOptions<T> extends OperatorOptions<T> {
  /** How many writes run at once. Finite wherever a budget applies. Default: 1. */
  readonly concurrency?: number | undefined;
  /** The most items admitted and not yet handed to a write. 0 admits only what starts at once. */
  readonly maxQueuedItems?: number | undefined;
  /** Bounds the bytes held, from an item's arrival until its write settles. */
  readonly budget?: MemoryBudget | undefined;
  /** Gives each key a lane: its own batches, written in order, one at a time. Lanes take turns. */
  readonly key?: ((item: T) => unknown) | undefined;
  /** The longest that an attempt runs. Nothing else frees a stuck write's slot. Default: none. */
  readonly timeoutMs?: number | undefined;
  readonly retry?: RetryOptions | undefined;
  /**
   * After the last attempt the items are dropped; then end at once with the write's `'error'`, or
   * just `'drop'` them and carry on. Default: `'error'`.
   */
  readonly whenFailed?: 'error' | 'drop' | undefined;
  /** No write starts while this is true. Its completion unpauses; its error is the source's. */
  readonly pauseWhen?: Observable<boolean> | undefined;
  /** How long to go on delivering after the source ends. Default: until all is delivered. */
  readonly graceMs?: number | undefined;
}

/** What becomes of a pushed item that finds no room. */
export interface WaitingOptions {
  /** How long it waits before it is dropped as `overload`. 0 drops at once. Default: 50. */
  readonly waitMs?: number | undefined;
  /** The most items that wait; more are dropped at once. Its default is that of `maxQueuedItems`. */
  readonly maxWaitingItems?: number | undefined;
}

export const deliveryRules = (): Rules<
  Omit<DeliveryOptions<never>, keyof OperatorOptions<never>>
> => ({
  concurrency: aLimitFrom(1),
  maxQueuedItems: aLimitFrom(0),
  budget: aBudget,
  key: aFunction,
  timeoutMs: aDelay,
  retry: anObject,
  whenFailed: oneOf('error', 'drop'),
  pauseWhen: anObservable,
  graceMs: aDelay,
});

export const waitingRules = (): Rules<WaitingOptions> => ({
  waitMs: aDelay,
  maxWaitingItems: aLimitFrom(0),
});

/** The user's function, which takes an item or an array. */
type Write = (input: never, context: WriteContext) => unknown;

type AnyOptions<T> = BatchOptions<T> &
  DeliveryOptions<T> &
  WaitingOptions & { readonly whenOverloaded?: 'drop' | 'error' };

export type DeliverySettings<T> = ReturnType<typeof deliverySettings<T>>;

/** Settings for an operator that writes one item a call. */
export function itemwise<T>(
  name: string,
  write: (item: T, context: WriteContext) => unknown,
  options: AnyOptions<T>,
): DeliverySettings<T> {
  return deliverySettings(name, write, { ...options, maxItems: 1 }, 1000, Infinity);
}

/** Settings for an operator that writes batches, on a private budget unless it is given one. */
export function batchwise<T>(
  name: string,
  write: (items: T[], context: WriteContext) => unknown,
  options: AnyOptions<T>,
): DeliverySettings<T> {
  const { maxBytes = 2 ** 20, maxItems = 10_000, maxAgeMs = 50, concurrency = 1 } = options;
  if (!options.budget && maxBytes === Infinity) {
    throw refusal(name, 'maxBytes', 'finite unless a budget is given', maxBytes);
  }
  const privateBytes = Math.max(DEFAULT_POOL_BYTES, 2 * maxBytes * (concurrency + 1));
  const limited = { ...options, maxBytes, maxItems, maxAgeMs };
  return deliverySettings(name, write, limited, 1_000_000, privateBytes);
}

function deliverySettings<T>(
  name: string,
  write: Write,
  options: AnyOptions<T>,
  defaultQueuedItems: number,
  privateBytes: number,
) {
  check(name, 'write', write, aFunction);
  const { budget, concurrency = 1, maxQueuedItems = defaultQueuedItems } = options;
  const batch = batchSettings(name, options, !!budget);
  if (batch.sizeOf && concurrency === Infinity) {
    throw refusal(name, 'concurrency', 'finite where a budget applies', concurrency);
  }
  return {
    batch,
    write,
    concurrency,
    maxQueuedItems,
    maxWaitingItems: options.maxWaitingItems ?? defaultQueuedItems,
    waitMs: options.waitMs ?? 50,
    whenOverloaded: options.whenOverloaded ?? 'drop',
    shares: budget?.shares,
    privateBytes,
    key: options.key,
    timeoutMs: options.timeoutMs ?? Infinity,
    retry: retryPolicy(name, options.retry),
    whenFailed: options.whenFailed ?? 'error',
    pauseWhen: options.pauseWhen,
    graceMs: options.graceMs ?? Infinity,
  } as const;
}
