// What a real browser does is in test/integration/indexed-db.test.mjs. Here are the races and
// failures that one cannot be made to show.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { IDBDatabase, IDBObjectStore, IDBTransaction } from 'fake-indexeddb';
import { EMPTY, NEVER, noop, of } from 'rxjs';
import { indexedDbStore } from '../../src/browser';
import { Database } from '../../src/browser/Database';
import { DurableQueue } from '../../src/outbox';
import { useFakeBrowser } from './fakeBrowser';
import { V1, V2 } from './folders';
import { entriesOf, paused, run } from './runOutbox';
import { promised, testStore } from './storeSuite';
import { version1Record } from './version1';

useFakeBrowser();
testStore(it, 'indexedDbStore', () => promised(indexedDbStore('events')));

const data = Uint8Array.of(1, 2, 3);
const toClose = [];
afterEach(() => Promise.allSettled(toClose.splice(0).map((it) => it.close())));

async function openStore() {
  const store = promised(indexedDbStore('events'));
  await store.open();
  toClose.push(store);
  return store;
}

function newQueue(write = () => of(0), options = {}) {
  const store = indexedDbStore('events');
  toClose.push(new DurableQueue(write, { store, maxAgeMs: 0, onWarning: noop, ...options }));
  return toClose.at(-1);
}

const settled = (request) =>
  new Promise((resolve) => (request.onsuccess = request.onblocked = ({ type }) => resolve(type)));

/** Makes the database of 0.2.0, with these `[address, value]`. */
async function makeVersion1(rows, name = 'rxjs-batching:events') {
  const request = indexedDB.open(name, 1);
  request.onupgradeneeded = () => {
    const table = request.result.createObjectStore('records');
    for (const [address, value] of rows) table.put(value, address);
  };
  await settled(request);
  request.result.close();
}

function rowOf(part, order, items) {
  const [key, value] = version1Record(order, items, part);
  return [[part, key, value.length], value];
}

function failOnce(object, method, error) {
  jest.spyOn(object, method).mockImplementationOnce(() => {
    throw error;
  });
}

describe('format 1', () => {
  it('the committed sample is read', async () => {
    const sample = JSON.parse(readFileSync(join(V1, 'indexed-db.json'), 'utf8'));
    const bytes = Uint8Array.from(Buffer.from(sample.valueBase64, 'base64'));
    await makeVersion1([[sample.key, bytes]], sample.database);
    expect((await run(EMPTY, indexedDbStore('v1'))).written).toEqual([
      { id: 1, text: 'plain' },
      { id: 2, text: 'é 日本語 😀' },
    ]);
  });

  it('several tabs’ parts are delivered once, each in its order, and before new items', async () => {
    await makeVersion1([
      ...[rowOf('a', 1, ['a1', 'a2']), rowOf('a', 30, ['a3'])],
      ...[rowOf('b', 1, ['b1']), rowOf('b', 2, ['b2'])],
    ]);
    await run(['new'], indexedDbStore('events'), paused);
    const { written } = await run(EMPTY, indexedDbStore('events'));
    expect(written).toEqual(['b1', 'a1', 'a2', 'b2', 'a3', 'new']);
    expect((await run(EMPTY, indexedDbStore('events'))).submitted).toBe(0);
  });

  it('an upgrade that is cut short leaves the database as it was', async () => {
    await makeVersion1([rowOf('a', 5, ['old'])]);
    jest.spyOn(IDBObjectStore.prototype, 'delete').mockImplementationOnce(function () {
      this.transaction.abort();
    });
    const { written, warnings } = await run(['new'], indexedDbStore('events'));
    expect([written, warnings]).toEqual([['old', 'new'], [expect.stringContaining('is failing')]]);
  });

  it('a record that is not bytes counts as damaged', async () => {
    await makeVersion1([[rowOf('a', 1, [1, 2])[0], 'text']]);
    expect(await run([3], indexedDbStore('events'))).toMatchObject({ written: [3], dropped: 2 });
  });
});

it('the committed sample of format 2 is read', async () => {
  const sample = JSON.parse(readFileSync(join(V2, 'indexed-db.json'), 'utf8'));
  const request = indexedDB.open(sample.database, sample.version);
  request.onupgradeneeded = () => {
    for (const [name, rows] of Object.entries(sample.objectStores)) {
      const table = request.result.createObjectStore(name, { autoIncrement: name === 'orders' });
      const valueOf = (text) => (name === 'records' ? Uint8Array.from(Buffer.from(text)) : text);
      for (const [key, text] of rows) table.put(valueOf(text), key);
    }
  };
  await settled(request);
  request.result.close();
  expect(await entriesOf(indexedDbStore('v2'))).toEqual(sample.entries);
});

describe('records', () => {
  it('one whose file has gone counts as lost, and any other failure to read is an error', async () => {
    const store = await openStore();
    await store.put('a', data);
    failOnce(IDBObjectStore.prototype, 'get', new DOMException('gone', 'NotReadableError'));
    expect(await store.get('a')).toBeUndefined();
    failOnce(IDBObjectStore.prototype, 'get', new DOMException('who knows', 'UnknownError'));
    await expect(store.get('a')).rejects.toMatchObject({ name: 'UnknownError' });
  });

  it('a commit is made within the flush, as a closing page needs, and waits for the disk', async () => {
    const queue = newQueue(() => NEVER, { pauseWhen: paused.pauseWhen });
    await queue.add(1);
    const begin = jest.spyOn(IDBDatabase.prototype, 'transaction');
    const commit = jest.spyOn(IDBTransaction.prototype, 'commit');
    queue.add(2);
    queue.flush();
    expect(commit).toHaveBeenCalledTimes(1);
    expect(begin.mock.calls).toMatchObject([[{}, 'readwrite', { durability: 'strict' }]]);
  });

  it('a put whose transaction is aborted fails, and stores nothing', async () => {
    const store = await openStore();
    jest.spyOn(IDBTransaction.prototype, 'commit').mockImplementationOnce(function () {
      this.abort();
    });
    await expect(store.put('a', data)).rejects.toMatchObject({ name: 'AbortError' });
    await store.close();
    expect(await store.open()).toEqual([]);
  });

  it('a read whose transaction completes before its result comes gives that result', async () => {
    const store = await openStore();
    await store.put('a', data);
    jest.spyOn(IDBTransaction.prototype, 'commit').mockImplementationOnce(function () {
      this.oncomplete();
    });
    expect(await store.get('a')).toEqual(data);
  });

  it('a put whose transaction is aborted before its requests end fails with the cause', async () => {
    const store = await openStore();
    jest.spyOn(IDBTransaction.prototype, 'commit').mockImplementationOnce(function () {
      this.error = new DOMException('full', 'QuotaExceededError');
      this.onabort();
    });
    await expect(store.put('a', data)).rejects.toMatchObject({ name: 'QuotaExceededError' });
  });

  it('a request’s error is the cause, where its transaction only says that it was aborted', async () => {
    const store = await openStore();
    await store.put('a', data);
    jest.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(IDBObjectStore.prototype.add);
    jest.spyOn(IDBTransaction.prototype, 'commit').mockImplementationOnce(function () {
      Object.defineProperty(this, 'error', {
        get: () => new DOMException('', 'AbortError'),
        set: noop,
      });
    });
    await expect(store.put('a', data)).rejects.toMatchObject({ name: 'ConstraintError' });
  });
});

describe('inside a store of five methods', () => {
  const wrapped = () => ({ ...indexedDbStore('events'), sharing: undefined });

  it('items are delivered in order as the wrapper comes and goes', async () => {
    await run(['sent'], wrapped());
    await run([1], indexedDbStore('events'), paused);
    await run([2], wrapped(), paused);
    await run([3], indexedDbStore('events'), paused);
    expect(await run([4], wrapped())).toMatchObject({ written: [1, 2, 3, 4], warnings: [] });
  });

  it('a commit is made within the flush, as a closing page needs', async () => {
    const queue = newQueue(() => NEVER, { store: wrapped() });
    await queue.add(1);
    const commit = jest.spyOn(IDBTransaction.prototype, 'commit');
    queue.add(2);
    queue.flush().subscribe({ error: noop });
    expect(commit).toHaveBeenCalledTimes(1);
  });
});

describe('the lease', () => {
  function newTab() {
    toClose.push(new Database('rxjs-batching:events'));
    return toClose.at(-1);
  }

  async function newHolder() {
    const tab = newTab();
    await tab.grant();
    return tab;
  }

  it('its check, which waits for the page, does not lock the records', async () => {
    const begin = jest.spyOn(IDBDatabase.prototype, 'transaction');
    const commit = jest.spyOn(IDBTransaction.prototype, 'commit');
    const holder = await newHolder();
    await holder.put('a', data);
    begin.mockClear();
    const changes = [holder.put('b', data), holder.delete('a')];
    const waiting = begin.mock.results.filter(({ value }) => !commit.mock.contexts.includes(value));
    expect(waiting.map(({ value }) => [...value.objectStoreNames])).toEqual([['lease'], ['lease']]);
    await Promise.all(changes);
  });

  it('a heartbeat does not wait for the page, which may freeze', async () => {
    const holder = await newHolder();
    const commit = jest.spyOn(IDBTransaction.prototype, 'commit');
    await holder.confirm();
    expect(commit).toHaveBeenCalledTimes(1);
  });

  it('a change that passes its check as the lease is taken is in the next holder’s first listing', async () => {
    const holder = await newHolder();
    const next = newTab();
    await next.list();
    const putting = holder.put('a', data);
    await next.grant();
    expect(await next.list()).toEqual([{ key: 'a', bytes: 3 }]);
    await putting;
    await expect(holder.delete('a')).rejects.toMatchObject({ code: 'ELEASE' });
  });

  it('it is granted over the quota too, and the holder before is still shut out', async () => {
    const holder = await newHolder();
    await holder.put('a', data);
    const next = newTab();
    failOnce(IDBObjectStore.prototype, 'put', new DOMException('full', 'QuotaExceededError'));
    await next.grant();
    await expect(holder.delete('a')).rejects.toMatchObject({ code: 'ELEASE' });
    await next.list();
    await next.delete('a');
    expect(await next.list()).toEqual([]);
  });

  it('a grant that fails for another reason leaves it where it was', async () => {
    const holder = await newHolder();
    const next = newTab();
    failOnce(IDBObjectStore.prototype, 'put', new DOMException('who knows', 'UnknownError'));
    await expect(next.grant()).rejects.toMatchObject({ name: 'UnknownError' });
    await expect(next.confirm()).rejects.toMatchObject({ code: 'ELEASE' });
    await holder.put('a', data);
  });
});

describe('opening and closing', () => {
  it('two tabs send in one order, and leave no lock, channel or connection', async () => {
    const closeChannel = jest.spyOn(BroadcastChannel.prototype, 'close');
    const closeDatabase = jest.spyOn(IDBDatabase.prototype, 'close');
    const sent = [];
    const tabs = [0, 1].map(() => newQueue((items) => of(sent.push(...items))));
    for (const number of [0, 1, 2, 3]) await tabs[number % 2].add(number);
    for (const tab of tabs) await tab.flush();
    for (const tab of tabs) await tab.close();
    await new Promise(setImmediate);
    await new Promise(setImmediate);
    expect(sent).toEqual([0, 1, 2, 3]);
    expect(await navigator.locks.query()).toEqual({ held: [], pending: [] });
    expect([closeChannel.mock.calls.length, closeDatabase.mock.calls.length]).toEqual([2, 2]);
  });

  it('an open store does not hold up the deletion of its database, and goes on', async () => {
    const sent = [];
    const queue = newQueue((items) => of(sent.push(...items)));
    queue.add(1);
    await queue.flush();
    expect(await settled(indexedDB.deleteDatabase('rxjs-batching:events'))).toBe('success');
    queue.add(2);
    await queue.flush();
    expect(sent).toEqual([1, 2]);
  });

  it('a database of a later version is an error', async () => {
    const request = indexedDB.open('rxjs-batching:events', 3);
    await settled(request);
    request.result.close();
    expect((await run([1], indexedDbStore('events'))).error.message).toMatch(/of a later format/);
  });

  describe.each([
    ['there is no IndexedDB', () => delete globalThis.indexedDB],
    ['there are no Web Locks, which need HTTPS', () => delete navigator.locks],
    [
      'IndexedDB cannot be opened',
      () => failOnce(indexedDB, 'open', new DOMException('denied', 'SecurityError')),
    ],
  ])('if %s', (reason, spoil) => {
    it('the operator warns, and sends from memory without onStored', async () => {
      spoil();
      const onStored = jest.fn();
      expect(await run([1, 2], indexedDbStore('events'), { onStored })).toMatchObject({
        written: [1, 2],
        warnings: [expect.stringContaining(reason)],
      });
      expect(onStored).not.toHaveBeenCalled();
    });

    it('what the operator could not send is dropped, not kept', async () => {
      spoil();
      expect(await run([1, 2], indexedDbStore('events'), paused)).toMatchObject({
        drops: [{ items: [1, 2], reason: 'cancelled' }],
        kept: 0,
      });
    });

    it('a queue’s add errors', async () => {
      spoil();
      await expect(Promise.resolve(newQueue().add(1))).rejects.toThrow(reason);
    });
  });
});
