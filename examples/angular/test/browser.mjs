import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { launchOptions } from '../chromium.mjs';

/**
 * A Chromium that treats pages as it does for a user. Playwright's own launch would keep every tab
 * visible and turn the back/forward cache off. playwright-core 1.66 keeps tabs visible even under
 * `noDefaults`, which is why an earlier one is pinned.
 */
export async function startBrowser() {
  const { executablePath, args } = launchOptions();
  const profile = await mkdtemp(join(tmpdir(), 'rxjs-batching-chromium-'));
  const child = spawn(
    executablePath,
    [
      ...args,
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      '--headless',
      '--remote-debugging-port=0',
      `--user-data-dir=${profile}`,
      'about:blank',
    ],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  );
  process.once('exit', () => child.kill());
  const exited = once(child, 'exit');

  let log = '';
  const address = await new Promise((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      const listening = /DevTools listening on (\S+)\s/.exec((log += chunk));
      if (listening) resolve(listening[1]);
    });
    exited.then(() => reject(new Error(`Chromium did not start:\n${log}`)), reject);
  });
  const browser = await chromium.connectOverCDP(address, { noDefaults: true });
  const session = await browser.newBrowserCDPSession();

  return {
    newPage: () => browser.contexts()[0].newPage(),
    /** Opens a tab in front of `page`, and returns a function that closes it. */
    async coverWithTab(page) {
      await page.bringToFront();
      const { targetId } = await session.send('Target.createTarget', {
        url: 'about:blank',
        newWindow: false,
      });
      return () => session.send('Target.closeTarget', { targetId });
    },
    async close() {
      await browser.close();
      child.kill();
      await exited;
      await rm(profile, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
