import type { ObservableInput } from 'rxjs';
import type { Uninferred } from '../base/options';
import type { BatchContext } from '../delivery/Context';
import { pulling, type BatchMapFromOptions } from '../intake/pulling';
import { Sink } from '../intake/Sink';

/**
 * {@link batchMapFrom} as a web `WritableStream`, for a producer that can wait and is no iterable:
 * a loop, `pipeTo`, Node's `pipeline` or `Writable.fromWeb`.
 *
 * - **Writing** to it waits for room. An item is delivered later, so only closing tells that all are.
 * - **Closing** it waits for the last write, and for the checkpoint.
 * - **Errors** when `batchMapFrom` would.
 * - **Aborting** it aborts running writes, and drops all that it holds.
 *
 * @example
 * ```ts
 * import { batchWritable } from 'rxjs-batching';
 *
 * async function fill(insert: (ids: number[]) => Promise<void>) {
 *   const writer = batchWritable(insert, { maxItems: 500 }).getWriter();
 *   for (let id = 0; id < 100_000; id++) await writer.write(id);
 *   await writer.close();
 * }
 * ```
 */
export function batchWritable<T, Position = unknown>(
  write: (items: T[], context: BatchContext) => ObservableInput<unknown>,
  options?: BatchMapFromOptions<Uninferred<T>, Position>,
): WritableStream<T> {
  return new WritableStream(new Sink(pulling<T, Position>('batchWritable', write, options)));
}
