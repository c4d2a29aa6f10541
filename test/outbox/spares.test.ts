// A real page that is left is in test/integration/indexed-db.test.mjs.
import { IDBObjectStore, IDBTransaction } from 'fake-indexeddb';
import { Database } from '../../src/browser/Database';
import { useFakeBrowser } from './fakeBrowser';

useFakeBrowser();

let storage;
const tabs = [];
beforeEach(() => {
  storage = Object.create({
    getItem: (item) => storage[item] ?? null,
    setItem: (item, text) => (storage[item] = text),
    removeItem: (item) => delete storage[item],
  });
  globalThis.window = { localStorage: storage };
});
afterEach(() => {
  for (const tab of tabs.splice(0)) tab.close();
  delete globalThis.window;
});

async function newTab(name = 'events') {
  const tab = new Database(name);
  tabs.push(tab);
  await tab.list();
  return tab;
}

const commit = (tab, text) => tab.put(`v2-000000000000-1-${text}`, Buffer.from(`é ${text}`));

async function textsIn(tab) {
  const keys = (await tab.list()).map(({ key }) => key).sort();
  return Promise.all(keys.map(async (key) => Buffer.from(await tab.get(key)).toString()));
}

/** Begins commits whose end the page never hears of. */
function beginLast(tab, texts, { isAborted = true } = {}) {
  const ending = jest.spyOn(IDBTransaction.prototype, 'commit').mockImplementation(function () {
    this.oncomplete = this.onabort = null;
    if (isAborted) this.abort();
  });
  for (const text of texts) commit(tab, text);
  ending.mockRestore();
}

async function leave(texts, { name, ...options } = {}) {
  const tab = await newTab(name);
  beginLast(tab, texts, options);
  tab.spares.onPageHidden();
  return tab;
}

it('commits that are aborted with their page are stored by the next, in their order', async () => {
  const tab = await leave(['z', 'y']);
  beginLast(tab, ['x']);
  expect(await textsIn(await newTab())).toEqual(['é z', 'é y', 'é x']);
  expect(Object.keys(storage)).toEqual([]);
});

it('a copy in the form of format 2 is read', async () => {
  storage.setItem('events/1798755928000/v2-000000000000-1-a', 'é a');
  expect(await textsIn(await newTab())).toEqual(['é a']);
});

it('copies come before the next commit of a tab that was open all along', async () => {
  const other = await newTab();
  await leave(['old']);
  await commit(other, 'new');
  expect(await textsIn(other)).toEqual(['é old', 'é new']);
});

it('one that had finished keeps its order, and leaves no row when it is deleted', async () => {
  const other = await newTab();
  const tab = await newTab();
  beginLast(tab, ['a'], { isAborted: false });
  const entries = await other.list();
  tab.spares.onPageHidden();
  expect(await other.list()).toEqual(entries);
  await other.grant();
  const remove = jest.spyOn(IDBObjectStore.prototype, 'delete');
  await other.delete(entries[0].key);
  expect(remove.mock.calls.slice(1)).toEqual([[1], [2]]);
});

it('a record that is deleted does not come back, even if its page is hidden again', async () => {
  const other = await newTab();
  const tab = await newTab();
  beginLast(tab, ['a'], { isAborted: false });
  const [{ key }] = await other.list();
  tab.spares.onPageHidden();
  await other.grant();
  await other.delete(key);
  tab.spares.onPageHidden();
  expect(await other.list()).toEqual([]);
});

it('a copy that cannot be put is kept, and holds up nothing', async () => {
  const other = await newTab();
  await leave(['a']);
  jest.spyOn(IDBObjectStore.prototype, 'add').mockImplementationOnce(() => {
    throw new DOMException('', 'QuotaExceededError');
  });
  expect(await textsIn(other)).toEqual([]);
  expect(await textsIn(other)).toEqual(['é a']);
});

it('other databases’ copies, and the app’s own items, are left alone', async () => {
  storage.setItem('events', 'the app’s');
  await leave(['a'], { name: 'events/1' });
  expect(await textsIn(await newTab())).toEqual([]);
  expect(await textsIn(await newTab('events/1'))).toEqual(['é a']);
  expect(Object.keys(storage)).toEqual(['events']);
});

it('a page that stays keeps no copy, and makes none from a second after it was hidden', async () => {
  const tab = await newTab();
  const now = jest.spyOn(Date, 'now').mockReturnValue(0);
  tab.spares.onPageHidden();
  const copies = [];
  for (const ms of [999, 1000]) {
    now.mockReturnValue(ms);
    const committing = commit(tab, ms);
    copies.push(Object.keys(storage).length);
    await committing;
  }
  expect([copies, Object.keys(storage)]).toEqual([[1, 0], []]);
});

it('a commit is made all the same where localStorage is full', async () => {
  const tab = await newTab();
  Object.getPrototypeOf(storage).setItem = () => {
    throw new DOMException('', 'QuotaExceededError');
  };
  tab.spares.onPageHidden();
  await commit(tab, 'a');
  expect(await textsIn(tab)).toEqual(['é a']);
});
