// Plays 20 seconds on the built page and saves the picture that the docs show.
import { setTimeout as wait } from 'node:timers/promises';
import { launchChromium, slide } from './test/browsers.mjs';
import { serve } from './server.mjs';

const path = `${import.meta.dirname}/../../docs/images/angular.png`;
const script = [
  ['Event rate', 600, 3500],
  ['Event rate', 1000, 2500],
  ['Event rate', 1700, 4500],
  ['Memory budget', 128, 3500],
  ['Writer speed', 760, 3000],
  ['Event rate', 900, 3500],
];

const browser = await launchChromium();
const server = await serve();
try {
  const page = await browser.newPage();
  await page.setViewport({ width: 1264, height: 720, deviceScaleFactor: 1.5 });
  await page.goto(server.url);
  for (const [label, value, holdMs] of script) {
    await slide(page, label, value);
    await wait(holdMs);
  }
  await page.screenshot({ path, fullPage: true });
} finally {
  await browser.close();
  server.close();
}
