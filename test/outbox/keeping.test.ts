// What an outbox keeps, sets aside and deletes when writes fail.
import { EMPTY, NEVER, noop, of, range, throwError } from 'rxjs';
import { batchMapFrom } from '../../src';
import { httpWrite } from '../../src/http';
import { memoryStore } from '../../src/outbox';
import { entriesOf, numbers, paused, run } from './runOutbox';

const boom = new Error('boom');
const quickly = { delayMs: 0 };
const redirect = () =>
  Object.defineProperties(new Response(), {
    redirected: { value: true },
    url: { value: 'http://127.0.0.1/login' },
  });

/** A write over HTTP. `answer` gets the items and the request's number, and gives its status. */
function receiver(answer) {
  const received = [];
  let requests = 0;
  const write = httpWrite(async (items) => {
    const status = answer(items, ++requests);
    if (status === 200) received.push(...items);
    return status === 'a redirect' ? redirect() : new Response(null, { status });
  });
  return { write, received };
}

const setAsideIn = async (store) =>
  (await entriesOf(store)).flatMap(({ item, state }) => (state === 'failed' ? [item] : []));

describe.each([undefined, 'drop', 'error'])('with whenFailed %p', (whenFailed) => {
  describe.each([401, 403, 404, 405, 407, 'a redirect'])('a batch that gets %s', (status) => {
    it('is retried until it is delivered', async () => {
      const { write, received } = receiver((_, request) => (request < 4 ? status : 200));
      const seen = await run(range(3), memoryStore(), { write, whenFailed, retry: quickly });
      expect([received, seen.drops, seen.error]).toEqual([[0, 1, 2], [], undefined]);
    });

    it.each([
      ['its retries run out', { count: 1 }],
      ['it is split', { shouldSplit: () => true }],
      ['shouldRetry declines', { count: 1, shouldRetry: () => false }],
    ])('is still stored after %s', async (_, retry) => {
      const [store, { write }] = [memoryStore(), receiver(() => status)];
      await run(range(3), store, { write, whenFailed, retry: { ...quickly, ...retry } });
      expect((await entriesOf(store)).map(({ item }) => item)).toEqual([0, 1, 2]);
    });
  });
});

describe('by default', () => {
  it('a plain write that fails is retried until it succeeds', async () => {
    const refused = Object.assign(new Error('connect'), { code: 'ECONNREFUSED' });
    const write = (_, { attempt }) => (attempt < 30 ? throwError(() => refused) : of(0));
    const seen = await run(range(100), memoryStore(), { write, retry: quickly });
    expect(seen).toMatchObject({ processed: 100, dropped: 0, kept: 0, error: undefined });
  });

  it('one bad item of a thousand is singled out and set aside, and is not sent at the next start', async () => {
    const store = memoryStore();
    const { write, received } = receiver((items) => (items.includes(500) ? 400 : 200));
    const retry = { shouldSplit: ({ status }) => status === 400 };
    const seen = await run(range(1000), store, { write, retry });
    expect(received.sort((a, b) => a - b)).toEqual(numbers(0, 1000).toSpliced(500, 1));
    expect(seen).toMatchObject({ processed: 999, kept: 1, drops: [], error: undefined });
    expect(seen.warnings.join()).toMatch(/1 set aside in its store.*HTTP 400/);
    expect(await entriesOf(store)).toMatchObject([
      { item: 500, state: 'failed', error: expect.stringContaining('HTTP 400') },
    ]);
    expect(await run(EMPTY, store)).toMatchObject({ written: [], kept: 1 });
  });

  it('a proxy that answers 413 to everything has nothing deleted, start after start', async () => {
    const [store, { write }] = [memoryStore(), receiver(() => 413)];
    for (const source of [range(300), EMPTY]) {
      expect(await run(source, store, { write })).toMatchObject({ kept: 300, dropped: 0 });
    }
    expect(await setAsideIn(store)).toEqual(numbers(0, 300));
  });

  const unreadable = httpWrite(
    async () => new Response('not JSON'),
    (response) => response.json(),
  );
  it.each([
    ...[400, 409, 413, 422].map((status) => [`gets ${status}`, receiver(() => status).write]),
    ['fails after a 2xx', unreadable],
    ['is rejected', async (_, { reject }) => reject(0, boom)],
    ['gets undefined from its write', () => undefined],
    ['uses up its retry.count', () => Promise.reject(boom), { count: 2 }],
    ['shouldRetry declines', () => Promise.reject(boom), { shouldRetry: () => false }],
  ])('a batch that %s is set aside, and later ones go on', async (_, fail, retry = {}) => {
    const store = memoryStore();
    const write = (items, context) => (items[0] === 'bad' ? fail(items, context) : of(0));
    const options = { write, maxItems: 1, retry: { ...quickly, ...retry } };
    const seen = await run(['bad', 'good'], store, options);
    expect(seen).toMatchObject({ processed: 1, kept: 1, drops: [], error: undefined });
    expect(await setAsideIn(store)).toEqual(['bad']);
  });

  it('a write that resolves to an operator has it run before anything is deleted', async () => {
    const [store, upserted] = [memoryStore(), []];
    const upsertWith = (upsert) => async (rows) =>
      batchMapFrom(await rows, upsert, { onWarning: noop });
    const failing = { write: upsertWith(() => Promise.reject(boom)), graceMs: 50 };
    expect(await run(range(1000), store, failing)).toMatchObject({ processed: 0, kept: 1000 });
    await run(EMPTY, store, { write: upsertWith(async (rows) => upserted.push(...rows)) });
    expect([upserted, await entriesOf(store)]).toEqual([numbers(0, 1000), []]);
  });
});

const rejecting = (bad) => async (items, context) =>
  items.forEach((item, at) => item === bad && context.reject(at, boom));

it("under 'error' with no onDrop, a rejected item is set aside", async () => {
  const store = memoryStore();
  const options = { write: rejecting(1), whenFailed: 'error', onDrop: undefined };
  expect(await run(range(3), store, options)).toMatchObject({ processed: 2, error: undefined });
  expect(await setAsideIn(store)).toEqual([1]);
});

it('an item stays stored if onDrop fails to take it', async () => {
  const store = memoryStore();
  const options = { write: rejecting(1), whenFailed: 'drop', onDrop: () => Promise.reject(boom) };
  expect((await run(range(3), store, options)).error).toBe(boom);
  expect((await run(EMPTY, store)).written).toEqual([1]);
});

it('an ending with items left is warned of, with how many, and one without is not', async () => {
  const store = memoryStore();
  expect((await run(range(7), store, paused)).warnings).toEqual([
    expect.stringMatching(/ended with items left in its store.*\b7\b/),
  ]);
  expect((await run(EMPTY, store)).warnings).toEqual([]);
});

it('an old value does not come back after a clean restart, though it was stored with one that failed', async () => {
  const [store, values] = [memoryStore(), {}];
  const assign = (edits) => of(Object.assign(values, Object.fromEntries(edits)));
  const options = { key: ([id]) => id, concurrency: 2, maxItems: 1 };
  const write = (edits) => (edits[0][0] === 'B' ? throwError(() => boom) : assign(edits));
  const edits = Object.entries({ A: 1, B: 1 }).concat([['A', 2]]);
  await run(edits, store, { ...options, write, graceMs: 50 });
  const { written } = await run(EMPTY, store, { ...options, write: assign });
  expect([written, values]).toEqual([[['B', 1]], { A: 2, B: 1 }]);
});

describe('collapseBy', () => {
  const collapseBy = (edit) => edit[0];

  it.each([
    ['goes once a later one with its id is delivered', undefined, []],
    ['stays if there is a combine, since the later one lacks it', (a, b) => a + b, ['a1']],
  ])('a set-aside item %s', async (_, combine, left) => {
    const store = memoryStore();
    await run(['a1'], store, { write: rejecting('a1'), collapseBy, combine });
    await run(['b1'], store, { collapseBy, combine });
    expect(await setAsideIn(store)).toEqual(['a1']);
    await run(['a2'], store, { collapseBy, combine });
    expect(await setAsideIn(store)).toEqual(left);
  });

  it('ids are unique and the same over restarts, and a merged item has its newest part’s', async () => {
    const [store, given] = [memoryStore(), []];
    for (const edits of [['a1', 'b1'], ['a2']]) await run(edits, store, paused);
    const ids = (await entriesOf(store)).map(({ id }) => id);
    await run(EMPTY, store, { write: (_, { ids }) => (given.push(ids), NEVER), graceMs: 0 });
    await run(EMPTY, store, { write: (_, { ids }) => of(given.push(ids)), collapseBy });
    expect([new Set(ids).size, given]).toEqual([3, [ids, [ids[2], ids[1]]]]);
  });
});

describe('the default serialize', () => {
  it.each([
    ['File', new File(['text'], 'a.txt')],
    ['Blob', new Blob(['text'])],
    ['Map', new Map([[1, 2]])],
    ['Set', new Set([1])],
    ['Uint8Array', Buffer.from('text')],
    ['ArrayBuffer', new ArrayBuffer(1)],
  ])('refuses an item that holds a %s, before onStored', async (kind, attachment) => {
    const onStored = jest.fn();
    const { drops, written } = await run([{ deep: [{ attachment }] }], memoryStore(), { onStored });
    expect(drops[0].error.message).toMatch(new RegExp(`'attachment'.*${kind}.*serialize`));
    expect([written, onStored.mock.calls]).toEqual([[], []]);
  });

  it('keeps an Error’s name, message, stack and own fields', async () => {
    const error = Object.assign(new RangeError('too far'), { code: 7, inner: boom });
    const inner = { name: 'Error', message: 'boom', stack: boom.stack };
    expect((await run([{ error }], memoryStore())).written).toEqual([
      { error: { name: 'RangeError', message: 'too far', stack: error.stack, code: 7, inner } },
    ]);
  });
});
