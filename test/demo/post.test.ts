import { lastValueFrom } from 'rxjs';
import { RetryableError } from 'rxjs-batching';
import { postTo } from '../../examples/ship-ndjson/post';
import { explain } from '../../examples/ship-ndjson/shipment';
import { endpoint } from './harness';

const rows = [
  { line: 1, text: '"é"', bytes: 4 },
  { line: 2, text: '{}', bytes: 2 },
];

const post = (url) => lastValueFrom(postTo({ url })(rows, { batchId: 'b' }));

async function outcomeOf(status, body = '', headers = {}) {
  const { url } = await endpoint((response, number) =>
    number === 1 ? response.writeHead(status, headers).end(body) : response.end(),
  );
  return post(url).then(
    () => 'delivered',
    (error) => error,
  );
}

test('a request holds the rows as NDJSON, and the batch id as its idempotency key', async () => {
  const { url, requests } = await endpoint();
  await post(url);
  expect(requests).toMatchObject([
    {
      body: '"é"\n{}\n',
      headers: { 'content-type': 'application/x-ndjson', 'idempotency-key': 'b' },
    },
  ]);
});

test('throttling asks for a retry after the time that the endpoint gave', async () => {
  const error = await outcomeOf(429, '', { 'retry-after': '2' });
  expect(error).toBeInstanceOf(RetryableError);
  expect(error.afterMs).toBe(2000);
});

test('a 207 asks for a retry of the rows that it lists, if any', async () => {
  expect(await outcomeOf(207, '{"retry":[1]}')).toMatchObject({ indexes: [1] });
  expect(await outcomeOf(207, '{"retry":[]}')).toBe('delivered');
});

test.each([
  [400, 'no such field', {}, 'HTTP 400: no such field'],
  [207, '{"results":[]}', {}, 'HTTP 207: {"results":[]}'],
  [207, '{"retry":[2]}', {}, 'HTTP 207: {"retry":[2]}'],
  [302, 'moved', { location: '/login' }, 'HTTP 302, a redirect: moved'],
])('HTTP %d with %s is a refusal that is not retried', async (status, body, headers, said) => {
  const error = await outcomeOf(status, body, headers);
  expect(error).not.toBeInstanceOf(RetryableError);
  expect(explain(error)).toBe(said);
});

test('a 207 whose list breaks off is asked for again', async () => {
  const { url } = await endpoint((response) =>
    response.writeHead(207).write('{"retry":', () => response.socket.end()),
  );
  await expect(post(url)).rejects.toBeInstanceOf(RetryableError);
});

test('a broken connection asks for a retry, and names the cause', async () => {
  const { url } = await endpoint((response) => response.destroy());
  const error = await post(url).catch((error) => error);
  expect(error).toBeInstanceOf(RetryableError);
  expect(error.message).toBe('HTTP request got no answer (UND_ERR_SOCKET)');
});
