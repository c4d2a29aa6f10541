import type { Observable } from 'rxjs';
import {
  aDelay,
  aFunction,
  aLimitFrom,
  anObject,
  anObservable,
  oneOf,
  type Rules,
} from '../base/options';
import type { OperatorOptions } from '../batching/options';
import { aBudget, type MemoryBudget } from '../budget/MemoryBudget';
import { someLimiters, type Limiter } from './Limiter';
import type { RetryOptions } from './retry';

/** How the delivery operators run their writes. */
export interface DeliveryOptions<T> extends OperatorOptions<T> {
  /**
   * How many writes run at once. `Infinity` is only for a `waitThenDrop` that counts no bytes.
   * Default: 1, or the `max` of an `AdaptiveLimiter`.
   */
  readonly concurrency?: number | undefined;
  /**
   * The most items admitted and not yet handed to a write. 0 admits only what starts at once.
   * Default: 1,000,000; 1,000 in `waitThenDrop`.
   */
  readonly maxQueuedItems?: number | undefined;
  /**
   * Bounds the bytes held, from an item's arrival until its write settles. Streams can share one.
   * Default: a private one of 32 MiB or more; none in `waitThenDrop`.
   */
  readonly budget?: MemoryBudget | undefined;
  /** Gives each key a lane: its own batches, written in order, one at a time. Lanes take turns. */
  readonly key?: ((item: T) => unknown) | undefined;
  /** The longest that an attempt runs. Nothing else frees a stuck write's slot. Default: none. */
  readonly timeoutMs?: number | undefined;
  /** When and how soon a failed write is tried again. */
  readonly retry?: RetryOptions | undefined;
  /**
   * After the last attempt the items are dropped; then end at once with the write's `'error'`, or
   * just `'drop'` them and carry on. Default: `'error'`.
   */
  readonly whenFailed?: 'error' | 'drop' | undefined;
  /** No write starts while this is true. Its completion unpauses; its error is the source's. */
  readonly pauseWhen?: Observable<boolean> | undefined;
  /** A `RateLimiter` or an `AdaptiveLimiter`, or several that must all allow an attempt to start. */
  readonly limiter?: Limiter | readonly Limiter[] | undefined;
  /** How long to go on delivering after the source ends. Default: until all is delivered. */
  readonly graceMs?: number | undefined;
}

/** What becomes of a pushed item that finds no room. */
export interface WaitingOptions {
  /** How long it waits before it is dropped as `overload`. 0 drops at once. Default: 50. */
  readonly waitMs?: number | undefined;
  /**
   * The most items that wait; more are dropped at once.
   * Default: 1,000,000; 1,000 in `waitThenDrop`.
   */
  readonly maxWaitingItems?: number | undefined;
}

/** Merges items that say the same thing twice. Unsent items are those that no write has had. */
export interface CollapseOptions<T> {
  /**
   * An item's id, compared as a `Map` key; `undefined` is none. A newcomer with the id of an unsent
   * item of its lane is merged into that one, and an id is never in two writes at once.
   */
  readonly collapseBy?: ((item: T) => unknown) | undefined;
  /** Merges the two. It needs `collapseBy`. Default: the newer. */
  readonly combine?: ((older: T, newer: T) => T) | undefined;
}

/** Chooses what is kept under overload. */
export interface PriorityOptions<T> {
  /**
   * A number, higher to be kept. An item that finds no room takes that of its lane's unsent items of
   * lower priority, which are dropped as `overload`, lowest and then oldest first.
   */
  readonly priorityOf?: ((item: T) => number) | undefined;
}

/** The order of results, where several writes run at once. */
export interface OrderOptions {
  /**
   * Emits results in the order of their batches. A batch that finishes early keeps its slot, and is
   * not done, until its turn. It cannot be given with `key`. Default: as they come.
   */
  readonly ordered?: boolean | undefined;
}

export const collapseRules = (): Rules<CollapseOptions<never>> => ({
  collapseBy: aFunction,
  combine: aFunction,
});

export const priorityRules = (): Rules<PriorityOptions<never>> => ({ priorityOf: aFunction });

export const deliveryRules = (): Rules<
  Omit<DeliveryOptions<never>, keyof OperatorOptions<never>>
> => ({
  // `Infinity` passes here, to be refused with its reason once the budget is known.
  concurrency: { ...aLimitFrom(1), accepts: 'an integer, 1 or more' },
  maxQueuedItems: aLimitFrom(0),
  budget: aBudget,
  key: aFunction,
  timeoutMs: aDelay,
  retry: anObject,
  whenFailed: oneOf('error', 'drop'),
  pauseWhen: anObservable,
  limiter: someLimiters,
  graceMs: aDelay,
});

export const waitingRules = (): Rules<WaitingOptions> => ({
  waitMs: aDelay,
  maxWaitingItems: aLimitFrom(0),
});
