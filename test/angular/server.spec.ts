// Real server rendering, with HttpClient and a server on loopback.
import { changeDetection } from './mode';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { HttpClient, provideHttpClient, withFetch } from '@angular/common/http';
import { Component, inject, NgZone } from '@angular/core';
import { takeUntilDestroyed, toSignal } from '@angular/core/rxjs-interop';
import { bootstrapApplication } from '@angular/platform-browser';
import { provideServerRendering, renderApplication } from '@angular/platform-server';
import { catchError, concat, forkJoin, NEVER, of } from 'rxjs';
import { bufferTimeOrSize } from 'rxjs-batching';
import { injectBatchLoader, injectBatchQueue, injectDurableQueue } from 'rxjs-batching/angular';
import { outsideZone, pageHidden } from 'rxjs-batching/browser';
import { httpWrite } from 'rxjs-batching/http';
import { memoryStore } from 'rxjs-batching/outbox';

/** The text of a page that shows what `ask` gives, or its error's status or code. */
async function render(ask) {
  @Component({ selector: 'app-root', template: '{{ text() }}' })
  class Page {
    text = toSignal(ask().pipe(catchError((error) => of(`error ${error.status ?? error.code}`))));
  }
  const providers = [provideServerRendering(), changeDetection(), provideHttpClient(withFetch())];
  const html = await renderApplication(
    (context) => bootstrapApplication(Page, { providers }, context),
    { document: '<app-root></app-root>' },
  );
  return /<app-root[^>]*>(.*)<\/app-root>/.exec(html)[1];
}

async function serve(t, status, headers) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    const ids = new URLSearchParams(url.slice(1)).getAll('id');
    requests.push(ids);
    response.writeHead(status, headers).end(JSON.stringify(ids.map((id) => `User ${id}`)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}/` };
}

for (const [name, make] of Object.entries({
  loader: (write, options) => injectBatchLoader(write, options).load,
  queue: (write, options) => injectBatchQueue(write, options).submit,
})) {
  const askTwo = (url) => () => {
    const http = inject(HttpClient);
    const write = httpWrite((id) => http.get(url, { params: { id } }));
    const ask = make(write, { maxAgeMs: 50, resultOf: (names, _, index) => names[index] });
    return forkJoin([ask(1), ask(2)]);
  };

  test(`the answers of a ${name} are rendered`, async (t) => {
    const { url, requests } = await serve(t, 200);
    assert.equal(await render(askTwo(url)), 'User 1,User 2');
    assert.deepEqual(requests, [['1', '2']]);
  });

  for (const [status, headers] of [[429, { 'retry-after': '120' }], [503]]) {
    test(
      `a ${status} fails the callers of a ${name} with no retry`,
      { timeout: 60_000 },
      async (t) => {
        const { url, requests } = await serve(t, status, headers);
        assert.equal(await render(askTwo(url)), `error ${status}`);
        assert.equal(requests.length, 1);
      },
    );
  }
}

test('a durable queue opens no store, and its add errors', async (t) => {
  const store = memoryStore();
  const open = t.mock.method(store, 'open');
  for (const given of [store, () => store])
    assert.equal(
      await render(() => injectDurableQueue(of, { store: given }).add(1)),
      'error closed',
    );
  assert.equal(open.mock.callCount(), 0);
});

test('a buffer outside the zone does not hold up the page', { timeout: 30_000 }, async () => {
  const batches = () =>
    concat(of('a', 'b', 'c'), NEVER).pipe(
      takeUntilDestroyed(),
      bufferTimeOrSize({
        maxItems: 2,
        maxAgeMs: 60_000,
        flushOn: pageHidden(),
        scheduler: outsideZone(inject(NgZone)),
      }),
    );
  assert.equal(await render(batches), 'a,b');
});
