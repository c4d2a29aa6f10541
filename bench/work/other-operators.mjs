/**
 * Importing this runs many operators. All of RxJS shares a few call sites (`Subscriber.next` above
 * all), which V8 inlines in a program of one pipeline and cannot in a real application.
 */
import * as rx from 'rxjs';
import { batchMap, budgetedBuffer, bufferTimeOrSize, waitThenDrop } from '../../dist/index.mjs';
import { finished, results, throughSubject } from './common.mjs';

const values = [1, 0.5, 'text', { a: 1 }, { b: 2 }, { c: 3 }, { d: 4 }, [5], { e: 6 }, true];

const operators = [
  rx.map((value) => [value]),
  rx.filter((value) => value !== 1),
  rx.tap(() => {}),
  rx.scan((count) => count + 1, 0),
  rx.reduce((_, value) => value),
  rx.distinctUntilChanged(),
  rx.pairwise(),
  rx.skip(10),
  rx.take(15_000),
  rx.takeUntil(rx.NEVER),
  rx.startWith(0),
  rx.withLatestFrom(rx.of(1)),
  rx.switchMap((value) => rx.of(value)),
  rx.mergeMap((value) => [value, value]),
  rx.concatMap((value) => rx.of(value)),
  rx.catchError(() => rx.EMPTY),
  rx.share(),
  rx.debounceTime(1),
  rx.bufferCount(7),
  rx.bufferTime(50, null, 7),
  // The library's operators share call sites with each other, too.
  bufferTimeOrSize({ maxItems: 7 }),
  budgetedBuffer(rx.of(700), { sizeOf: () => 100 }),
  waitThenDrop(results.sync),
  batchMap(results.promise, { maxItems: 7, sizeOf: () => 10, whenOverloaded: 'error' }),
];

for (const operator of operators) {
  await throughSubject((source) => finished(source.pipe(operator), () => {}), {
    count: 20_000,
    values,
  });
}
