/** Counts the rows that are posted to it. A GET gives the count since the last one. */
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

let count = 0;

const server = createServer(async (request, response) => {
  if (request.method === 'GET') {
    response.end(`${count}`);
    count = 0;
  } else {
    const rows = await json(request);
    count += rows.length;
    response.writeHead(204).end();
  }
});
// Contenders wait for their turns, and none should have to connect again.
server.keepAliveTimeout = 60_000;
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on('disconnect', () => process.exit());
