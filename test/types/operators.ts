import { Readable } from 'node:stream';
import { ReadableStream as NodeReadableStream } from 'node:stream/web';
import { expectTypeOf } from 'expect-type';
import { BehaviorSubject, EMPTY, of, Subject, type Observable } from 'rxjs';
import {
  batchMap,
  batchMapFrom,
  BatchMetrics,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  heapBytes,
  jsonBytes,
  MemoryBudget,
  utf8Bytes,
  waitThenDrop,
  type BatchOptions,
  type DeliveryOptions,
  type Drop,
  type WriteContext,
} from '../../src';

interface Row {
  id: number;
  tenant: string;
}
declare const rows$: Observable<Row>;
declare const rows: Row[];
declare const save: (rows: Row[]) => Promise<number>;
const budget = new MemoryBudget();
const whenOverloaded = 'drop';

// Buffers emit arrays of the source's items, whatever wider type their options take.
declare const wide: BatchOptions<unknown>;
const batches = [
  rows$.pipe(bufferByBytes(10)),
  rows$.pipe(bufferByBytes(10, { sizeOf: jsonBytes })),
  rows$.pipe(bufferTimeOrSize()),
  rows$.pipe(bufferTimeOrSize(wide)),
  rows$.pipe(bufferTimeOrSize({ sizeOf: ({ id }: { id: number }) => id })),
  rows$.pipe(budgetedBuffer(new BehaviorSubject(10))),
  rows$.pipe(budgetedBuffer(budget, { sizeOf: heapBytes })),
  rows$.pipe(budgetedBuffer(budget.streamBytes$, { onDrop: (drop: Drop<unknown>) => drop })),
] as const;
expectTypeOf(batches.slice()).toEqualTypeOf<Observable<Row[]>[]>();

// Callbacks get the item type from the source.
rows$.pipe(
  bufferByBytes(10, {
    sizeOf: (row) => (expectTypeOf(row).toEqualTypeOf<Row>(), 1),
    onDrop: ({ items }) => expectTypeOf(items).toEqualTypeOf<Row[]>(),
  }),
);

// A delivery emits what its write does, and its options do not widen the write's items.
declare const wideDelivery: DeliveryOptions<unknown>;
const counts = [
  rows$.pipe(waitThenDrop((row) => of(row.id), wideDelivery)),
  rows$.pipe(waitThenDrop(async (row) => row.id, { key: (row) => row.tenant })),
  rows$.pipe(batchMap(save, { whenOverloaded, sizeOf: jsonBytes })),
  rows$.pipe(batchMap((rows) => rows.map(({ id }) => id), { whenOverloaded, ...wideDelivery })),
  batchMapFrom(rows, save),
  batchMapFrom(rows, (rows) => rows.map(({ id }) => id), { sizeOf: jsonBytes }),
  batchMapFrom(rows, save, { key: (row) => row.tenant, stopOn: AbortSignal.abort() }),
  batchMapFrom(Readable.from(rows), save, { stopOn: new Subject<void>() }),
] as const;
expectTypeOf(counts.slice()).toEqualTypeOf<Observable<number>[]>();

expectTypeOf(
  rows$.pipe(
    waitThenDrop((row, context) => {
      expectTypeOf(row).toEqualTypeOf<Row>();
      expectTypeOf(context).toEqualTypeOf<WriteContext>();
      return row.id ? of('saved') : Promise.resolve(0);
    }),
  ),
).toEqualTypeOf<Observable<string | number>>();

// Each kind of pull source gives its item type.
declare const cursor: AsyncIterable<Row>;
const echo = [
  batchMapFrom(new Set(rows), (items) => of(items)),
  batchMapFrom(cursor, (items) => of(items)),
  batchMapFrom(
    () => cursor,
    (items) => of(items),
  ),
  batchMapFrom(
    async function* (signal) {
      expectTypeOf(signal).toEqualTypeOf<AbortSignal>();
      yield* rows;
    },
    (items) => of(items),
  ),
] as const;
expectTypeOf(echo.slice()).toEqualTypeOf<Observable<Row[]>[]>();

const streamed = [
  batchMapFrom(new ReadableStream<Row>(), (items) => of(items)),
  batchMapFrom(new NodeReadableStream<Row>(), (items) => of(items)),
] as const;
expectTypeOf(streamed.slice()).toEqualTypeOf<Observable<Row[]>[]>();

// @ts-expect-error An Observable cannot be pulled.
batchMapFrom(rows$, save);
// @ts-expect-error Nor can one that a function returns.
batchMapFrom(() => rows$, save);
// @ts-expect-error Pulled items never wait.
batchMapFrom(rows, save, { waitMs: 1 });
// @ts-expect-error The write must take the source's items.
batchMapFrom(['a'], save);

// @ts-expect-error There are no default options, since whenOverloaded is required.
batchMap(save);
// @ts-expect-error whenOverloaded is required.
batchMap(save, { maxBytes: 10 });
waitThenDrop(() => EMPTY, { whenOverloaded });
// @ts-expect-error waitThenDrop makes no batches.
waitThenDrop(() => EMPTY, { maxItems: 2 });
// @ts-expect-error A write that returns nothing cannot say when it is done.
rows$.pipe(batchMap(() => {}, { whenOverloaded }));

// @ts-expect-error maxBytes is the argument.
bufferByBytes(10, { maxBytes: 10 });
// @ts-expect-error A fixed limit is for bufferByBytes.
budgetedBuffer(10);
// @ts-expect-error sizeOf must take the source's items.
rows$.pipe(bufferByBytes(10, { sizeOf: utf8Bytes }));

expectTypeOf(new BatchMetrics().idle$).toEqualTypeOf<Observable<void>>();
expectTypeOf(budget.streamBytes$).toEqualTypeOf<Observable<number>>();
