import { AsyncLocalStorage } from 'node:async_hooks';
import { EMPTY, firstValueFrom, NEVER, noop, of, range, throwError } from 'rxjs';
import { DurableQueue, memoryStore } from '../../src/outbox';
import { Disk } from './Disk';
import { entriesOf, numbers, paused, run } from './runOutbox';

const boom = new Error('boom');
const { pauseWhen } = paused;
const queues = [];
afterEach(() => Promise.allSettled(queues.splice(0).map((queue) => queue.close())));

/** A queue whose receiver refuses the items in `bad`, and has the others in `sent`. */
function setUp({ bad = [], store = memoryStore(), write, ...options } = {}) {
  const sent = [];
  const receive = async (items, { reject }) =>
    items.forEach((item, at) => (bad.includes(item) ? reject(at, boom) : sent.push(item)));
  const queue = new DurableQueue(write ?? receive, { store, onWarning: noop, ...options });
  queues.push(queue);
  const addAll = (...items) => Promise.all(items.map((item) => queue.add(item)));
  return { queue, store, sent, bad, addAll };
}

/** What a process that was killed now would leave. */
const copyOf = (disk) => new Disk(disk.records).plainStore();
const textOn = (disk) => Buffer.concat([...disk.records.values()]).toString();

describe('add', () => {
  it('gives the id that the entries and the write have, once a kill would not lose the item', async () => {
    const [disk, given] = [new Disk(), []];
    const write = (_, { ids }) => of(given.push(...ids));
    const { queue } = setUp({ store: disk.plainStore(), write, maxAgeMs: Infinity });
    const id = await queue.add('a');
    expect(await entriesOf(copyOf(disk))).toEqual([{ id, item: 'a', state: 'pending' }]);
    await queue.flush();
    expect(given).toEqual([id]);
  });

  it('acts at the call, and only once however often it is awaited', async () => {
    const { queue, sent } = setUp();
    queue.add('ignored');
    const added = queue.add('awaited');
    expect([await added, await firstValueFrom(added)]).toEqual([await added, await added]);
    await queue.flush();
    expect(sent).toEqual(['ignored', 'awaited']);
  });

  it.each([
    ['cannot be serialized', new Map(), {}, /of class Map/],
    ['is larger than the store', 'x'.repeat(2000), { maxStoredBytes: 1000 }, /no room/],
    ['is oversize', 'large', { maxBytes: 3, whenOversize: 'drop' }, /oversize|maxBytes/],
  ])('errors for an item that %s, and the queue goes on', async (_, item, options, message) => {
    const { queue, addAll, sent } = setUp(options);
    await expect(addAll(item)).rejects.toThrow(message);
    await addAll('b');
    await queue.flush();
    expect(sent).toEqual(['b']);
  });

  it('errors if the store has another owner, as status$ and close say too', async () => {
    const { queue, addAll } = setUp({ store: setUp().store });
    await expect(addAll(1)).rejects.toMatchObject({ code: 'ELOCKED' });
    expect((await firstValueFrom(queue.status$)).error.code).toBe('ELOCKED');
    await expect(firstValueFrom(queue.close())).rejects.toMatchObject({ code: 'ELOCKED' });
  });

  it('answers each subscriber in its own async context, and writes in the queue’s', async () => {
    const [tenant, seen] = [new AsyncLocalStorage(), []];
    const note = () => of(seen.push(tenant.getStore()));
    const { queue } = tenant.run('queue', () => setUp({ write: note }));
    for (const name of ['a', 'b']) tenant.run(name, () => queue.add(name).subscribe(note));
    await queue.flush();
    expect(seen).toEqual(['a', 'b', 'queue']);
  });
});

describe('flush', () => {
  it('counts earlier runs’ items and its own, after which a kill repeats nothing', async () => {
    const disk = new Disk();
    await run([1, 2], disk.plainStore(), paused);
    const { queue } = setUp({ store: disk.plainStore(), bad: [2] });
    queue.add(3);
    expect(await queue.flush()).toEqual({ processed: 2, failed: 1 });
    expect(await entriesOf(copyOf(disk))).toMatchObject([{ item: 2, state: 'failed' }]);
    expect(await queue.flush()).toEqual({ processed: 0, failed: 0 });
  });

  it('errors if the queue is closed first', async () => {
    const { queue } = setUp({ pauseWhen });
    queue.add(1);
    const flushed = firstValueFrom(queue.flush());
    queue.close();
    await expect(flushed).rejects.toMatchObject({ code: 'closed' });
  });
});

describe('retry', () => {
  it('puts back the item that is named, or all', async () => {
    const { queue, addAll, bad, sent } = setUp({ bad: [...'abc'] });
    const [, id] = await addAll(...'abc');
    await queue.flush();
    bad.length = 0;
    for (const [which, expected] of [
      ['unknown', ''],
      [id, 'b'],
      [undefined, 'bac'],
    ]) {
      queue.retry(which);
      await queue.flush();
      expect(sent.join('')).toBe(expected);
    }
  });

  it('puts an item back in its place, before later ones that are pending', async () => {
    const store = memoryStore();
    await run(['old'], store, { write: async (_, { reject }) => reject(0, boom) });
    await run(['new'], store, paused);
    const { queue, sent } = setUp({ store });
    queue.retry();
    expect([await queue.flush(), sent]).toEqual([{ processed: 2, failed: 0 }, ['old', 'new']]);
  });
});

describe.each([true, false])('in a store whose appending is %p', (appends) => {
  it('discard deletes one item, pending or set aside, and leaves none of its text', async () => {
    const disk = new Disk();
    const options = { store: disk.plainStore(appends), bad: ['refused'], maxAgeMs: Infinity };
    const { queue, addAll, sent } = setUp(options);
    const ids = await addAll('refused');
    await queue.flush();
    ids.push(...(await addAll('unwanted', 'wanted')));
    for (const id of [ids[0], ids[1], ids[1]]) await queue.discard(id);
    expect(textOn(disk)).not.toMatch(/refused|unwanted/);
    await queue.flush();
    expect(sent).toEqual(['wanted']);
  });

  it('clear removes all that came before it, so that the next start sends none of it', async () => {
    const disk = new Disk();
    await run(['secret 1', 'secret 2'], disk.plainStore(appends), paused);
    const { queue, sent } = setUp({ store: disk.plainStore(appends) });
    queue.add('secret 3');
    await queue.clear();
    expect(textOn(disk)).not.toContain('secret');
    expect((await run(EMPTY, copyOf(disk))).written).toEqual([]);
    queue.add('later');
    await queue.flush();
    expect(sent).toEqual(['later']);
  });
});

describe('entries$', () => {
  const entriesIn = (options) => firstValueFrom(setUp({ pauseWhen, ...options }).queue.entries$);

  it('has the oldest 1,000 of each state, in order', async () => {
    const store = memoryStore();
    await run(range(1200), store, { write: () => throwError(() => boom), retry: { count: 0 } });
    await run(range(1200, 1200), store, paused);
    const entries = await entriesIn({ store });
    expect(entries.map(({ item, state, error }) => [item, state, error])).toEqual([
      ...numbers(0, 1000).map((item) => [item, 'failed', 'boom']),
      ...numbers(1200, 2200).map((item) => [item, 'pending', undefined]),
    ]);
  });

  it('stays within 8 MiB', async () => {
    const store = memoryStore();
    for (const letter of 'abc') await run([letter.repeat(3 * 2 ** 20)], store, paused);
    expect((await entriesIn({ store })).map(({ item }) => item[0])).toEqual(['a', 'b']);
  });

  it('shows an item that cannot be deserialized as its text', async () => {
    const store = memoryStore();
    await run(['not JSON'], store, { ...paused, serialize: String });
    expect(await entriesIn({ store })).toMatchObject([{ item: 'not JSON' }]);
  });

  it('reads nothing unless it is subscribed', async () => {
    const deserialize = jest.fn(JSON.parse);
    const { queue, addAll } = setUp({ pauseWhen, deserialize });
    await addAll(1);
    await firstValueFrom(queue.entries$);
    await addAll(2);
    await addAll(3);
    expect(deserialize.mock.calls).toEqual([['1']]);
  });
});

it('close stores what it holds and frees the store, and every later call errors', async () => {
  const { queue, store } = setUp({ write: () => NEVER });
  queue.add(1);
  await queue.close();
  expect((await run(EMPTY, store)).written).toEqual([1]);
  for (const method of ['add', 'flush', 'retry', 'discard', 'clear']) {
    await expect(firstValueFrom(queue[method]('x'))).rejects.toMatchObject({ code: 'closed' });
  }
});

it.each([
  [/unknown option 'whenFailed'/, () => setUp({ whenFailed: 'drop' })],
  [/unknown option 'graceMs'/, () => setUp({ graceMs: 1 })],
  [/store must be a Store/, () => new DurableQueue(() => EMPTY, {})],
  [/discard: id must be a string/, () => setUp().queue.discard(undefined)],
  [/retry: id must be a string/, () => setUp().queue.retry(7)],
])('bad input throws at the call: %p', (message, call) => {
  expect(call).toThrow(message);
});
