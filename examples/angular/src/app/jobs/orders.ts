import { HttpClient } from '@angular/common/http';
import { inject } from '@angular/core';
import { Actions, createEffect, ofType } from '@ngrx/effects';
import { createAction, createReducer, on, props } from '@ngrx/store';
import { catchError, map, mergeMap, of } from 'rxjs';
import { injectBatchQueue } from 'rxjs-batching/angular';
import { httpWrite } from 'rxjs-batching/http';
import { explain, retry, timeoutMs } from './failures';

export type Order = { id: string; product: string; state: string };
export const placed = createAction('[Order] Placed', props<{ order: Order }>());
const settled = createAction('[Order] Settled', props<{ order: Order }>());

/** Orders placed together go in one POST, and each gets an outcome of its own. */
export const sendOrders = createEffect(
  (actions$ = inject(Actions), http = inject(HttpClient)) => {
    const post = httpWrite((batch: Order[]) => http.post('/api/orders', batch));
    const queue = injectBatchQueue(post, { timeoutMs, retry: { ...retry, count: 1 } });
    const send = ({ order }: { order: Order }) =>
      queue.submit(order).pipe(
        map(() => 'Confirmed'),
        catchError((error) => of(`Failed: ${explain(error)}`)),
        map((state) => settled({ order: { ...order, state } })),
      );
    return actions$.pipe(ofType(placed), mergeMap(send));
  },
  { functional: true },
);

export const orders = createReducer<Order[]>(
  [],
  on(placed, (all, { order }) => [...all.slice(-5), order]),
  on(settled, (all, { order }) => all.map((one) => (one.id === order.id ? order : one))),
);
