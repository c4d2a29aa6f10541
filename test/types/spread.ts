import { expectTypeOf } from 'expect-type';
import { groupBy, of, type GroupedObservable, type Observable } from 'rxjs';
import { rebalanceSpans, roundRobin, type Span } from '../../src/spread';

const readers = rebalanceSpans(
  [
    { host: 'a', spans: [{ start: 0n, end: 9n }], rangeCount: 9 },
    { host: 'b', spans: [], rangeCount: 0 },
  ],
  {
    rangesOf(span) {
      expectTypeOf(span).toEqualTypeOf<Span<bigint>>();
      return [span];
    },
  },
);
expectTypeOf(readers.map(({ host }) => host)).toEqualTypeOf<string[]>();
expectTypeOf(readers.map(({ rangeCount }) => rangeCount)).toEqualTypeOf<number[]>();
expectTypeOf(readers.flatMap(({ spans }) => spans)).toEqualTypeOf<Span<bigint>[]>();

// @ts-expect-error Ranges have the same kind of key as spans.
rebalanceSpans(readers, { rangesOf: () => [{ start: 'a', end: 'b' }] });

expectTypeOf(of('a').pipe(groupBy(roundRobin({ workers: 2 })))).toEqualTypeOf<
  Observable<GroupedObservable<number, string>>
>();
