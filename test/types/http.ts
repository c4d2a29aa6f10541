import { expectTypeOf } from 'expect-type';
import { map, type Observable, of } from 'rxjs';
import { ajax, type AjaxResponse } from 'rxjs/ajax';
import {
  batchMap,
  batchMapFrom,
  waitThenDrop,
  type BatchContext,
  type WriteContext,
} from '../../src';
import { offline } from '../../src/browser';
import { httpWrite } from '../../src/http';

type Row = { id: number };
declare const rows: Row[];
declare const rows$: Observable<Row>;
declare const http: { post<Body>(url: string, body: unknown): Observable<Body> };

// The items and the context come from the operator, and the response from the client.
const pulled$ = batchMapFrom(
  rows,
  httpWrite((batch, context) => {
    expectTypeOf(batch).toEqualTypeOf<Row[]>();
    expectTypeOf(context).toEqualTypeOf<BatchContext>();
    return fetch('/');
  }),
);
expectTypeOf(pulled$).toEqualTypeOf<Observable<Response>>();

const pushed$ = rows$.pipe(
  batchMap(
    httpWrite(
      (batch) => http.post<{ ids: number[] }>('/', batch),
      (response, batch, context) => {
        expectTypeOf(batch).toEqualTypeOf<Row[]>();
        expectTypeOf(context).toEqualTypeOf<BatchContext>();
        return response.ids;
      },
    ),
    { whenOverloaded: 'drop', key: (row) => row.id, pauseWhen: offline() },
  ),
);
expectTypeOf(pushed$).toEqualTypeOf<Observable<number[]>>();

const single$ = rows$.pipe(
  waitThenDrop(
    httpWrite((row, context) => {
      expectTypeOf(row).toEqualTypeOf<Row>();
      expectTypeOf(context).toEqualTypeOf<WriteContext>();
      return ajax.post<string>('/', row);
    }),
  ),
);
expectTypeOf(single$).toEqualTypeOf<Observable<AjaxResponse<string>>>();

// A write made by itself needs only its items named.
const saveAll = httpWrite(
  async (batch: Row[]) => http.post<number[]>('/', batch),
  (refused, _, { reject }) => refused.forEach((at) => reject(at, new Error())),
);
expectTypeOf(batchMapFrom(rows, saveAll)).toEqualTypeOf<Observable<void>>();

const saveOne = httpWrite((row: Row, { signal }) => fetch(`/${row.id}`, { signal }));
expectTypeOf(rows$.pipe(waitThenDrop(saveOne))).toEqualTypeOf<Observable<Response>>();

// A read may give a promise or an Observable.
const send = (batch: Row[]) => fetch(`/${batch.length}`);
const text = httpWrite(send, (response) => response.text());
const status = httpWrite(send, async (response) => of(response).pipe(map((it) => it.status)));
expectTypeOf(text).returns.toEqualTypeOf<Observable<string>>();
expectTypeOf(status).returns.toEqualTypeOf<Observable<number>>();

// @ts-expect-error A send that keeps its response to itself would hide every failure.
httpWrite(async () => void (await fetch('/')));
// @ts-expect-error One item cannot be told from the others of its batch.
rows$.pipe(waitThenDrop(httpWrite((_, { reject }) => of(reject))));
// @ts-expect-error The write is for other items.
batchMapFrom(['a'], saveAll);

// Other clients' responses are known by their shapes.
declare const got: () => Promise<{ statusCode: number; headers: object; body: string }>;
declare const axios: () => Promise<{ status: number; headers: object; data: number }>;
expectTypeOf(httpWrite(got, ({ body }) => body)).returns.toEqualTypeOf<Observable<string>>();
expectTypeOf(httpWrite(axios, ({ data }) => data)).returns.toEqualTypeOf<Observable<number>>();
expectTypeOf(httpWrite(send, undefined, { allowRedirects: true })).returns.toEqualTypeOf<
  Observable<Response>
>();
