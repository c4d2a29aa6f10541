import type { OperatorFunction } from 'rxjs';
import { check, checkOptions, type Uninferred } from '../base/options';
import { Buffer } from '../batching/Buffer';
import { pushInto } from '../batching/Inlet';
import { batchRules, batchSettings, type BatchOptions } from '../batching/options';

/** The batch options but `maxBytes`, which is the argument. */
export type BufferByBytesOptions<T> = Omit<BatchOptions<T>, 'maxBytes'>;

/**
 * Collects items into arrays of at most `maxBytes`. By default there is no item or age limit.
 *
 * ```text
 * source              --a--b--c--d--e--|     4 bytes each
 * bufferByBytes(10)   --------x-----y--(z|)  x = [a, b]  y = [c, d]  z = [e]
 * ```
 *
 * - **Emits** a batch when it is full, or when the next item would not fit. Never an empty one.
 * - **Holds** one open batch. It bounds nothing after that; for that, see {@link batchMap}.
 * - **Drops** an oversize item if `whenOversize` says so, and one that `sizeOf` fails on.
 * - **Completes** with the source, after emitting the open batch.
 * - **Errors** with the source, `flushOn` or a callback, after emitting the open batch.
 * - **On unsubscribe** it drops the open batch as `cancelled`.
 *
 * @example
 * ```ts
 * import { of } from 'rxjs';
 * import { bufferByBytes, jsonBytes } from 'rxjs-batching';
 *
 * // Arrays whose JSON takes at most 64 KiB.
 * of({ id: 1 }, { id: 2 })
 *   .pipe(bufferByBytes(65_536, { sizeOf: jsonBytes, itemOverheadBytes: 1, batchOverheadBytes: 1 }))
 *   .subscribe((rows) => console.log(JSON.stringify(rows)));
 * ```
 *
 * @see {@link bufferTimeOrSize}, {@link budgetedBuffer}
 */
export function bufferByBytes<T>(
  maxBytes: number,
  options?: BufferByBytesOptions<Uninferred<T>>,
): OperatorFunction<T, T[]> {
  const name = 'bufferByBytes';
  const { maxBytes: aLimit, ...rules } = batchRules();
  check(name, 'maxBytes', maxBytes, aLimit);
  const settings = batchSettings<T>(name, { ...checkOptions(name, options, rules), maxBytes });
  return pushInto((subscriber) => new Buffer(subscriber, settings));
}
