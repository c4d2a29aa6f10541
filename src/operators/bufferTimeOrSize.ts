import type { OperatorFunction } from 'rxjs';
import { checkOptions, type Uninferred } from '../base/options';
import { Buffer } from '../batching/Buffer';
import { pushInto } from '../batching/Inlet';
import { batchRules, batchSettings, type BatchOptions } from '../batching/options';

/**
 * Collects items into arrays, each until it is `maxAgeMs` old (default 50) or has `maxItems`
 * (default 10,000) or `maxBytes` (default none). Age counts from a batch's first item, so unlike
 * `bufferTime` it has no timer while idle and never emits an empty array.
 *
 * ```text
 * source                          --a-b-------cde-f|
 * { maxAgeMs: 5, maxItems: 3 }    -------x------y--(z|)  x = [a, b]  y = [c, d, e]  z = [f]
 * ```
 *
 * - **Emits** a batch at the first limit that it reaches.
 * - **Holds** one open batch. It bounds nothing after that; for that, see {@link batchMap}.
 * - **Drops** an oversize item if `whenOversize` says so, and one that `sizeOf` fails on.
 * - **Completes** with the source, after emitting the open batch.
 * - **Errors** with the source, `flushOn` or a callback, after emitting the open batch.
 * - **On unsubscribe** it drops the open batch as `cancelled`.
 *
 * @example
 * ```ts
 * import { fromEvent } from 'rxjs';
 * import { bufferTimeOrSize } from 'rxjs-batching';
 *
 * fromEvent(document, 'click')
 *   .pipe(bufferTimeOrSize({ maxAgeMs: 1000, maxItems: 20 }))
 *   .subscribe((clicks) => console.log(clicks.length));
 * ```
 *
 * @see {@link bufferByBytes}, {@link budgetedBuffer}
 */
export function bufferTimeOrSize<T>(
  options?: BatchOptions<Uninferred<T>>,
): OperatorFunction<T, T[]> {
  const name = 'bufferTimeOrSize';
  const checked = checkOptions(name, options, batchRules());
  const settings = batchSettings<T>(name, { maxAgeMs: 50, maxItems: 10_000, ...checked });
  return pushInto((subscriber) => new Buffer(subscriber, settings));
}
