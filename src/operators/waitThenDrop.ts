import type { ObservableInput, OperatorFunction } from 'rxjs';
import { aLimitFrom, checkOptions, oneOf, type Uninferred } from '../base/options';
import type { ResultOf } from '../base/Run';
import { pushInto } from '../batching/Inlet';
import { operatorRules } from '../batching/options';
import type { WriteContext } from '../delivery/Context';
import {
  collapseRules,
  deliveryRules,
  priorityRules,
  type CollapseOptions,
  type PriorityOptions,
  waitingRules,
  type DeliveryOptions,
  type WaitingOptions,
} from '../delivery/options';
import { itemwise } from '../delivery/settings';
import { Pusher } from '../intake/Pusher';

/** `maxQueuedItems` and `maxWaitingItems` default to 1,000, and there is no default budget. */
export interface WaitThenDropOptions<T>
  extends DeliveryOptions<T>, WaitingOptions, CollapseOptions<T>, PriorityOptions<T> {
  /** As for `batchMap`. Default: `'drop'`. */
  readonly whenOverloaded?: 'drop' | 'dropOldest' | 'error' | undefined;
}

/**
 * Calls `write` for each item, like `concatMap` with a bounded queue. An item that finds the queue
 * full waits for up to `waitMs` (default 50), and is then dropped and reported.
 *
 * ```text
 * source    -abc---------|     a write takes 4; maxQueuedItems 1, waitMs 1
 * result    -----a---b---|     b is queued; c waits and is dropped at 4
 * ```
 *
 * - **Emits** what the writes emit. They start in order, `concurrency` at a time.
 * - **Holds** the queue, the waiting room and the items being written or retried.
 * - **Drops** the new item when its wait is over or the waiting room is full, or the unsent ones of
 *   lower priority that give way to it; and an item whose last attempt fails.
 * - **Completes** after the source, when all that it holds is written or `graceMs` is over.
 * - **Errors** at once if a write fails for good or a callback throws; with the source, or by
 *   `whenOverloaded`, after writing what it holds.
 * - **On unsubscribe** it aborts running writes, and drops all that it holds.
 *
 * @example
 * ```ts
 * import { Subject } from 'rxjs';
 * import { waitThenDrop, type WriteContext } from 'rxjs-batching';
 *
 * async function post(body: string, { signal }: WriteContext) {
 *   const response = await fetch('/log', { method: 'POST', body, signal });
 *   if (!response.ok) throw new Error(`HTTP ${response.status}`);
 * }
 *
 * const lines$ = new Subject<string>();
 * lines$.pipe(waitThenDrop(post, { maxQueuedItems: 100 })).subscribe();
 * ```
 *
 * @see {@link batchMap}, which does the same for batches
 */
export function waitThenDrop<T, O extends ObservableInput<unknown>>(
  write: (item: T, context: WriteContext) => O,
  options?: WaitThenDropOptions<Uninferred<T>>,
): OperatorFunction<T, ResultOf<O>> {
  const name = 'waitThenDrop';
  const rules = {
    whenOverloaded: oneOf('drop', 'dropOldest', 'error'),
    ...deliveryRules(),
    concurrency: {
      ...aLimitFrom(1),
      accepts: 'an integer, 1 or more, or Infinity where no bytes are counted',
    },
    ...waitingRules(),
    ...operatorRules(),
    ...collapseRules(),
    ...priorityRules(),
  };
  const settings = itemwise<T>(name, write, checkOptions(name, options, rules));
  return pushInto((subscriber) => new Pusher(subscriber, settings));
}
