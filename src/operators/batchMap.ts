import type { ObservableInput, OperatorFunction } from 'rxjs';
import { aBoolean, check, checkOptions, oneOf, type Uninferred } from '../base/options';
import type { ResultOf } from '../base/Run';
import { pushInto } from '../batching/Inlet';
import { batchRules, type BatchOptions } from '../batching/options';
import type { BatchContext } from '../delivery/Context';
import {
  collapseRules,
  deliveryRules,
  priorityRules,
  type CollapseOptions,
  type OrderOptions,
  type PriorityOptions,
  waitingRules,
  type DeliveryOptions,
  type WaitingOptions,
} from '../delivery/options';
import { batchwise } from '../delivery/settings';
import { Pusher } from '../intake/Pusher';

/**
 * The defaults are `maxBytes` 1 MiB, `maxItems` 10,000 and `maxAgeMs` 50; `maxQueuedItems` and
 * `maxWaitingItems` 1,000,000; and a private budget of 32 MiB or more.
 */
export interface BatchMapOptions<T>
  extends
    BatchOptions<T>,
    DeliveryOptions<T>,
    WaitingOptions,
    CollapseOptions<T>,
    PriorityOptions<T>,
    OrderOptions {
  /**
   * When an item finds no room in time: `'drop'` it and carry on, or drop it and end with an
   * `'error'`. With `'dropOldest'` it takes the room of its lane's oldest unsent items instead.
   * With `'error'`, a delivery operator whose results flow into this one waits for room instead.
   * There is no default, since a pushed source cannot be slowed and something must give.
   */
  readonly whenOverloaded: 'drop' | 'dropOldest' | 'error';
}

/**
 * Collects items into batches and calls `write` for each, in bounded memory: an item counts
 * against the budget from its arrival until its write settles.
 *
 * ```text
 * source    -ab--c-d-e-----|     maxAgeMs 2; a write takes 8
 * writes    ---x-------y-------  x = [a, b]  y = [c, d, e], which fills while x is written
 * ```
 *
 * - **Emits** what the writes emit. They start in order, `concurrency` at a time.
 * - **Holds** open, queued and waiting items, and batches being written or retried.
 * - **Drops** a new item that finds no room within `waitMs`, or the unsent ones that give way to
 *   it; an oversize item if `whenOversize` says so; an item that the write rejects; and a batch
 *   whose last attempt fails.
 * - **Completes** after the source, when all that it holds is written or `graceMs` is over.
 * - **Errors** at once if a write fails for good or a callback throws; with the source, or by
 *   `whenOverloaded` or `whenOversize`, after writing what it holds.
 * - **On unsubscribe** it aborts running writes, and drops all that it holds.
 *
 * @example
 * ```ts
 * import { Subject } from 'rxjs';
 * import { batchMap } from 'rxjs-batching';
 * import { httpWrite } from 'rxjs-batching/http';
 *
 * const post = httpWrite((lines: string[], { signal }) =>
 *   fetch('/logs', { method: 'POST', body: lines.join('\n'), signal }),
 * );
 *
 * const lines$ = new Subject<string>();
 * lines$
 *   .pipe(batchMap(post, { maxBytes: 500_000, itemOverheadBytes: 1, whenOverloaded: 'drop' }))
 *   .subscribe();
 * ```
 *
 * @see {@link batchMapFrom}, which loses nothing to overload
 */
export function batchMap<T, O extends ObservableInput<unknown>>(
  write: (items: T[], context: BatchContext) => O,
  options: BatchMapOptions<Uninferred<T>>,
): OperatorFunction<T, ResultOf<O>> {
  const name = 'batchMap';
  const whenOverloaded = oneOf('drop', 'dropOldest', 'error');
  const rules = {
    whenOverloaded,
    ordered: aBoolean,
    ...batchRules(),
    ...deliveryRules(),
    ...waitingRules(),
    ...collapseRules(),
    ...priorityRules(),
  };
  const checked = checkOptions(name, options, rules);
  check(name, 'whenOverloaded', checked.whenOverloaded, whenOverloaded);
  const settings = batchwise<T>(name, write, checked, 'pushed');
  return pushInto((subscriber) => new Pusher(subscriber, settings));
}
