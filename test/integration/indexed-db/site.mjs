import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import puppeteer from 'puppeteer-core';
import { chromiumOptions } from '../support/chromium.mjs';
import { firefoxOptions } from '../support/firefox.mjs';

const root = fileURLToPath(new URL('../../..', import.meta.url));
const entries = ['index', 'outbox', 'browser', 'http'].map((name) => `./dist/${name}.mjs`);

/** Each has a profile of its own, so IndexedDB is on a real disk. */
export const launch = (name) =>
  puppeteer.launch(name === 'Firefox' ? firefoxOptions() : chromiumOptions());

const bundle = build({
  stdin: {
    contents: ['rxjs', ...entries].map((at) => `export * from '${at}';`).join(''),
    resolveDir: root,
  },
  bundle: true,
  globalName: 'lib',
  write: false,
});

/**
 * A new origin, whose pages have RxJS and the built library as `lib`. It answers a POST with its
 * `status`, and notes the items in `received` or counts one of its `refusals`.
 */
export async function startSite(browser) {
  const [script] = (await bundle).outputFiles;
  const tabs = [];
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') {
      const items = await json(request).catch(() => []);
      if (site.status === 204) site.received.push(...items);
      else site.refusals++;
      return response.writeHead(site.status).end();
    }
    if (request.url === '/clear') response.setHeader('clear-site-data', '"storage"');
    const isScript = request.url === '/lib.js';
    response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
    response.end(isScript ? script.text : '<!doctype html><script src="/lib.js"></script>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const site = {
    origin: `http://127.0.0.1:${server.address().port}`,
    status: 204,
    received: [],
    refusals: 0,
    async openTab() {
      const tab = await browser.newPage();
      tabs.push(tab);
      await tab.goto(site.origin);
      return tab;
    },
    async close() {
      for (const tab of tabs) if (!tab.isClosed()) await tab.close();
      server.close();
      server.closeAllConnections();
    },
  };
  return site;
}
