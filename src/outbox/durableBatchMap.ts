import type { ObservableInput, OperatorFunction } from 'rxjs';
import type { Uninferred } from '../base/options';
import type { ResultOf } from '../base/Run';
import { pushInto } from '../batching/Inlet';
import { outboxSettings, type DurableBatchMapOptions, type DurableContext } from './options';
import { Outbox } from './Outbox';

/**
 * `batchMap` with its backlog in a store. Items are committed in groups, then batched and written,
 * and deleted once they are done. From `onStored` on, delivery is at least once, across restarts.
 *
 * ```text
 * source    -a-b------c----|     commitMs 4; maxAgeMs 2
 * stored    -----x--------y|     x = [a, b]  y = [c]
 * writes    -------x-------y|
 * ```
 *
 * - **Emits** what the writes emit. They get deserialized copies, those of earlier runs first.
 * - **Holds** up to `maxStoredBytes` in the store; in memory, the groups being committed and the
 *   next batches to be written.
 * - **Retries** without end, and sets items aside in the store when a failure blames them.
 * - **Drops** an item that cannot be serialized or finds no room. A stored item is given up only by
 *   `'dropOldest'`, by a `whenFailed` that says so, or by damage.
 * - **Completes** after the source, when nothing is left to send or `graceMs` is over, and the store
 *   is closed.
 * - **Errors** if a callback throws or the store has another owner; with the source, or by
 *   `whenOverloaded` or `whenOversize`, after delivering for up to `graceMs`.
 * - **On unsubscribe** it aborts running writes. On every ending the open group gets a last commit,
 *   and what is stored is kept.
 *
 * @example
 * ```ts
 * import { Subject } from 'rxjs';
 * import { fileStore } from 'rxjs-batching/node';
 * import { durableBatchMap } from 'rxjs-batching/outbox';
 *
 * declare function insert(events: object[]): Promise<void>;
 *
 * const events$ = new Subject<object>();
 * const store = fileStore('./outbox');
 * events$.pipe(durableBatchMap(insert, { store, whenOverloaded: 'dropOldest' })).subscribe();
 * ```
 *
 * @see {@link DurableQueue}, which can show, retry and discard what is stored
 */
export function durableBatchMap<T, O extends ObservableInput<unknown>>(
  write: (items: T[], context: DurableContext) => O,
  options: DurableBatchMapOptions<Uninferred<T>>,
): OperatorFunction<T, ResultOf<O>> {
  const settings = outboxSettings<T>('durableBatchMap', write, options);
  return pushInto((subscriber) => new Outbox(subscriber, settings));
}
