import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** A server on loopback until test `t` ends. `answer` gets the response, the body and the request. */
export async function endpoint(t, answer, port = 0) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body !== undefined) answer(response, body, request);
  });
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
