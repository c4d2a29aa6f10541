/* global IDBKeyRange, indexedDB, lib -- in functions that run in the page */
/** The work of `outbox.mjs` in Chromium. Both sides ask for strict durability when they store. */
import assert from 'node:assert/strict';
import { median } from 'simple-statistics';
import { install } from '../../test/integration/support/install.mjs';

const ROWS = 5000;
const PASSES = 4;

const inChromium =
  (pass) =>
  async ({ size }) => {
    install('test/integration/indexed-db');
    const { launch, startSite } = await import('../../test/integration/indexed-db/site.mjs');
    const browser = await launch('Chromium');
    const site = await startSite(browser);
    try {
      const tab = await site.openTab();
      await tab.evaluate((length) => {
        const text = 'row '.repeat(40);
        globalThis.rows = Array.from({ length }, (_, id) => ({ id, level: 'info', text }));
      }, ROWS);
      const passesMs = [];
      while (passesMs.length < PASSES) {
        const start = performance.now();
        assert.equal(await tab.evaluate(pass, size), ROWS, 'a pass must deliver every item');
        passesMs.push(performance.now() - start);
      }
      // The first pass is the warm-up.
      return { itemNs: (median(passesMs.slice(1)) * 1e6) / ROWS };
    } finally {
      await site.close();
      await browser.close();
    }
  };

export const contenders = {
  durableBatchMap: inChromium((size) => {
    const outbox = lib.durableBatchMap(async (rows) => rows.length, {
      store: lib.indexedDbStore('bench'),
      whenOverloaded: 'error',
      maxItems: size,
      graceMs: Infinity,
    });
    const total = lib.reduce((sum, count) => sum + count);
    return lib.lastValueFrom(lib.from(globalThis.rows).pipe(outbox, total));
  }),

  /** A record an item, in one transaction a group for each of storing, reading and deleting. */
  recordEach: inChromium(async (size) => {
    const { rows } = globalThis;
    const opening = indexedDB.open('bench');
    opening.onupgradeneeded = () => opening.result.createObjectStore('rows');
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const transact = (mode, durability, ask) =>
      new Promise((resolve, reject) => {
        const transaction = opening.result.transaction('rows', mode, { durability });
        const request = ask(transaction.objectStore('rows'));
        transaction.oncomplete = () => resolve(request?.result);
        transaction.onabort = () => reject(transaction.error);
      });
    let delivered = 0;
    for (let at = 0; at < rows.length; at += size) {
      const range = IDBKeyRange.bound(at, at + size - 1);
      await transact('readwrite', 'strict', (table) => {
        for (const row of rows.slice(at, at + size)) table.put(row, row.id);
      });
      delivered += (await transact('readonly', 'relaxed', (table) => table.getAll(range))).length;
      await transact('readwrite', 'relaxed', (table) => table.delete(range));
    }
    opening.result.close();
    return delivered;
  }),
};
