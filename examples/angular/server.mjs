import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import sirv from 'sirv';

/**
 * Serves a built app on loopback, and hands each body posted to /telemetry to `onBatch`, whose
 * result, if any, is the HTTP status.
 */
export async function serve({ folder = `${import.meta.dirname}/dist`, port = 0, onBatch }) {
  const files = sirv(folder, {
    onNoMatch: (_, response) =>
      response.writeHead(404, { 'content-type': 'text/html' }).end('Not found'),
  });
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || request.url !== '/telemetry') return files(request, response);
    try {
      const body = await text(request);
      const events = body
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
      response.writeHead((await onBatch(events, Buffer.byteLength(body))) ?? 204).end();
    } catch (error) {
      response.writeHead(400, { 'content-type': 'text/plain' }).end(error.message);
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
