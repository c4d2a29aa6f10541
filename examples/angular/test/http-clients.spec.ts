// httpWrite with Angular's real HttpClient and RxJS's real ajax, against a server on loopback.
import '@angular/compiler';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, describe, test } from 'node:test';
import { inspect } from 'node:util';
import { XhrFactory } from '@angular/common';
import { HttpClient, provideHttpClient, withFetch } from '@angular/common/http';
import { createApplication } from '@angular/platform-browser';
import { INITIAL_CONFIG, platformServer, provideServerRendering } from '@angular/platform-server';
import { lastValueFrom, toArray } from 'rxjs';
import { ajax } from 'rxjs/ajax';
import { batchMapFrom, RetryableError } from 'rxjs-batching';
import { HttpError, httpWrite } from 'rxjs-batching/http';

const platformRef = platformServer([{ provide: INITIAL_CONFIG, useValue: { document: '' } }]);
after(() => platformRef.destroy());

async function injectorWith(...features) {
  const providers = [provideServerRendering(), provideHttpClient(...features)];
  return (await createApplication({ providers }, { platformRef })).injector;
}

const onXhr = await injectorWith();
const httpClients = {
  'HttpClient on XMLHttpRequest': onXhr.get(HttpClient),
  'HttpClient on fetch': (await injectorWith(withFetch())).get(HttpClient),
};

// Angular's server platform brings an XMLHttpRequest for Node, which serves ajax too.
const xhrFactory = onXhr.get(XhrFactory);
await xhrFactory.ɵloadImpl();
const ajaxPost = (url, body) =>
  ajax({ url, body, method: 'POST', createXHR: () => xhrFactory.build() });

/** Starts a server until test `t` ends. `answer` gets the response and the request's JSON. */
async function serve(t, answer) {
  const server = createServer(async (request, response) =>
    answer(response, JSON.parse(Buffer.concat(await request.toArray()))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/rows?token=secret`;
}

const answering = (t, status, body = '', headers = {}) =>
  serve(t, (response) => response.writeHead(status, headers).end(body));

/** What one attempt emits, or fails with. */
const outcomeOf = (send) => lastValueFrom(httpWrite(send)(['a'], {})).catch((error) => error);

function testAnswers(post, bodyOf) {
  const outcomeAt = (url) => outcomeOf((items) => post(url, items));

  test('a 2xx is a success, whatever its body says', async (t) => {
    const response = await outcomeAt(await answering(t, 201, '{"status":500}'));
    assert.deepEqual(bodyOf(response), { status: 500 });
    assert.equal(bodyOf(await outcomeAt(await answering(t, 204))), null);
  });

  const inSevenSeconds = {
    date: 'Sun, 06 Nov 1994 08:49:30 GMT',
    'retry-after': 'Sun Nov  6 08:49:37 1994',
  };
  for (const [status, headers, expected] of [
    [429, { 'retry-after': '2' }, { throttled: true, afterMs: 2000 }],
    [503, inSevenSeconds, { throttled: true, afterMs: 7000 }],
    [503, {}, {}],
    [413, {}, { split: true }],
  ]) {
    test(`a ${status} asks for a retry with ${JSON.stringify(expected)}`, async (t) => {
      const error = await outcomeAt(await answering(t, status, '{"why":1}', headers));
      assert.ok(error instanceof RetryableError);
      const { throttled, split, afterMs, cause } = error;
      assert.deepEqual(
        { throttled, split, afterMs },
        { throttled: false, split: false, afterMs: undefined, ...expected },
      );
      assert.deepEqual([cause.status, cause.body], [status, '{"why":1}']);
    });
  }

  for (const status of [300, 401]) {
    test(`a ${status} is an HttpError that shows neither its body nor the address`, async (t) => {
      const error = await outcomeAt(await answering(t, status, '{"echo":"secret"}'));
      assert.ok(error instanceof HttpError);
      assert.deepEqual([error.status, error.body], [status, '{"echo":"secret"}']);
      assert.doesNotMatch(inspect(error, { depth: 9 }), /secret/);
    });
  }

  test('a connection that breaks asks for a retry', async (t) => {
    const error = await outcomeAt(await serve(t, (response) => response.destroy()));
    assert.ok(error instanceof RetryableError);
    assert.match(error.message, /^HTTP request got no answer/);
    assert.doesNotMatch(inspect(error, { depth: 9 }), /secret/);
    assert.equal(error.cause.status, 0);
  });

  test('the error for items that are not JSON says why', async (t) => {
    const url = await answering(t, 200);
    assert.match(`${await outcomeOf(() => post(url, [1n]))}`, /BigInt/);
  });

  test('unsubscribing closes the connection', { timeout: 60_000 }, async (t) => {
    let onRequest;
    const request = new Promise((resolve) => (onRequest = resolve));
    const url = await serve(t, onRequest);
    const writing = httpWrite((items) => post(url, items))(['a'], {}).subscribe();
    const response = await request;
    writing.unsubscribe();
    await once(response, 'close');
    assert.equal(response.writableEnded, false);
  });

  test('a server that throttles, fails and takes two rows at most gets each row once', async (t) => {
    const refusals = [429, 429, 429, 429, 502];
    const stored = [];
    const url = await serve(t, (response, rows) => {
      const status = refusals.shift() ?? (rows.length > 2 ? 413 : 204);
      if (status === 204) stored.push(...rows);
      response.writeHead(status).end();
    });
    const write = httpWrite(async (rows) => post(url, rows));
    await lastValueFrom(batchMapFrom([...'abcde'], write, { retry: { delayMs: 1 } }));
    assert.deepEqual(stored, [...'abcde']);
  });
}

describe('ajax', () => testAnswers(ajaxPost, ({ response }) => response));

for (const [name, http] of Object.entries(httpClients)) {
  describe(name, () => {
    testAnswers(
      (url, body) => http.post(url, body),
      (body) => body,
    );

    test('a 2xx that is not JSON is an HttpError, unless text was asked for', async (t) => {
      const url = await answering(t, 200, 'OK');
      const error = await outcomeOf((items) => http.post(url, items));
      assert.equal(`${error}`, 'HttpError: HTTP 200, with an unreadable body');
      assert.equal(
        await outcomeOf((items) => http.post(url, items, { responseType: 'text' })),
        'OK',
      );
    });

    test('of its progress events, a read gets only the response', async (t) => {
      const url = await answering(t, 201, '7');
      const write = httpWrite(
        (items) => http.post(url, items, { observe: 'events', reportProgress: true }),
        ({ status, body }) => [status, body],
      );
      assert.deepEqual(await lastValueFrom(write(['a'], {}).pipe(toArray())), [[201, 7]]);
    });
  });
}
