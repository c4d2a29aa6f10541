/* global document, window -- in functions that run in the page */
import assert from 'node:assert/strict';
import { setTimeout as wait } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { serve } from '../../../examples/angular/server.mjs';

/** Dozens of tabs start at once, which on a small machine takes each of them a minute. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 180_000);

export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await wait(100);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}

/** The text of each element that `selector` finds, with its white space made plain. */
export const textsOf = (page, selector) =>
  page.$$eval(selector, (all) => all.map((one) => one.textContent.replace(/\s+/g, ' ').trim()));

/**
 * Opens the app on a server of its own, and so with storage of its own. `answer` is the server's
 * `onCall`. `beforeApp` runs in each page before the app's code.
 */
export async function openSite(t, { browser, folder, mode, background, ...options }) {
  const { answer, beforeApp, path = '' } = options;
  const [calls, accepted, refused] = [[], [], []];
  const server = await serve({
    folder,
    async onCall(call) {
      calls.push(call);
      const refusal = await answer?.(call);
      (refusal ? refused : accepted).push(call);
      return refusal;
    },
  });
  const pages = [];
  const errors = [];
  t.after(async () => {
    for (const page of pages) if (!page.isClosed()) await page.close();
    server.close();
    assert.deepEqual(errors, []);
  });

  const started = (page) =>
    eventually(
      () =>
        page.evaluate(
          () =>
            window.probe &&
            document.querySelector('main .card') &&
            document.querySelector('header .badge').textContent,
        ),
      `Angular, ${mode}`,
    );

  async function openTab() {
    const page = await browser.newPage({ background });
    pages.push(page);
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => errors.push(error));
    if (beforeApp) await page.evaluateOnNewDocument(beforeApp);
    await page.goto(server.url + path);
    await started(page);
    return page;
  }

  const page = await openTab();
  const callsOf = (route) => calls.filter((call) => call.route === route);
  return {
    page,
    openTab,
    callsOf,
    /** What the server has kept for a user. */
    async kept(user = 'A') {
      const init = { method: 'POST', headers: { 'content-type': 'application/json' } };
      return (
        await fetch(`${server.url}demo/kept`, { ...init, body: JSON.stringify({ user }) })
      ).json();
    },
    refusals: () => refused.length,
    /** The names of the events that the server has accepted, less repeats of an `id`. */
    received() {
      const events = accepted
        .filter(({ route }) => route === 'POST /api/telemetry')
        .flatMap(({ body }) => body);
      const byId = new Map(events.map((event) => [event.id ?? event, event.name]));
      return [...byId.values()].sort();
    },
    async setOffline(isOffline) {
      await page.setOfflineMode(isOffline);
      await eventually(() => page.evaluate(() => navigator.onLine), !isOffline);
    },
    async reload() {
      await page.reload();
      await started(page);
    },
    navigate: () => page.goto(`${server.url}elsewhere.html`),
    async close() {
      await page.close({ runBeforeUnload: true });
      await eventually(() => page.isClosed(), true);
    },
    /** Covers the page with a new tab. */
    async hide() {
      pages.push(await browser.newPage());
      await eventually(() => page.evaluate(() => document.visibilityState), 'hidden');
    },
  };
}
