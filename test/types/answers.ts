import { expectTypeOf } from 'expect-type';
import { of, type Observable } from 'rxjs';
import {
  batchMap,
  batchMapFrom,
  BatchMetrics,
  BatchQueue,
  waitThenDrop,
  type Awaitable,
  type BatchContext,
  type BatchMapFromOptions,
  type BatchMapOptions,
  type FlushResult,
  type WriteContext,
} from '../../src';

interface User {
  id: string;
  version: number;
}
declare const users: User[];
declare const users$: Observable<User>;
declare const get: (ids: string[]) => Observable<User[]>;
declare const store: (users: User[]) => Promise<void>;
declare const returnsNothing: (ids: string[]) => void;
declare const saveText: (position: string) => void;
declare const load: (ids: string[]) => Promise<User[]>;
declare const save: (users: User[], context: WriteContext) => Promise<number>;
const whenOverloaded = 'drop';

// Without resultOf, a caller gets the response, however the write gives it.
const whole = [
  new BatchQueue(get).submit('7'),
  new BatchQueue(load).submit('7'),
  new BatchQueue(async (ids: string[]) => get(ids)).submit('7'),
  new BatchQueue(get, { collapseBy: (id) => id.toLowerCase() }).submit('7'),
  new BatchQueue((ids: string[], { signal }) => (signal.aborted ? of(users) : load(ids))).submit(
    '7',
  ),
] as const;
expectTypeOf(whole.slice()).toEqualTypeOf<Awaitable<User[]>[]>();
expectTypeOf(new BatchQueue(store)).toEqualTypeOf<BatchQueue<User, void, void>>();

// With it, the response and the item are known there, and it gives the result.
const picked = [
  new BatchQueue(get, { resultOf: (found, id) => found.find((user) => user.id === id) }),
  new BatchQueue(load, { resultOf: (found, _, index) => found[index] }),
  new BatchQueue(async (ids: string[]) => get(ids), { resultOf: (found) => found[0] }),
  new BatchQueue((ids: string[], { reject }) => (reject(0, 'no'), get(ids)), {
    collapseBy: (id) => id,
    resultOf: (found, id) => found.find((user) => user.id === id),
  }),
] as const;
expectTypeOf(picked.map((queue) => queue.submit('7'))).toEqualTypeOf<
  Awaitable<User | undefined>[]
>();
expectTypeOf(new BatchQueue(store, { resultOf: (_, user) => user.id })).toEqualTypeOf<
  BatchQueue<User, void, string>
>();

const queue = new BatchQueue(get);
expectTypeOf(queue.flush()).toEqualTypeOf<Awaitable<FlushResult>>();
expectTypeOf(queue.close()).toEqualTypeOf<Awaitable<FlushResult>>();
expectTypeOf(queue.heldItems$).toEqualTypeOf<Observable<number>>();
expectTypeOf(new BatchMetrics().heldItems$).toEqualTypeOf<Observable<number>>();

// @ts-expect-error The item must be the write's.
queue.submit(7);
// @ts-expect-error A failure never ends a queue.
new BatchQueue(get, { whenFailed: 'error' });
// @ts-expect-error Nor does overload.
new BatchQueue(get, { whenOverloaded: 'error' });
// @ts-expect-error A write that returns nothing cannot say when it is done.
new BatchQueue(returnsNothing);

// A checkpoint's position comes from positionOf, and save may return anything that a write does.
for (const result of [undefined, of(1), Promise.resolve()]) {
  batchMapFrom(users, save, {
    checkpoint: {
      positionOf: (user) => user.version,
      save: (position) => (expectTypeOf(position).toEqualTypeOf<number>(), result),
    },
  });
}
batchMapFrom(users, save, {
  // @ts-expect-error save must take what positionOf gives.
  checkpoint: { positionOf: (user) => user.version, save: saveText },
});

// The options that say what to keep know the item, and only a batch's write can reject.
users$.pipe(
  batchMap((_, context) => of(expectTypeOf(context).toEqualTypeOf<BatchContext>()), {
    whenOverloaded: 'dropOldest',
    collapseBy: (user) => user.id,
    combine: (older, newer) => (older.version > newer.version ? older : newer),
    priorityOf: (user) => user.version,
  }),
);
// @ts-expect-error combine must give an item.
users$.pipe(batchMap(save, { whenOverloaded, collapseBy: (user) => user.id, combine: () => 1 }));
// @ts-expect-error A pulled item is never evicted.
batchMapFrom(users, save, { priorityOf: () => 1 });
// @ts-expect-error An item that is written alone is refused by throwing.
users$.pipe(waitThenDrop((_, { reject }) => of(reject)));

// Type arguments may be given without the position, and a write may take just a WriteContext.
declare const pushOptions: BatchMapOptions<User>;
declare const pullOptions: BatchMapFromOptions<User>;
const explicit = [
  users$.pipe(batchMap<User, Promise<number>>(save, pushOptions)),
  users$.pipe(waitThenDrop<User, Promise<number>>((user, context) => save([user], context))),
  batchMapFrom<User, Promise<number>>(users, save),
  batchMapFrom<User, Promise<number>>(users, save, pullOptions),
] as const;
expectTypeOf(explicit.slice()).toEqualTypeOf<Observable<number>[]>();
