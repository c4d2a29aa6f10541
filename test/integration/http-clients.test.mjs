/* global window, Worker -- in functions that run in the page */
// httpWrite on the real clients and runtimes, and offline() in a real worker.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { inspect } from 'node:util';
import { from, lastValueFrom } from 'rxjs';
import { endpoint } from './support/endpoint.mjs';
import { install } from './support/install.mjs';
import { freePort, untilPrinted } from './support/processes.mjs';

install('test/integration/http-clients');
const { batchMapFrom, RetryableError } = await import('../../dist/index.mjs');
const { HttpError, httpWrite } = await import('../../dist/http.mjs');
const { clients } = await import('./http-clients/clients.mjs');
const { bundle, openPage, runtimes } = await import('./http-clients/runtimes.mjs');

/** The path says how to answer: a status, with a `Retry-After` after a dash. */
function answerByPath(response, _, { url }) {
  const [status, wait] = url.slice(1).split(/[-?]/);
  if (status === 'reset') return response.destroy();
  if (wait && url.includes('-')) response.setHeader('retry-after', wait);
  if (status === '302') response.setHeader('location', '/200?session=secret');
  response.writeHead(Number(status), { 'set-cookie': 'secret' }).end('secret answer');
}

const RETRIES = {
  413: { status: 413, split: true },
  '429-7': { status: 429, throttled: true, afterMs: 7000 },
  503: { status: 503 },
  reset: {},
};
const PLAIN_RETRY = { status: undefined, split: false, throttled: false, afterMs: undefined };

for (const [name, client] of Object.entries(clients)) {
  describe(name, () => {
    for (const [form, wrap] of Object.entries({ 'a promise': (it) => it, 'from()': from })) {
      test(`is read as fetch is, as ${form}`, async (t) => {
        const url = await endpoint(t, answerByPath);
        async function outcomeOf(path, signal) {
          // node-fetch ends the process when a request with a body is aborted before it begins.
          const send = ([item]) =>
            wrap(client(`${url}/${path}`, signal ? undefined : item, signal));
          const write = httpWrite(send, () => 'stored');
          return lastValueFrom(write(['secret item'], {})).catch((error) => error);
        }
        const assertDiscreet = (error) =>
          assert.doesNotMatch(inspect(error, { depth: 9 }) + JSON.stringify(error), /secret/);

        assert.equal(await outcomeOf(200), 'stored');

        const refusal = await outcomeOf(400);
        assert.ok(refusal instanceof HttpError);
        assert.deepEqual([refusal.status, refusal.redirected], [400, false]);
        // That interceptor keeps a body only if it has a content type.
        if (name !== 'undici that throws') assert.equal(refusal.body, 'secret answer');
        assertDiscreet(refusal);

        for (const [path, expected] of Object.entries(RETRIES)) {
          const error = await outcomeOf(path);
          assert.ok(error instanceof RetryableError, `${path} gave ${error}`);
          const { status, split, throttled, afterMs } = error;
          assert.deepEqual({ status, split, throttled, afterMs }, { ...PLAIN_RETRY, ...expected });
          assertDiscreet(error);
        }

        const redirect = await outcomeOf(302);
        assert.equal(redirect.redirected, true);
        assert.match(redirect.message, /^HTTP (200 after a redirect to .*\/200|302, a redirect)$/);

        assert.match((await outcomeOf(200, AbortSignal.abort())).name, /^(Abort|Canceled)Error$/);
      });
    }

    test('keeps its connections when a body is long, or trails its headers', async (t) => {
      const sockets = new Set();
      const url = await endpoint(t, (response, body) => {
        sockets.add(response.socket);
        if (body % 2) return response.end(Buffer.alloc(32 * 1024));
        response.flushHeaders();
        setTimeout(() => response.end('ok'), 1);
      });
      const write = httpWrite(([item], { signal }) => client(url, `${item}`, signal));
      const requests = name === 'fetch' ? 1000 : 20;
      await lastValueFrom(batchMapFrom(Array(requests).keys(), write, { maxItems: 1 }));
      assert.ok(sockets.size <= 3, `${sockets.size} connections`);
    });
  });
}

for (const [name, run] of Object.entries(runtimes)) {
  test(`on ${name}, a batch is retried until a server that is down comes up`, async (t) => {
    const port = await freePort();
    const job = run(
      t,
      `lastValueFrom(batchMapFrom(
        ['a', 'b'],
        httpWrite((items) => fetch('http://127.0.0.1:${port}', { method: 'POST', body: items.join() })),
        { retry: { count: 10, onRetry: ({ error }) => console.log(error.message) } },
      ))`,
    );
    await untilPrinted(job, 'HTTP request got no answer');
    const bodies = [];
    await endpoint(t, (response, body) => (bodies.push(body), response.end('ok')), port);
    assert.equal(await job.ended, 0, job.output);
    assert.deepEqual(bodies, ['a,b']);
    t.diagnostic(/HTTP request.*/.exec(job.output)[0]);
  });
}

test('in Chromium', async (t) => {
  const url = await endpoint(t, (response, body, request) =>
    /^.\d/.test(request.url) ? answerByPath(response, body, request) : response.end(),
  );
  const page = await openPage(t, url);

  await t.test('an answer after a redirect is no success, whichever client got it', async () => {
    const content = bundle(`
      const sends = [
        (url) => fetch(url, { method: 'POST' }),
        (url) => fetch(url, { method: 'POST', redirect: 'manual' }),
        (url) => axios.post(url),
        (url) => ajax.post(url),
      ];
      const outcomeOf = (send) =>
        lastValueFrom(httpWrite(send, () => 'stored')([], {})).catch((error) => error.redirected);
      window.outcomesOf = (url) => Promise.all(sends.map((send) => outcomeOf(() => send(url))));
    `);
    await page.addScriptTag({ content });
    const outcomesOf = (path) => page.evaluate((path) => window.outcomesOf(path), path);
    assert.deepEqual(await outcomesOf('200?a=b'), Array(4).fill('stored'));
    assert.deepEqual(await outcomesOf('302'), Array(4).fill(true));
  });

  await t.test('a worker that starts offline sends when the network returns', async () => {
    const script = bundle(`
      const write = httpWrite(() => fetch('${url}/200', { method: 'POST' }), () => 'sent');
      offline().subscribe((isOffline) => postMessage(isOffline ? 'offline' : 'online'));
      batchMapFrom(['a'], write, { pauseWhen: offline() }).subscribe((it) => postMessage(it));
    `);
    await page.context().setOffline(true);
    await page.evaluate((script) => {
      window.heard = [];
      const worker = new Worker(URL.createObjectURL(new Blob([script])));
      worker.onmessage = ({ data }) => window.heard.push(data);
    }, script);
    await page.waitForFunction(() => window.heard.length > 0);
    assert.deepEqual(await page.evaluate(() => window.heard), ['offline']);
    await page.context().setOffline(false);
    await page.waitForFunction(() => window.heard.includes('sent'), null, { timeout: 15_000 });
  });
});
