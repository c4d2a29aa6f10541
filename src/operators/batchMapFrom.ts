import type { Observable, ObservableInput } from 'rxjs';
import { check, type Uninferred } from '../base/options';
import type { ResultOf } from '../base/Run';
import type { BatchContext } from '../delivery/Context';
import { pulling, type BatchMapFromOptions } from '../intake/pulling';
import { aPullSource, type PullSource } from '../intake/Reader';

/**
 * Pulls items from a source, collects them into batches and calls `write` for each. It reads only
 * while there is room, so a slow writer slows the source and nothing is lost to overload.
 *
 * ```text
 * reads     (abcd)--(ef)----|          maxItems 2; a write takes 8
 * writes    x-------y-------z-------|  x = [a, b]  y = [c, d]  z = [e, f]
 * ```
 *
 * - **Emits** what the writes emit. They start in order, `concurrency` at a time.
 * - **Holds** at most `concurrency + 1` batches and one item; with `key`, what the budget allows.
 * - **Drops** an oversize item if `whenOversize` says so, an item that the write rejects, and a
 *   batch whose last attempt fails.
 * - **Completes** after the source or `stopOn`, when all that it holds is written and its
 *   checkpoint saved, or `graceMs` is over.
 * - **Errors** at once if a write fails for good or a callback throws; with the source, after
 *   writing what it holds. So it does for a rejected item, unless `onDrop` or `whenFailed: 'drop'`
 *   says where that goes.
 * - **On unsubscribe** it aborts running writes, and drops all that it holds. On every ending it
 *   releases the source at once; what a pending read still yields is dropped as `cancelled`.
 *
 * @param source An iterable, an async iterable such as a Node stream, or a web `ReadableStream`;
 * or a function that makes one for each subscription, and whose signal aborts when pulling ends.
 * A generator or a stream can be read only once, so to `retry` or `repeat`, give a function.
 *
 * @example
 * ```ts
 * import { lastValueFrom } from 'rxjs';
 * import { batchMapFrom } from 'rxjs-batching';
 *
 * const copy = (rows: AsyncIterable<object>, insert: (rows: object[]) => Promise<void>) =>
 *   lastValueFrom(batchMapFrom(rows, insert, { concurrency: 4 }), { defaultValue: undefined });
 * ```
 *
 * @see {@link batchMap}, for an Observable source
 */
export function batchMapFrom<T, O extends ObservableInput<unknown>, Position = unknown>(
  source: PullSource<T>,
  write: (items: Uninferred<T>[], context: BatchContext) => O,
  options?: BatchMapFromOptions<Uninferred<T>, Position>,
): Observable<ResultOf<O>> {
  check('batchMapFrom', 'source', source, aPullSource);
  return pulling<T, Position>('batchMapFrom', write, options)(source) as Observable<ResultOf<O>>;
}
