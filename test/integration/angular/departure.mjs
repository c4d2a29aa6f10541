/* global addEventListener, document, history, probe, window -- in functions that run in the page */
import { test } from 'node:test';
import { eventually } from './site.mjs';

/** Each event is sent twice: through the service, and through a buffer and a beacon. */
const twice = (names) => names.flatMap((name) => [name, `${name}, by beacon`]);

export function departureTests({ open }) {
  for (const leave of ['navigate', 'close']) {
    for (const tab of ['visible', 'hidden']) {
      test(`on ${leave}, a ${tab} tab stores or sends all, also what its own handlers record`, async (t) => {
        const site = await open(t, {
          beforeApp: () => addEventListener('pagehide', () => window.record?.('early handler')),
        });
        await site.page.evaluate(() => {
          window.record = (name) => (probe.record(name), probe.buffer(`${name}, by beacon`));
          addEventListener('visibilitychange', () => window.record('visibility'));
        });
        // Nothing can be stored until the store has opened.
        await site.page.evaluate(() => (probe.buffer('before, by beacon'), probe.store('before')));
        if (tab === 'hidden') {
          await site.hide();
          await eventually(site.received, twice(['before', 'visibility']));
        }
        await site.page.evaluate(() => {
          window.record('held');
          addEventListener('pagehide', () => window.record('late handler'));
          addEventListener('pagehide', () => Promise.resolve('microtask').then(window.record));
        });
        await site[leave]();
        await site.openTab();
        const names = [
          'before',
          'early handler',
          'held',
          'late handler',
          'microtask',
          'visibility',
        ];
        await eventually(site.received, twice(names));
      });
    }
  }

  test('the jobs page goes into the back/forward cache, and saves and sends after each restore', async (t) => {
    const { page, navigate, received, kept } = await open(t, { path: 'jobs' });
    await page.waitForSelector('#autosave:enabled');
    await page.evaluate(async () => {
      await probe.store('first');
      let visit = 0;
      addEventListener('pagehide', ({ persisted }) => {
        probe.buffer(`visit ${++visit} cached ${persisted}`);
        // The driver loses track of a restored page, so this one goes on by itself.
        addEventListener('pageshow', () => setTimeout(carryOn, 100), { once: true });
      });
      function carryOn() {
        if (visit < 2) return history.forward();
        const box = document.querySelector('input[name=name]');
        box.value = 'restored';
        box.dispatchEvent(new Event('input'));
        probe.record('restored');
      }
    });
    await page.evaluateOnNewDocument(() =>
      addEventListener('pageshow', () => setTimeout(() => history.back(), 100)),
    );
    // Firefox caches no page that has a request or a transaction running.
    await eventually(received, ['first']);
    await eventually(() => page.evaluate(async () => (await navigator.locks.query()).held), []);
    await page.waitForNetworkIdle();
    await navigate();
    await eventually(received, ['first', 'restored', 'visit 1 cached true', 'visit 2 cached true']);
    await eventually(async () => (await kept()).profile, { name: 'restored' });
  });
}
