/* global addEventListener, document, getComputedStyle, innerHeight -- in functions that run in the page */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slide } from '../../../examples/angular/test/browsers.mjs';
import { eventually, textsOf } from './site.mjs';

const numberIn = (text) => Number(/\d[\d,]*/.exec(text)[0].replaceAll(',', ''));
const figuresOf = async (page, selector) => (await textsOf(page, selector)).map(numberIn);

export function livePageTests({ open, browserName }) {
  test('overloaded, the page adds up, and says when it drains to a smaller budget', async (t) => {
    const { page } = await open(t);
    const ledger = () => figuresOf(page, '.ledger .figure');
    await slide(page, 'Memory budget', 512);
    await slide(page, 'Event rate', 4000);
    await eventually(async () => (await ledger())[1] > 0, true);
    await slide(page, 'Writer speed', 40);
    await eventually(async () => (await figuresOf(page, '.memory .figure'))[0] > 400, true);
    await slide(page, 'Memory budget', 16);
    const draining = /\d KiB of 16 KiB ?Draining to the new limit/;
    await eventually(async () => draining.test(await textsOf(page, '.memory')), true);

    await eventually(async () => (await ledger()).every((count) => count > 0), true);
    const [submitted, processed, dropped, held] = await ledger();
    assert.equal(submitted, processed + dropped + held);
    const bars = await page.$eval('[aria-label=Drops] .bars', (path) => path.getAttribute('d'));
    assert.match(bars, /V\d\d?\b/);
  });

  test('after Back to a page that is loaded anew, sliders and figures agree', async (t) => {
    const { page, navigate } = await open(t);
    await page.focus('input[name="Writer speed"]');
    await page.keyboard.press('End');
    await eventually(() => figuresOf(page, 'app-slider .figure'), [0, 1200, 256]);
    // Neither browser caches a page that has this listener.
    await page.evaluate(() => addEventListener('unload', () => {}));
    await navigate();
    await page.goBack();
    await eventually(() => figuresOf(page, 'app-slider .figure'), [0, 320, 256]);
    const thumbs = await page.$$eval('app-slider input', (all) => all.map((one) => +one.value));
    assert.deepEqual(thumbs, [0, 320, 256]);
  });

  test('at 320 px nothing spills, and the sliders are in view with each chart', async (t) => {
    const { page } = await open(t);
    await page.setViewport({ width: 320, height: 568 });
    const seen = await page.evaluate(() => {
      const all = (selector) => [...document.querySelectorAll(selector)];
      for (const figure of all('.ledger .figure')) figure.textContent = '12,345,678';
      const spilling = all('html, .card').filter((box) => box.scrollWidth > box.clientWidth);
      const inView = all('app-chart').map((chart) => {
        chart.scrollIntoView({ block: 'end' });
        const sliders = all('.sliders')[0].getBoundingClientRect();
        const { top, bottom } = chart.getBoundingClientRect();
        return sliders.top >= 0 && sliders.bottom <= top && bottom <= innerHeight + 1;
      });
      return { spilling: spilling.map((box) => box.className || box.tagName), inView };
    });
    assert.deepEqual(seen, { spilling: [], inView: [true, true, true] });
  });

  test('at 390 px no slider moves as its figure grows', async (t) => {
    const { page } = await open(t);
    await page.setViewport({ width: 390, height: 800 });
    const places = () =>
      page.$$eval('app-slider input', (all) =>
        all.map((one) => one.getBoundingClientRect().toJSON()),
      );
    const before = await places();
    await slide(page, 'Event rate', 4000);
    await slide(page, 'Writer speed', 1200);
    await eventually(() => figuresOf(page, 'app-slider .figure'), [4000, 1200, 256]);
    assert.deepEqual(await places(), before);
  });

  // Firefox takes forced colours only as a setting of the whole browser.
  if (browserName !== 'Chromium') return;
  test('in forced colours, keys still show, and series differ in pattern', async (t) => {
    const { page } = await open(t);
    const session = await page.createCDPSession();
    const features = [{ name: 'forced-colors', value: 'active' }];
    await session.send('Emulation.setEmulatedMedia', { features });
    const styles = (selector, name) =>
      page.$$eval(selector, (all, key) => all.map((one) => getComputedStyle(one)[key]), name);

    const [ink] = await styles('h1', 'color');
    const fills = await styles('.key .bars, .key .area', 'backgroundColor');
    assert.deepEqual(fills, [ink, ink, ink]);
    const dashes = await styles('[aria-label^=Batches] path:not(.grid)', 'strokeDasharray');
    assert.equal(new Set(dashes).size, 3);
  });
}
