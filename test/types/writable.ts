import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { expectTypeOf } from 'expect-type';
import { batchWritable } from '../../src';

declare const insert: (ids: number[]) => Promise<void>;
declare const ids: ReadableStream<number>;
declare const names: ReadableStream<string>;

const writable = batchWritable(insert, { sizeOf: (id) => id });
expectTypeOf(writable.getWriter().write).parameter(0).toEqualTypeOf<number | undefined>();

void ids.pipeTo(writable);
// @ts-expect-error The items are numbers.
void names.pipeTo(writable);

void Readable.toWeb(Readable.from([1])).pipeTo(writable);
void pipeline(Readable.from([1]), Writable.fromWeb(writable, { objectMode: true }));
