/* global indexedDB, probe -- in functions that run in the page */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from './site.mjs';

const HUNDRED = Array.from({ length: 100 }, (_, at) => `e${String(at).padStart(2, '0')}`);

const recordHundred = (page) =>
  page.evaluate((names) => names.forEach((name) => probe.record(name)), HUNDRED);

/** Lets the service's `maxAgeMs` pass in the page, and finds that it has asked for nothing. */
async function assertHeldBack({ page, callsOf }) {
  await page.evaluate(async () => probe.watch(3000));
  assert.deepEqual(callsOf('POST /api/telemetry'), []);
}

/** Opens a site whose server fails until `recover` is called. */
async function duringOutage(t, open, options) {
  let status = 503;
  const site = await open(t, { answer: () => status && { status }, ...options });
  return { ...site, recover: () => (status = undefined) };
}

/** The service through the troubles that lose events. None of them needs the tab to be in front. */
export function outageTests({ open }) {
  test('100 events all arrive after a 429 of 15 s, which is waited out', async (t) => {
    let untilMs;
    function answer() {
      untilMs ??= Date.now() + 15_000;
      // A browser's timer may be a little early by this clock.
      const isBusy = Date.now() < untilMs - 500;
      return isBusy ? { status: 429, headers: { 'retry-after': '15' } } : undefined;
    }
    const site = await open(t, { answer });
    await recordHundred(site.page);
    await eventually(site.received, HUNDRED);
    assert.equal(site.refusals(), 1);
  });

  test('100 events recorded offline all arrive after a reload', async (t) => {
    const site = await duringOutage(t, open);
    await site.setOffline(true);
    await recordHundred(site.page);
    await assertHeldBack(site);
    // The network must be back for the reload, but the server takes nothing from the old page.
    await site.setOffline(false);
    await site.reload();
    site.recover();
    await eventually(site.received, HUNDRED);
  });

  test('100 events of a tab that is closed are all sent by the other tab', async (t) => {
    const site = await duringOutage(t, open);
    await site.openTab();
    await recordHundred(site.page);
    await eventually(() => site.refusals() > 0, true);
    await site.close();
    site.recover();
    await eventually(site.received, HUNDRED);
  });
}

export function serviceTests({ open }) {
  test('a page that is left, and may be cached, gives up its events once another opens', async (t) => {
    const site = await duringOutage(t, open);
    await recordHundred(site.page);
    await eventually(() => site.refusals() > 0, true);
    await site.navigate();
    site.recover();
    await site.openTab();
    await eventually(site.received, HUNDRED);
  });

  test('what is held when the app is destroyed is sent at the next visit', async (t) => {
    const { page, openTab, received } = await open(t);
    await page.evaluate(() => (probe.record('held'), probe.destroy()));
    await openTab();
    await eventually(received, ['held']);
  });

  test('the service goes on after its database has been deleted', async (t) => {
    const { page, received } = await open(t);
    await page.evaluate(() => probe.record('before'));
    await eventually(received, ['before']);
    await page.evaluate(async () => {
      const request = indexedDB.deleteDatabase('rxjs-batching:telemetry');
      await new Promise((resolve) => (request.onsuccess = resolve));
      probe.record('after');
    });
    await eventually(received, ['after', 'before']);
  });
}

export function hidingTests({ open }) {
  test('100 events all arrive though the tab is hidden during a 503', async (t) => {
    const site = await duringOutage(t, open);
    await recordHundred(site.page);
    await eventually(() => site.refusals() > 0, true);
    await site.hide();
    const beforeHiding = site.refusals();
    await eventually(() => site.refusals() > beforeHiding, true);
    site.recover();
    await eventually(site.received, HUNDRED);
  });
}
