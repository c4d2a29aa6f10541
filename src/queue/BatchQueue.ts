import type { Observable, ObservableInput } from 'rxjs';
import type { Awaitable } from '../base/Awaitable';
import type { Uninferred } from '../base/options';
import type { Finished } from '../base/Run';
import type { BatchContext } from '../delivery/Context';
import { Calls } from './Calls';
import { queueSettings, type BatchQueueOptions } from './options';
import type { FlushResult } from './Rounds';

/**
 * Gathers calls into batches, calls `write` for each, and answers every call by itself. It is
 * `batchMap` for callers that each want to know what became of their item.
 *
 * ```text
 * submit    -ab------c--------     a write takes 4
 * writes    -x-------y--------     x = [a, b]  y = [c]
 * answers   -----(ab)----c----
 * ```
 *
 * - **Emits** to each caller, once, when its item is processed.
 * - **Holds** open, queued and waiting items, and batches being written or retried.
 * - **Drops** what `batchMap` does, and errors the callers that it concerns. No failure of a write,
 *   or of a function that is given an item, ends the queue.
 * - **Completes** with `close()`, when all that it holds is written or `graceMs` is over.
 * - **On unsubscribe** it withdraws that caller's item, unless a write has had it.
 *
 * @example
 * ```ts
 * import type { Observable } from 'rxjs';
 * import { BatchQueue } from 'rxjs-batching';
 *
 * type User = { id: string; name: string };
 * declare function fetchUsers(ids: string[]): Observable<User[]>;
 *
 * const users = new BatchQueue(fetchUsers, {
 *   collapseBy: (id) => id,
 *   resultOf: (found, id) => found.find((user) => user.id === id),
 * });
 * users.submit('7').subscribe((user) => console.log(user?.name));
 * const nameOf = async (id: string) => (await users.submit(id))?.name;
 * ```
 *
 * @typeParam T An item.
 * @typeParam Response What the write gives.
 * @typeParam Result What a caller gets.
 */
export class BatchQueue<T, Response = unknown, Result = Finished<Response>> {
  /** How many items are held, now and at each change. It never completes. */
  readonly heldItems$: Observable<number>;
  readonly #calls: Calls<T, Result>;

  /** @param write As for `batchMap`. */
  constructor(
    write: (items: T[], context: BatchContext) => ObservableInput<Response>,
    options?: BatchQueueOptions<Uninferred<T>, Finished<Uninferred<Response>>, Result>,
  ) {
    const { settings, resultOf } = queueSettings<T, Finished<Response>, Result>(write, options);
    this.#calls = new Calls<T, Result>(settings, resultOf);
    this.heldItems$ = this.#calls.heldItems.values$;
  }

  /**
   * Submits the item when it is first awaited, and for each subscription. When it is processed, this emits
   * its result and completes; if the write gave no value, the result is `undefined`. When it is
   * dropped, this errors: with the write's or the rejection's error, or else a `BatchingError`.
   */
  submit(item: T): Awaitable<Result> {
    return this.#calls.submit(item);
  }

  /**
   * Sends the open batches now, and ends back-offs as `retry.wakeOn` does. The result tells how the
   * calls that are outstanding at this moment were answered, as soon as they all are. It covers
   * every `submit` that was awaited before it.
   */
  flush(): Awaitable<FlushResult> {
    return this.#calls.flush();
  }

  /**
   * As `flush`, within `graceMs`. From now on `submit` errors with the code `closed`, and at the end
   * the queue leaves its budget.
   */
  close(): Awaitable<FlushResult> {
    return this.#calls.close();
  }
}
