// The real `fetch`, on loopback. Angular's HttpClient and `ajax` run in examples/angular/test,
// and the other clients in test/integration.
import { once } from 'node:events';
import { inspect } from 'node:util';
import { EMPTY, lastValueFrom, NEVER, of, Subject, throwError, timeout, toArray } from 'rxjs';
import { fromFetch } from 'rxjs/fetch';
import { batchMapFrom, RetryableError, waitThenDrop } from '../../src';
import { HttpError, httpWrite } from '../../src/http';
import { endpoints } from '../support/endpoints';
import { expectRefusal, observe, throwing } from '../support/observe';

const endpoint = endpoints();
const boom = new Error('boom');
const quick = { retry: { delayMs: 0 }, onWarning() {} };

const postTo =
  (url, options = {}) =>
  (items, { signal, batchId }) =>
    fetch(url, {
      method: 'POST',
      headers: { 'idempotency-key': batchId },
      body: `${items}`,
      signal,
      ...options,
    });
const attempt = (send, read?, options?) => httpWrite(send, read, options)(['a'], { batchId: 'id' });
/** What one attempt emits, or fails with. */
const outcomeOf = (send, read?, options?) =>
  lastValueFrom(attempt(send, read, options)).catch((error) => error);
const rejecting = (error) => () => Promise.reject(error);
const all = (source) => lastValueFrom(source.pipe(toArray()));

async function answering(status, body = '', headers = {}) {
  const { url } = await endpoint((response) => response.writeHead(status, headers).end(body));
  return postTo(url);
}

/** A server whose answer never ends. `hungUp` waits for the client to close the connection. */
async function endless(status, start) {
  const asked = new Subject();
  const answer = lastValueFrom(asked);
  const { url } = await endpoint((response) => {
    if (status) response.writeHead(status).write(start);
    asked.next({ response, closed: once(response, 'close') });
    asked.complete();
  });
  // Once collected, a response frees its connection by itself, and that would hide a leak.
  const kept = [];
  const send = (...args) =>
    postTo(url)(...args).then((response) => (kept.push(response), response));
  return { send, kept, answer, hungUp: () => answer.then(({ closed }) => closed) };
}

describe('an answer', () => {
  test.each([200, 201, 204, 207, 299])('of %d is a success', async (status) => {
    expect((await outcomeOf(await answering(status))).status).toBe(status);
  });

  test.each([
    [429, undefined, { throttled: true, afterMs: undefined }],
    [429, '2', { throttled: true, afterMs: 2000 }],
    [429, 'soon', { throttled: true, afterMs: undefined }],
    [503, '0', { throttled: true, afterMs: 0 }],
    [503, undefined, {}],
    [503, 'soon', {}],
    [408, undefined, {}],
    [500, '2', {}],
    [502, undefined, {}],
    [504, undefined, {}],
    [425, undefined, {}],
    [507, undefined, {}],
    [522, undefined, {}],
    [599, undefined, {}],
    [413, undefined, { split: true }],
    [413, '2', { throttled: true, afterMs: 2000 }],
  ])('of %d with Retry-After %s asks for a retry with %j', async (status, wait, fields) => {
    const error = await outcomeOf(await answering(status, 'why', wait && { 'retry-after': wait }));
    expect(error).toBeInstanceOf(RetryableError);
    expect(error).toMatchObject({ throttled: false, split: false, afterMs: undefined, ...fields });
    expect([error.message, error.status]).toEqual([`HTTP ${status}`, status]);
    expect(error.cause).toBeInstanceOf(HttpError);
    expect([error.cause.status, error.cause.body]).toEqual([status, 'why']);
  });

  test.each([300, 304, 400, 401, 404, 409, 501, 505])('of %d is an HttpError', async (status) => {
    const error = await outcomeOf(await answering(status, '', { 'retry-after': '1' }));
    expect(error).toBeInstanceOf(HttpError);
    expect(error).toMatchObject({ message: `HTTP ${status}`, status, body: '', redirected: false });
  });

  test('to fromFetch counts as one to fetch', async () => {
    const { url } = await endpoint((response) => response.writeHead(400).end('why'));
    expect((await outcomeOf(() => fromFetch(url))).body).toBe('why');
  });

  test('that the browser hides is an HttpError, as the request may well have worked', async () => {
    const error = await outcomeOf(async () => Response.error());
    expect(error).toBeInstanceOf(HttpError);
    expect(error.message).toBe('HTTP 0');
  });

  test('that is only data with a status in it is a success', async () => {
    const body = {
      status: 500,
      statusCode: 500,
      ok: false,
      text: 'x',
      xhr: {},
      headers: {},
      body: {},
    };
    expect(await outcomeOf(() => of(body))).toBe(body);
  });
});

describe('a redirect', () => {
  async function redirecting(status, finalStatus = 200) {
    const { url: login } = await endpoint((response) => response.writeHead(finalStatus).end());
    const location = `${login};session=secret?token=secret`;
    const { url } = await endpoint((response) => response.writeHead(status, { location }).end());
    return { url, login };
  }

  test.each([
    [302, 200],
    [307, 200],
    [302, 413],
    [302, 503],
  ])(
    'of %d to a %d is an HttpError that names where it led, and no more',
    async (first, status) => {
      const { url, login } = await redirecting(first, status);
      const error = await outcomeOf(postTo(url));
      expect(error).toBeInstanceOf(HttpError);
      expect(error).toMatchObject({ status, redirected: true });
      expect(error.message).toBe(`HTTP ${status} after a redirect to ${login}`);
      expect(inspect(error)).not.toContain('secret');
    },
  );

  test('is named without a password', () => {
    expect(new HttpError(200, '', 'https://me:secret@h/a@b#c').message).toMatch(/ https:..h.a@b$/);
  });

  test('is judged by its final answer with allowRedirects', async () => {
    const outcomeWith = async (status) =>
      outcomeOf(postTo((await redirecting(307, status)).url), undefined, { allowRedirects: true });
    expect(await outcomeWith(200)).toBeInstanceOf(Response);
    expect(await outcomeWith(413)).toMatchObject({ split: true });
    expect(await outcomeWith(400)).toMatchObject({ status: 400, redirected: false });
  });

  test('that is not followed is an HttpError that says so', async () => {
    const { url } = await redirecting(302);
    expect(await outcomeOf(postTo(url, { redirect: 'manual' }))).toMatchObject({
      message: 'HTTP 302, a redirect',
      redirected: true,
    });
    const hidden = { status: 0, type: 'opaqueredirect', text() {} };
    expect(await outcomeOf(async () => hidden)).toMatchObject({ status: 0, redirected: true });
  });

  test.each([
    ['rows?a=1', 'https://h/api/rows?a=1', false],
    ['../r ö', 'https://h/api/r%20%C3%B6', false],
    ['https://H:443/rows', 'https://h/rows', false],
    ['/rows', 'https://h/login?next=/rows', true],
    ['http://h/rows', 'https://h/rows', true],
  ])('from %s to %s is seen by an XMLHttpRequest: %s', async (url, responseURL, isSeen) => {
    const xhr = { getResponseHeader: () => null, responseURL };
    const outcome = await outcomeOf(() => of({ status: 200, xhr, request: { url } }));
    expect(outcome instanceof HttpError).toBe(isSeen);
  });
});

describe('no answer', () => {
  test('from a port that is closed asks for a retry, and names the code', async () => {
    const { url, close } = await endpoint();
    close();
    const error = await outcomeOf(postTo(`${url}?token=secret`));
    expect(error).toBeInstanceOf(RetryableError);
    expect(error).toMatchObject({ throttled: false, split: false, cause: { name: 'TypeError' } });
    expect(error.message).toBe('HTTP request got no answer (ECONNREFUSED)');
  });

  test('on a connection that breaks asks for a retry', async () => {
    const { url } = await endpoint((response) => response.destroy());
    expect(await outcomeOf(postTo(url))).toBeInstanceOf(RetryableError);
  });

  test("within the send's own time limit asks for a retry", async () => {
    const { url } = await endpoint(() => {});
    const bySignal = await outcomeOf(postTo(url, { signal: AbortSignal.timeout(1) }));
    const byOperator = await outcomeOf(() => NEVER.pipe(timeout(1)));
    expect(bySignal).toBeInstanceOf(RetryableError);
    expect(byOperator).toBeInstanceOf(RetryableError);
  });

  test.each([
    [new Error('Network connection lost.'), 'Network connection lost.'],
    [new TypeError('x is not a function'), 'x is not a function'],
    [new Error('POST https://h/hooks/secret?key=secret timed out'), 'POST … timed out'],
    [Object.assign(new Error('Unable to connect'), { code: 'ECONNREFUSED' }), 'ECONNREFUSED'],
    [Object.assign(new Error('exited'), { status: 1 }), 'exited'],
    [undefined, 'undefined'],
  ])('is any failure with no status, and gives its reason (%#)', async (cause, reason) => {
    for (const send of [rejecting(cause), () => throwError(() => cause)]) {
      const error = await outcomeOf(send);
      expect(error).toBeInstanceOf(RetryableError);
      expect(error.message).toBe(`HTTP request got no answer (${reason})`);
      expect(error.cause).toBe(cause);
    }
  });

  test('has a cause that a log shows, unless it may hold the request', async () => {
    const withRequest = Object.assign(new Error('reset'), { config: { token: 'secret' } });
    const error = await outcomeOf(rejecting(withRequest));
    expect(error.cause).toBe(withRequest);
    expect(inspect(error, { depth: 9 }) + JSON.stringify(error)).not.toContain('secret');
    expect(inspect(await outcomeOf(rejecting(new RangeError('bug'))))).toContain('RangeError: bug');
  });
});

describe("what RxJS's ajax gives", () => {
  const xhr = { getResponseHeader: (name) => (name === 'retry-after' ? '3' : null) };

  test('is read from its xhr if it is an error', async () => {
    const outcomeWith = (status) => outcomeOf(rejecting({ xhr, status, response: { status: 1 } }));
    expect(await outcomeWith(429)).toMatchObject({ throttled: true, afterMs: 3000 });
    expect(await outcomeWith(400)).toMatchObject({ status: 400, body: '{"status":1}' });
    expect((await outcomeWith(0)).message).toMatch('HTTP request got no answer');
  });

  test('is a success only with a status of 2xx', async () => {
    const stored = { xhr, status: 200, response: null };
    expect(await outcomeOf(() => of(stored))).toBe(stored);
    expect(await outcomeOf(() => of({ ...stored, status: 304 }))).toMatchObject({
      name: 'HttpError',
      status: 304,
    });
  });
});

describe('a send', () => {
  test('that throws before any request fails with just that', async () => {
    expect(await outcomeOf(throwing(boom))).toBe(boom);
  });

  test('is obeyed if it asks for a retry', async () => {
    const error = Object.assign(new RetryableError('mine', { split: true }), { status: 400 });
    expect(await outcomeOf(rejecting(error))).toBe(error);
  });

  test('cannot hide a failed request inside an Observable', async () => {
    const send = await answering(503);
    expect((await outcomeOf((...args) => of(send(...args)))).cause).toBeInstanceOf(HttpError);
  });

  test('that aborts its own request is not retried', async () => {
    const { url } = await endpoint();
    expect((await outcomeOf(postTo(url, { signal: AbortSignal.abort() }))).name).toBe('AbortError');
  });

  test('that gives no response is an error, since a failure would go unseen', async () => {
    const must = "httpWrite: send must give a client's response or an Observable; got";
    expect(await outcomeOf(async () => {})).toEqual(new TypeError(`${must} undefined`));
    expect(await outcomeOf(async () => 'secret')).toEqual(new TypeError(`${must} string`));
    expect(await outcomeOf(() => EMPTY)).toEqual(
      new TypeError("httpWrite: send's Observable ended without a response"),
    );
  });

  test('may promise an Observable, whose last value is the response', async () => {
    expect(await all(attempt(async () => of('progress', 'response')))).toEqual(['response']);
  });

  test('is called as soon as the write is subscribed, as a page that is closing needs', () => {
    const sent = [];
    observe(attempt((items) => (sent.push(items), NEVER)));
    expect(sent).toEqual([['a']]);
  });

  test('and a read must be functions', () => {
    const must = 'must be a function; got';
    expectRefusal(() => httpWrite('/rows'), TypeError, `httpWrite: send ${must} '/rows'`);
    expectRefusal(() => httpWrite(fetch, {}), TypeError, `httpWrite: read ${must} an object`);
    expect(() => httpWrite(fetch, undefined, { redirects: true })).toThrow('allowRedirects');
  });
});

describe('a read', () => {
  test('gets the response, the items and the context', async () => {
    const read = async (response, ...rest) => [await response.json(), ...rest];
    expect(await outcomeOf(await answering(200, '7'), read)).toEqual([7, ['a'], { batchId: 'id' }]);
  });

  test('gives one result for an array, and each value of an Observable', async () => {
    const resultsOf = (read) => all(attempt(() => of('response'), read));
    expect(await resultsOf(() => [1, 2])).toEqual([[1, 2]]);
    expect(await resultsOf(() => of(1, 2))).toEqual([1, 2]);
    expect(await resultsOf(async () => of(1, 2))).toEqual([1, 2]);
  });

  test('is not asked about a failure', async () => {
    expect(await outcomeOf(await answering(400), throwing(boom))).toBeInstanceOf(HttpError);
  });

  test('whose body breaks off after a 2xx is not retried, as the batch is stored', async () => {
    const { send, answer, kept } = await endless(200, '{"a":');
    const read = async (response) => ((await answer).response.destroy(), response.json());
    await expect(all(batchMapFrom(['a'], httpWrite(send, read), quick))).rejects.toMatchObject({
      name: 'TypeError',
    });
    expect(kept).toHaveLength(1);
  });

  test('that fails as the network does is not retried either', async () => {
    const error = new TypeError('fetch failed');
    expect(await outcomeOf(await answering(201), throwing(error))).toBe(error);
    expect(error).toMatchObject({ status: 201 });
  });

  test('is run to its end, so a promise among its results can fail the write', async () => {
    const error = new Error('unsaved');
    expect(await outcomeOf(await answering(200), () => [1, Promise.reject(error)])).toBe(error);
  });

  test('can ask for some items again', async () => {
    const { url, bodies } = await endpoint((response, n) => response.end(n === 1 ? '[1]' : '[]'));
    const write = httpWrite(postTo(url), async (response) => {
      throw new RetryableError('some', { indexes: await response.json() });
    });
    await all(batchMapFrom([...'abc'], write, quick));
    expect(bodies()).toEqual(['a,b,c', 'b']);
  });
});

describe("an HttpError's body", () => {
  const bodyOf = async (text) => (await outcomeOf(await answering(400, text))).body;

  test('is the first KiB, in whole characters', async () => {
    expect(await bodyOf('x'.repeat(1e6))).toBe('x'.repeat(1024));
    expect(await bodyOf('日'.repeat(1000))).toBe('日'.repeat(341));
  });

  test('is joined from the parts in which it came, up to where it broke off', async () => {
    const parts = [[0x61, 0xc3], [0xa9]];
    const body = new ReadableStream(
      {
        pull: (stream) =>
          parts.length ? stream.enqueue(Uint8Array.from(parts.shift())) : stream.error(boom),
      },
      { highWaterMark: 0 },
    );
    const error = await outcomeOf(async () => new Response(body, { status: 400 }));
    expect([error.status, error.body]).toEqual([400, 'aé']);
  });

  test('is empty if the send has read it', async () => {
    const response = new Response('why', { status: 400 });
    await response.text();
    expect(await outcomeOf(async () => response)).toMatchObject({ status: 400, body: '' });
  });

  test.each([
    ['text', 'é'.repeat(600), 'é'.repeat(512)],
    ['parsed JSON', { a: 1 }, '{"a":1}'],
    ['an ArrayBuffer', Uint8Array.of(97).buffer, 'a'],
    ['a Blob', new Blob(['a']), 'a'],
    ['null', null, ''],
    ['undefined', undefined, ''],
    ['JSON too deep to print', JSON.parse('['.repeat(1e5) + ']'.repeat(1e5)), ''],
  ])('is text where the client holds %s', async (_, held, text) => {
    const error = { name: 'HttpErrorResponse', status: 400, headers: new Headers(), error: held };
    expect((await outcomeOf(() => Promise.reject(error))).body).toBe(text);
  });

  test.each([400, 429, 500])('stays out of logs, as does the address (%d)', async (status) => {
    const { url } = await endpoint((response) =>
      response.writeHead(status, 'secret', { 'set-cookie': 'secret' }).end('secret'),
    );
    const error = await outcomeOf(postTo(`${url}?token=secret`));
    expect((error.cause ?? error).body).toBe('secret');
    expect(inspect(error, { depth: 9 }) + JSON.stringify(error)).not.toContain('secret');
  });
});

test('only an HttpError is one, and a subclass has its own instances', () => {
  class Mine extends HttpError {}
  const values = [new HttpError(400), new Mine(400), new RetryableError(), null];
  expect(values.map((value) => value instanceof HttpError)).toEqual([true, true, false, false]);
  expect(values.map((value) => value instanceof Mine)).toEqual([false, true, false, false]);
  expect(values[0].body).toBe('');
});

test.each([
  ['a 200 of 32 KiB', (response) => response.end(Buffer.alloc(32 * 1024))],
  ['a 400 of 64 KiB', (response) => response.writeHead(400).end(Buffer.alloc(64 * 1024))],
  [
    'a body that trails its headers',
    (response) => (response.flushHeaders(), setTimeout(() => response.end('ok'), 1)),
  ],
])('connections are kept after %s', async (_, answer) => {
  const sockets = new Set();
  const { url, requests } = await endpoint((it) => (sockets.add(it.socket), answer(it)));
  const options = { ...quick, maxItems: 1, whenFailed: 'drop' };
  await all(batchMapFrom(Array(100).fill('a'), httpWrite(postTo(url)), options));
  expect(requests).toHaveLength(100);
  expect(sockets.size).toBeLessThanOrEqual(3);
});

describe('the connection of an endless answer is freed', () => {
  test.each([
    ['without a read', 200, undefined],
    ['after a read that leaves the body', 200, (response) => response.status],
    ['after a read that throws', 200, throwing(new Error('unread'))],
    ['after a refusal', 400, undefined],
    ['after a throttle', 429, undefined],
  ])('%s', async (_, status, read) => {
    const { send, hungUp, answer } = await endless(status, 'x'.repeat(2000));
    await outcomeOf(send, read);
    await hungUp();
    expect((await answer).response.writableEnded).toBe(false);
  });

  test.each([
    ['a read waits', 200],
    ["a failure's body is awaited", 500],
  ])('when the attempt is given up while %s', async (_, status) => {
    const { send, hungUp } = await endless(status, 'x');
    const response = await send(['a'], {});
    const seen = observe(
      attempt(
        () => of(response),
        () => NEVER,
      ),
    );
    seen.leave();
    await hungUp();
    expect(seen).toMatchObject({ values: [], ending: undefined });
  });

  test('when it comes late, to a send that ignored the signal', async () => {
    const { send, hungUp, answer, kept } = await endless();
    observe(attempt(send)).leave();
    (await answer).response.write('late');
    await hungUp();
    expect(kept[0].bodyUsed).toBe(true);
  });

  test('when the subscriber leaves before it begins', async () => {
    const { send, hungUp, answer } = await endless();
    const reasons = [];
    const onDrop = ({ reason }) => reasons.push(reason);
    const seen = observe(batchMapFrom(['a'], httpWrite(send), { onDrop }));
    await answer;
    seen.leave();
    await hungUp();
    expect(reasons).toEqual(['unconfirmed']);
  });
});

test('waitThenDrop sends one item a request, under the same key until it is accepted', async () => {
  const { url, requests, bodies } = await endpoint((response, number) =>
    response.writeHead(number === 1 ? 502 : 200).end(`${number}`),
  );
  const write = httpWrite(postTo(url), (response) => response.text());
  expect(await all(of('a', 'b').pipe(waitThenDrop(write, quick)))).toEqual(['2', '3']);
  expect(bodies()).toEqual(['a', 'a', 'b']);
  const [first, second, third] = requests.map(({ headers }) => headers['idempotency-key']);
  expect([second === first, third === first]).toEqual([true, false]);
});

test('an HttpError is retried only if shouldRetry says so', async () => {
  const { url, requests } = await endpoint((response) => response.writeHead(409).end());
  const run = (retry) => all(batchMapFrom(['a'], httpWrite(postTo(url)), { ...quick, retry }));
  await expect(run({})).rejects.toThrow('HTTP 409');
  expect(requests).toHaveLength(1);
  const shouldRetry = (error) => error.status === 409;
  await expect(run({ count: 2, delayMs: 0, shouldRetry })).rejects.toThrow('HTTP 409');
  expect(requests).toHaveLength(4);
});
