/* global addEventListener, document, history, probe, window -- in functions that run in the page */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as wait } from 'node:timers/promises';
import { isDeepStrictEqual, promisify } from 'node:util';
import { installExample } from './support/install.mjs';

const KiB = 1024;
const QUIET = { stable: true, changeDetections: 0 };
const example = installExample('angular');
const { serve } = await import('../../examples/angular/server.mjs');
const { startBrowser } = await import('../../examples/angular/test/browser.mjs');

/** Runs a command in the example. With this runner's marker, another runner would skip its tests. */
const run = (command, ...args) =>
  promisify(execFile)(command, args, {
    cwd: example,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined },
  }).catch(({ stdout, stderr }) => assert.fail(stdout + stderr));

async function eventually(read, expected) {
  const deadline = Date.now() + 30_000;
  while (!isDeepStrictEqual(await read(), expected) && Date.now() < deadline) await wait(25);
  assert.deepEqual(await read(), expected);
}

const numbered = (count) =>
  Array.from({ length: count }, (_, at) => `e${String(at).padStart(3, '0')}`);

test('the library and the service work in fakeAsync and in server rendering', async () => {
  const { stdout } = await run('npm', 'test');
  assert.match(stdout, /\bpass [1-9]/);
});

for (const [mode, configuration] of [
  ['with zone.js', 'zone,probe'],
  ['zoneless', 'probe'],
]) {
  describe(`the Angular example in Chromium, ${mode}`, () => {
    let browser;
    before(async () => {
      await run('npx', 'ng', 'build', '--configuration', configuration);
      browser = await startBrowser();
    });
    after(() => browser?.close());

    /** Opens the app on a server of its own, which gives each request the status from `answer`. */
    async function open(t, { answer = () => 204, beforeApp } = {}) {
      const requests = [];
      const server = await serve({
        folder: join(example, 'dist'),
        onBatch: (events, bytes) => answer(requests.push({ events, bytes })),
      });
      const page = await browser.newPage();
      const errors = [];
      page.on('pageerror', (error) => errors.push(error));
      t.after(async () => {
        await page.close();
        server.close();
        assert.deepEqual(errors, []);
      });
      if (beforeApp) await page.addInitScript(beforeApp);
      await page.goto(server.url);
      await page.getByText(`Angular, ${mode}`).waitFor();
      await eventually(() => page.evaluate(() => 'probe' in window), true);
      return {
        page,
        requests,
        received: () => requests.flatMap(({ events }) => events.map(({ name }) => name)).sort(),
        lost: () => page.evaluate(() => probe.lost()),
        slide: (name, value) => page.getByRole('slider', { name }).fill(String(value)),
        ledger: async () =>
          (await page.locator('.ledger .figure').allTextContents()).map((text) =>
            Number(text.replaceAll(',', '')),
          ),
        navigate: () => page.goto(`${server.url}elsewhere`),
        close: () => page.close({ runBeforeUnload: true }),
      };
    }

    async function hide(t, page) {
      t.after(await browser.coverWithTab(page));
      await eventually(() => page.evaluate(() => document.visibilityState), 'hidden');
    }

    async function openIdle(t) {
      const app = await open(t);
      await app.page.locator('.ledger').waitFor();
      await app.slide('Event rate', 0);
      await eventually(app.received, ['slider']);
      await eventually(() => app.page.evaluate(() => probe.watch(1000)), QUIET);
      return app;
    }

    test('idle, or with a batch pending, it is stable and detects no changes', async (t) => {
      const { page, received } = await openIdle(t);
      const [idle, pending, sending] = await page.evaluate(async () => {
        const idle = await probe.watch(2000);
        probe.record('pending');
        probe.buffer('pending in a buffer');
        await probe.watch(200); // Entering the zone to record is itself a change detection.
        // The service's batch comes of age during the last of these.
        return [idle, await probe.watch(1000), await probe.watch(5000)];
      });
      assert.deepEqual({ idle, pending, sending }, { idle: QUIET, pending: QUIET, sending: QUIET });
      await eventually(received, ['pending', 'slider']);
    });

    if (mode === 'with zone.js') {
      test('by that measure, a plain buffer is unstable while pending, and bufferTime always', async (t) => {
        const { page } = await openIdle(t);
        const [pending, closed, stock] = await page.evaluate(async () => {
          probe.startPlainBuffer();
          const plain = [await probe.watch(0), await probe.watch(1500)];
          probe.startBufferTime();
          return [...plain, await probe.watch(2050)];
        });
        t.diagnostic(`bufferTime(100): ${stock.changeDetections} change detections in 2 s`);
        assert.deepEqual([pending.stable, closed.stable, stock.stable], [false, true, false]);
        assert.ok(closed.changeDetections > 0 && stock.changeDetections > 0);
      });
    }

    test('the sliders overload the live pipeline and shrink its budget, and it adds up', async (t) => {
      const { page, slide, ledger } = await open(t);
      await slide('Event rate', 4000);
      await slide('Writer speed', 40);
      await slide('Memory budget', 32);
      await page.getByText('of 32 KiB').waitFor();
      await eventually(async () => (await ledger()).every((count) => count > 0), true);
      const [submitted, processed, dropped, held] = await ledger();
      assert.equal(submitted, processed + dropped + held);
      assert.match(await page.locator('[aria-label=Drops] .bars').getAttribute('d'), /V\d\d?\./);
    });

    for (const leave of ['navigate', 'close']) {
      for (const tab of ['visible', 'hidden']) {
        test(`on ${leave}, a ${tab} tab sends all, also what its own handlers record`, async (t) => {
          const app = await open(t, {
            beforeApp: () => {
              window.record = (name) => (probe.record(name), probe.buffer(name));
              addEventListener('pagehide', () => window.probe && window.record('early handler'));
            },
          });
          await app.page.evaluate(() =>
            addEventListener('visibilitychange', () => window.record('visibility')),
          );
          if (tab === 'hidden') {
            await hide(t, app.page);
            await eventually(app.received, ['visibility', 'visibility']);
          }
          await app.page.evaluate(() => {
            window.record('held');
            addEventListener('pagehide', () => window.record('late handler'));
            addEventListener('pagehide', () => Promise.resolve('microtask').then(window.record));
          });
          await app[leave]();
          const names = ['early handler', 'held', 'late handler', 'microtask', 'visibility'];
          await eventually(
            app.received,
            names.flatMap((name) => [name, name]),
          );
        });
      }

      test(`on ${leave}, a backlog behind an unanswered request fits the quota`, async (t) => {
        const app = await open(t, { answer: () => new Promise(() => {}) });
        const { overload, ...others } = await app.page.evaluate(async (names) => {
          for (const name of names) probe.record(name, '語'.repeat(300));
          await probe.watch(200); // Until those in the waiting room have been dropped too.
          return probe.lost();
        }, numbered(200));
        await eventually(() => app.requests.length, 1);
        assert.deepEqual(others, {});
        assert.ok(overload > 0);

        await app[leave]();
        await eventually(app.received, numbered(200 - overload));
        const bytes = app.requests.reduce((sum, request) => sum + request.bytes, 0);
        assert.ok(bytes > 24 * KiB && bytes <= 48 * KiB, `${bytes} bytes were in flight at once`);
      });
    }

    test('a page goes into the back/forward cache, and sends again after each restore', async (t) => {
      const { page, navigate, received } = await open(t);
      await page.evaluate(() => {
        let visit = 0;
        addEventListener('pagehide', ({ persisted }) => {
          const name = `visit ${++visit} cached ${persisted}`;
          probe.record(name);
          probe.buffer(name);
          // Playwright loses track of a restored page, so this one leaves again by itself.
          addEventListener(
            'pageshow',
            () => visit < 3 && setTimeout(() => history.forward(), 100),
            { once: true },
          );
        });
      });
      await page.addInitScript(() =>
        addEventListener('pageshow', () => setTimeout(() => history.back(), 100)),
      );
      await navigate();
      await eventually(
        received,
        [1, 1, 2, 2, 3, 3].map((visit) => `visit ${visit} cached true`),
      );
    });

    test('far more than the quota arrives whole over time, through a refused request', async (t) => {
      const app = await open(t, { answer: (count) => (count === 1 ? 503 : 204) });
      const names = numbered(300);
      for (let at = 0; at < names.length; at += 10) {
        await app.page.evaluate(
          (some) => some.forEach((name) => probe.record(name, 'x'.repeat(900))),
          names.slice(at, at + 10),
        );
        await eventually(() => new Set(app.received()).size >= at, true);
      }
      await app.navigate();
      await eventually(() => [...new Set(app.received())], names);
      assert.deepEqual(app.requests[1], app.requests[0]);
    });

    test('a beacon refused because another script spent the quota is reported', async (t) => {
      const app = await open(t, { answer: () => new Promise(() => {}) });
      const warning = app.page.waitForEvent('console', (message) => message.type() === 'warning');
      await app.page.evaluate((size) => {
        navigator.sendBeacon(
          '/telemetry',
          JSON.stringify({ name: 'other', data: 'x'.repeat(size) }),
        );
        addEventListener('visibilitychange', () => {
          for (const name of ['a', 'b']) probe.record(name, 'x'.repeat(1000));
        });
      }, 63 * KiB);
      await hide(t, app.page);
      assert.match((await warning).text(), /refused a beacon of 2 events/);
      assert.deepEqual(await app.lost(), { refused: 2 });
      await eventually(app.received, ['other']);
    });

    test('what is held when the app is destroyed is sent', async (t) => {
      const { page, received } = await open(t);
      await page.evaluate(() => (probe.record('held'), probe.destroy()));
      await eventually(received, ['held']);
    });
  });
}
