import { AsyncLocalStorage } from 'node:async_hooks';
import { config, finalize, firstValueFrom, of, tap } from 'rxjs';
import { BatchLoader } from '../../src';
import { httpWrite } from '../../src/http';

const byIndex = { resultOf: (results, _, index) => results[index] };
const ask = (loader, id) => firstValueFrom(loader.load(id));

test('120 ids that are each asked for twice are sent once, 100 to a request', async () => {
  const loadMany = jest.fn(async (ids) => ids.map((id) => -id));
  const loader = new BatchLoader(loadMany, byIndex);
  const ids = Array.from({ length: 240 }, (_, at) => 1 + (at % 120));
  const answers = Promise.all(ids.map((id) => ask(loader, id)));
  expect(loadMany).not.toHaveBeenCalled();
  expect(await answers).toEqual(ids.map((id) => -id));
  expect(loadMany.mock.calls.map(([sent]) => sent)).toEqual([
    ids.slice(0, 100),
    ids.slice(100, 120),
  ]);
});

test('calls of one turn share a request, however many awaits lie between them', async () => {
  const loadMany = jest.fn(async (ids) => ids);
  const loader = new BatchLoader(loadMany, byIndex);
  const first = ask(loader, 'a');
  for (let hop = 0; hop < 20; hop++) await null;
  await Promise.all([first, ask(loader, 'b')]);
  expect(loadMany).toHaveBeenCalledTimes(1);
});

test('a caller that leaves within its turn causes no request', async () => {
  const loadMany = jest.fn(async (ids) => ids);
  const loader = new BatchLoader(loadMany, byIndex);
  loader.load('a').subscribe().unsubscribe();
  await ask(loader, 'b');
  expect(loadMany.mock.calls.map(([ids]) => ids)).toEqual([['b']]);
});

test('a loadMany that awaits load on the same loader is answered', async () => {
  const depths = new BatchLoader(
    async (ids) => ids.map(async (id) => (id === 0 ? 0 : 1 + (await ask(depths, id - 1)))),
    byIndex,
  );
  expect(await Promise.all([ask(depths, 3), ask(depths, 1)])).toEqual([3, 1]);
});

test('loadMany runs in the context of the loader, and each caller is answered in its own', async () => {
  const tenant = new AsyncLocalStorage();
  const loadMany = async (ids) => ids.map(() => tenant.getStore());
  const loader = tenant.run('maker', () => new BatchLoader(loadMany, byIndex));
  const seen = [];
  const note = tap((inLoadMany) => seen.push([inLoadMany, tenant.getStore()]));
  await Promise.all(
    ['one', 'two'].map((name) => tenant.run(name, () => firstValueFrom(loader.load(1).pipe(note)))),
  );
  expect(seen).toEqual([
    ['maker', 'one'],
    ['maker', 'two'],
  ]);
});

test('a Response that is not ok is an error with its status, with httpWrite or without', async () => {
  const refuse = async () => new Response('', { status: 429 });
  for (const loadMany of [refuse, httpWrite(refuse)]) {
    await expect(ask(new BatchLoader(loadMany, byIndex), 1)).rejects.toMatchObject({ status: 429 });
  }
});

test('the result that httpWrite reads is the response', async () => {
  const loadMany = httpWrite(
    async (ids) => Response.json(ids),
    (response) => response.json(),
  );
  expect(await ask(new BatchLoader(loadMany, byIndex), 'a')).toBe('a');
});

test('a loadMany that forgets to return fails its callers', async () => {
  await expect(ask(new BatchLoader(() => undefined, byIndex), 1)).rejects.toThrow(
    /BatchLoader.*undefined/,
  );
});

test('a caller whose teardown throws is reported, and the others are answered', async () => {
  const reported = new Promise((resolve) => (config.onUnhandledError = resolve));
  const loader = new BatchLoader((ids) => of(ids), byIndex);
  const fail = () => {
    throw new Error('teardown');
  };
  loader.load('a').pipe(finalize(fail)).subscribe();
  expect(await ask(loader, 'b')).toBe('b');
  expect(String(await reported)).toMatch('teardown');
  config.onUnhandledError = null;
});

test.each([
  [undefined, /resultOf must be a function/],
  [{ ...byIndex, maxItems: 0 }, /maxItems must be/],
  [{ ...byIndex, maxAgeMs: Infinity }, /maxAgeMs must be/],
  [{ ...byIndex, maxAgeMs: -1 }, /maxAgeMs must be/],
  [{ ...byIndex, collapseBy: 'id' }, /collapseBy must be/],
  [{ ...byIndex, concurrency: 2 }, /unknown option 'concurrency'/],
])('the options %j are refused at the call', (options, message) => {
  expect(() => new BatchLoader(of, options)).toThrow(message);
});
