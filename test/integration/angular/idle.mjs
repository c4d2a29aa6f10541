/* global probe -- in functions that run in the page */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from './site.mjs';

const QUIET = { stable: true, changeDetections: 0 };

const untilQuiet = (page) => eventually(() => page.evaluate(async () => probe.watch(1000)), QUIET);

export function idleTests({ open, mode }) {
  async function openIdle(t, options) {
    const site = await open(t, options);
    await untilQuiet(site.page);
    return site;
  }

  test('the idle live page is stable and detects no changes, also after sending', async (t) => {
    const { page, received } = await openIdle(t);
    assert.deepEqual(await page.evaluate(async () => probe.watch(2000)), QUIET);
    await page.evaluate(() => probe.record('sent'));
    await eventually(received, ['sent']);
    await untilQuiet(page);
    assert.deepEqual(await page.evaluate(async () => probe.watch(2000)), QUIET);
  });

  test('holding and sending a batch detect no changes, on a page that shows no count', async (t) => {
    const { page, received } = await openIdle(t);
    await page.evaluate(() => probe.record('first'));
    await eventually(received, ['first']);
    await untilQuiet(page);
    const [pending, sending] = await page.evaluate(async () => {
      probe.record('pending');
      probe.buffer('pending in a buffer');
      await probe.watch(200); // Entering the zone to record is itself a change detection.
      // The service's batch comes of age during the last of these.
      return [await probe.watch(500), await probe.watch(4000)];
    });
    assert.deepEqual({ pending, sending }, { pending: QUIET, sending: QUIET });
    await eventually(() => received().includes('pending'), true);
  });

  test('telemetry that is being retried leaves the app stable', async (t) => {
    const { page, refusals } = await openIdle(t, { answer: () => ({ status: 503 }) });
    await page.evaluate(() => probe.record('refused'));
    await eventually(() => refusals() > 1, true);
    assert.deepEqual(await page.evaluate(async () => probe.watch(1000)), QUIET);
  });

  if (mode !== 'with zone.js') return;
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
