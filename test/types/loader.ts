import { expectTypeOf } from 'expect-type';
import type { Observable } from 'rxjs';
import { BatchLoader } from '../../src';
import { httpWrite } from '../../src/http';

type User = { id: string };
declare const getUsers: (ids: string[]) => Observable<User[]>;

const plain = new BatchLoader(getUsers, { resultOf: (all, id) => all.find((it) => it.id === id) });
expectTypeOf(plain.load('a')).toEqualTypeOf<Observable<User | undefined>>();

const nested = new BatchLoader(async (ids: string[]) => getUsers(ids), { resultOf: (all) => all });
expectTypeOf(nested.load('a')).toEqualTypeOf<Observable<User[]>>();

const overHttp = new BatchLoader(
  httpWrite(
    (ids: string[], { signal }) => fetch(`/users?${ids.join()}`, { signal }),
    (response) => response.json() as Promise<User[]>,
  ),
  { resultOf: (all, _id, index) => all[index] },
);
expectTypeOf(overHttp.load('a')).toEqualTypeOf<Observable<User | undefined>>();

// @ts-expect-error A loader must be told each caller's result.
new BatchLoader(getUsers, {});
// @ts-expect-error The ids are strings.
plain.load(1);
