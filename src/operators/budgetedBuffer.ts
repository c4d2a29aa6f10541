import type { Observable, OperatorFunction } from 'rxjs';
import { anObservable, check, checkOptions, type Uninferred } from '../base/options';
import { Buffer } from '../batching/Buffer';
import { pushInto } from '../batching/Inlet';
import { followBytes, joinPool } from '../batching/limits';
import { batchRules, batchSettings, type BatchOptions } from '../batching/options';
import { poolOf, type MemoryBudget } from '../budget/MemoryBudget';

/**
 * Collects items into arrays whose byte limit changes while the stream runs. The limit is the
 * smaller of the budget's value and `maxBytes`; `maxAgeMs` defaults to 10,000.
 *
 * ```text
 * budget    10----5-------
 * source    -a--b----c--d|     4 bytes each
 * result    ------x-----y(z|)  x = [a, b]  y = [c]  z = [d]
 * ```
 *
 * - **Emits** a batch at the first limit that it reaches, and at once, whole, when the limit falls
 *   to its size or under. An item over the budget's value but within `maxBytes` goes alone.
 * - **Holds** one open batch. It bounds nothing after that; for that, see {@link batchMap}.
 * - **Drops** an oversize item if `whenOversize` says so, and one that `sizeOf` fails on.
 * - **Completes** with the source, after emitting the open batch. A completed budget's last value stays.
 * - **Errors** with the source, the budget, `flushOn` or a callback, after emitting the open batch.
 * - **On unsubscribe** it drops the open batch as `cancelled`, and leaves the budget.
 *
 * @param budget The bytes that this stream may use: an Observable such as a `BehaviorSubject`, or a
 * `MemoryBudget` to join. Until a first value the limit is `maxBytes`, else 8 MiB.
 *
 * @example
 * ```ts
 * import { BehaviorSubject, Subject } from 'rxjs';
 * import { budgetedBuffer } from 'rxjs-batching';
 *
 * const budget$ = new BehaviorSubject(1_000_000);
 * const lines$ = new Subject<string>();
 * lines$.pipe(budgetedBuffer(budget$)).subscribe((lines) => console.log(lines));
 *
 * lines$.next('0123456789');
 * budget$.next(10); // logs ['0123456789']
 * ```
 *
 * @see {@link MemoryBudget}, {@link bufferByBytes}
 */
export function budgetedBuffer<T>(
  budget: Observable<number> | MemoryBudget,
  options?: BatchOptions<Uninferred<T>>,
): OperatorFunction<T, T[]> {
  const name = 'budgetedBuffer';
  const pool = poolOf(budget);
  if (!pool)
    check(name, 'budget', budget, {
      accepts: 'an Observable or a MemoryBudget',
      test: anObservable.test,
    });
  const checked = checkOptions(name, options, batchRules());
  const settings = batchSettings<T>(name, { maxAgeMs: 10_000, ...checked }, { isBudgeted: true });
  const followLimit = (buffer: Buffer<T>) =>
    pool ? joinPool(buffer, pool) : followBytes(buffer, budget as Observable<number>);
  return pushInto((subscriber) => new Buffer(subscriber, settings, followLimit));
}
