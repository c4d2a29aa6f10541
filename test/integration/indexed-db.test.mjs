/* global document, indexedDB, lib, window, IDBDatabase, IDBTransaction -- in functions that run in the page */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { install } from './support/install.mjs';
import { until } from './support/processes.mjs';

install('test/integration/indexed-db');
const { launch, startSite } = await import('./indexed-db/site.mjs');

const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);
const sampleOf = (version) =>
  JSON.parse(readFileSync(new URL(`../outbox/${version}/indexed-db.json`, import.meta.url)));

/** Gives a tab a `queue` that posts to its site. `seen` has its latest status, entries and warnings. */
const startQueue = (tab, options = {}) =>
  tab.evaluate(({ name = 'edits', isPaused = false, lateMs, ...options }) => {
    const post = lib.httpWrite((items, { signal }) =>
      fetch('/items', { method: 'POST', body: JSON.stringify(items), signal }),
    );
    // Its timers of half a minute take `lateMs`, so that a test need not wait for them.
    let skippedMs = 0;
    // A tab that thaws must find that this half minute has passed.
    document.addEventListener('resume', () => (skippedMs += 30_000));
    const scheduler = {
      now: () => Date.now() + skippedMs,
      schedule: (work, ms) => lib.asyncScheduler.schedule(work, (ms === 30_000 && lateMs) || ms),
    };
    const seen = (window.seen = { warnings: [] });
    window.paused = new lib.BehaviorSubject(isPaused);
    window.queue = new lib.DurableQueue(post, {
      store: (window.store = lib.indexedDbStore(name)),
      pauseWhen: window.paused,
      flushOn: lib.pageHidden(),
      retry: { maxDelayMs: 200 },
      maxAgeMs: 0,
      scheduler,
      onWarning: ({ message }) => seen.warnings.push(message),
      ...options,
    });
    window.queue.status$.subscribe(({ pending, failed }) => (seen.status = { pending, failed }));
    window.queue.entries$.subscribe((entries) => (seen.entries = entries));
  }, options);

/** Firefox's driver waits only for a real promise, not for a thenable. */
const call = (tab, ...args) =>
  tab.evaluate(async (method, ...args) => await window.queue[method](...args), ...args);

async function add(tab, ...items) {
  for (const item of items) await call(tab, 'add', item);
}
const seenIn = (tab) => tab.evaluate(() => window.seen);
const untilPending = (tab, count) =>
  until(`${count} are pending`, async () => (await seenIn(tab)).status?.pending === count);

for (const browserName of ['Chromium', 'Firefox']) {
  describe(`indexedDbStore in ${browserName}`, () => {
    let browser;
    before(async () => (browser = await launch(browserName)));
    after(() => browser?.close());
    const inChromium = browserName === 'Chromium' ? test : () => undefined;

    /** A site of its own, and a tab with a queue for each of the given options. */
    async function setUp(t, ...optionsOfTabs) {
      const site = await startSite(browser);
      t.after(() => site.close());
      const tabs = [];
      for (const options of optionsOfTabs) {
        tabs.push(await site.openTab());
        if (options) await startQueue(tabs.at(-1), options);
      }
      const untilReceived = async (expected) => {
        await until('all have arrived', () => site.received.length >= expected.length);
        assert.deepEqual(site.received, expected);
      };
      return { site, tabs, untilReceived };
    }

    test('edits made during an outage, and after a reload beside an idle tab, arrive in order', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, {}, {});
      const [idle, busy] = tabs;
      site.status = 503;
      await add(busy, 0, 1, 2);
      await until('one is refused', () => site.refusals);
      await busy.reload();
      await startQueue(busy);
      await add(busy, 3);
      await untilPending(idle, 4);
      site.status = 204;
      await untilReceived([0, 1, 2, 3]);
      for (const tab of tabs) await untilPending(tab, 0);
    });

    test('what three tabs store in turn arrives once each, in that order', async (t) => {
      const { tabs, untilReceived } = await setUp(t, {}, {}, {});
      for (const number of numbers(0, 12)) await add(tabs[number % 3], number);
      await untilReceived(numbers(0, 12));
    });

    test('a tab sends for one that is paused, and takes over from one that closes', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, { isPaused: true }, {});
      const [paused, other] = tabs;
      await add(paused, 0);
      await untilReceived([0]);
      await untilPending(paused, 0);
      site.status = 503;
      await add(paused, 1);
      await until('it is refused', () => site.refusals);
      await other.close();
      site.status = 204;
      await paused.evaluate(() => window.paused.next(false));
      await untilReceived([0, 1]);
    });

    test('a tab sees, discards and clears what another is trying to send', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, {}, { isPaused: true });
      const [sender, other] = tabs;
      site.status = 503;
      await add(sender, 'a', 'b');
      await call(other, 'clear');
      await add(sender, 'c', 'd');
      const { entries } = await until('both are shown', async () => {
        const seen = await seenIn(other);
        return seen.entries?.map(({ item }) => item).join('') === 'cd' && seen;
      });
      await call(other, 'discard', entries[0].id);
      site.status = 204;
      await untilReceived(['d']);
    });

    for (const [what, spoil] of [
      ['the site’s data is cleared', () => fetch('/clear').then(() => undefined)],
      [
        'the database is deleted',
        () =>
          new Promise((resolve) => {
            indexedDB.deleteDatabase('rxjs-batching:edits').onsuccess = () => resolve();
          }),
      ],
      ['the connection is closed without a word', () => window.connection.close()],
    ]) {
      test(`after ${what}, with the page open, new items are delivered`, async (t) => {
        const { tabs, untilReceived } = await setUp(t, undefined);
        const [tab] = tabs;
        await tab.evaluate(() => {
          const { transaction } = IDBDatabase.prototype;
          IDBDatabase.prototype.transaction = function (...args) {
            window.connection = this;
            return transaction.apply(this, args);
          };
        });
        await startQueue(tab);
        await add(tab, 0);
        await call(tab, 'flush');
        await tab.evaluate(spoil);
        await add(tab, ...numbers(1, 11));
        await untilReceived(numbers(0, 11));
      });
    }

    test('the parts that several tabs left in format 1 are delivered, in order and once', async (t) => {
      const { tabs, untilReceived } = await setUp(t, undefined);
      const [tab] = tabs;
      await tab.evaluate(async ({ database, version, objectStore, key, valueBase64 }) => {
        const data = Uint8Array.from(atob(valueBase64), (char) => char.charCodeAt(0));
        const opening = indexedDB.open(database, version);
        opening.onupgradeneeded = () => {
          const table = opening.result.createObjectStore(objectStore);
          table.put(data, key);
          table.put(data, ['another-part', key[1].replace(/\w+$/, 'other'), key[2]]);
        };
        await new Promise((resolve) => (opening.onsuccess = resolve));
        opening.result.close();
      }, sampleOf('v1'));
      await startQueue(tab, { name: 'v1', isPaused: true });
      await add(tab, 'new');
      await tab.reload();
      await startQueue(tab, { name: 'v1' });
      const old = [
        { id: 1, text: 'plain' },
        { id: 2, text: 'é 日本語 😀' },
      ];
      await untilReceived([...old, ...old, 'new']);
    });

    test('records that are large enough for files of their own are delivered after a reload', async (t) => {
      const { tabs, untilReceived } = await setUp(t, { isPaused: true });
      const [tab] = tabs;
      // Chromium compresses a record first.
      const texts = [1e4, 1e5, 1e6].map((length) =>
        createHash('shake256', { outputLength: length }).digest('base64'),
      );
      await add(tab, ...texts);
      await tab.reload();
      await startQueue(tab);
      await untilReceived(texts);
    });

    for (const fate of ['finished', 'aborted']) {
      inChromium(
        `what is added as the page is left comes once, if its commits are ${fate}`,
        async (t) => {
          const { tabs, untilReceived } = await setUp(t, { isPaused: true });
          const [tab] = tabs;
          await add(tab, 'early');
          await tab.evaluate((isAborted) => {
            // As on a busy machine, where the page has gone before their turn comes.
            if (isAborted) IDBTransaction.prototype.commit = IDBTransaction.prototype.abort;
            window.addEventListener('pagehide', () => window.queue.add('left'));
            window.addEventListener('visibilitychange', () => window.queue.add('hidden'));
          }, fate === 'aborted');
          await tab.reload();
          await startQueue(tab);
          await add(tab, 'next');
          await untilReceived(['early', 'left', 'hidden', 'next']);
          await until('no copy is left', () => tab.evaluate(() => localStorage.length === 0));
        },
      );
    }

    inChromium('a closing tab’s commit does not wait behind its check of the lease', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, { isPaused: true }, undefined);
      const [closing, next] = tabs;
      await add(closing, 'early');
      await closing.evaluate(() => {
        // Its copy would hide the loss of the commit.
        window.Storage.prototype.setItem = () => undefined;
        window.addEventListener('pagehide', () => {
          // As its upkeep may, just then.
          window.store.put('snapshot', Uint8Array.of(1)).catch(() => undefined);
          window.queue.add('last');
        });
      });
      await closing.close({ runBeforeUnload: true });
      await until('it has closed', () => closing.isClosed());
      await next.close();
      await startQueue(await site.openTab());
      await untilReceived(['early', 'last']);
    });

    test('a tab whose lease is taken cannot change the records', async (t) => {
      const { tabs } = await setUp(t, undefined);
      const outcome = await tabs[0].evaluate(async () => {
        const [alone, old, last] = [0, 1, 2].map(() => lib.indexedDbStore('edits'));
        const steal = ({ sharing }) => new Promise((done) => sharing.lease(true).subscribe(done));
        await alone.open();
        await alone.put('a', Uint8Array.of(1));
        await steal(old);
        await old.sharing.list();
        await steal(last);
        const changes = [alone, old].flatMap((store) => [
          store.put('b', Uint8Array.of(2)),
          store.delete('a'),
          store.sharing.confirm(),
        ]);
        const codes = (await Promise.allSettled(changes)).map(({ reason }) => reason?.code);
        return { codes, entries: await last.sharing.list() };
      });
      const codes = Array(6).fill('ELEASE');
      assert.deepEqual(outcome, { codes, entries: [{ key: 'a', bytes: 1 }] });
    });

    inChromium('a tab takes over from one that is frozen, which then sends nothing', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, {}, { isPaused: true, lateMs: 500 });
      const [frozen, other] = tabs;
      site.status = 503;
      await add(frozen, 0);
      await until('it is refused', () => site.refusals);
      const session = await frozen.createCDPSession();
      await session.send('Page.setWebLifecycleState', { state: 'frozen' });
      await other.evaluate(() => window.paused.next(false));
      site.status = 204;
      await add(other, 1);
      await untilReceived([0, 1]);
      await session.send('Page.setWebLifecycleState', { state: 'active' });
      await add(frozen, 2);
      await untilReceived([0, 1, 2]);
    });

    const setQuota = async (tab, { origin }, quotaSize) =>
      (await tab.createCDPSession()).send('Storage.overrideQuotaForOrigin', { origin, quotaSize });
    /** Gives the code of the error. */
    const addTooMuch = (tab) =>
      tab.evaluate(() => {
        const text = Array.from({ length: 1e5 }, Math.random).join();
        return window.queue.add(text).then(undefined, (error) => error.code);
      });

    inChromium('an item past the quota is refused as overload, and later ones go on', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, undefined);
      const [tab] = tabs;
      await setQuota(tab, site, 2e5);
      await startQueue(tab);
      assert.equal(await addTooMuch(tab), 'overload');
      await add(tab, 'small');
      await untilReceived(['small']);
    });

    inChromium('a site that is over its quota sends what it has, and later goes on', async (t) => {
      const { site, tabs, untilReceived } = await setUp(t, undefined);
      const [tab] = tabs;
      await setQuota(tab, site, 2e5);
      await startQueue(tab, { isPaused: true });
      await add(tab, 0, 1, 2);
      await setQuota(tab, site, 1);
      // Chromium reads the quota anew only for a write that is larger than the room it remembers.
      await addTooMuch(tab);
      await assert.rejects(add(tab, 'small'), /no room/);
      await tab.evaluate(() => window.paused.next(false));
      await untilReceived([0, 1, 2]);
      await setQuota(tab, site, 2e6);
      await add(tab, 3);
      await untilReceived([0, 1, 2, 3]);
    });
  });
}
