import { firstValueFrom, fromEvent, merge, shareReplay } from 'rxjs';
import { openDatabase } from './database.js';
import { createQueue } from './queue.js';
import { createServer } from './server.js';

const { DATABASE_URL, PORT = '3000', MAX_QUEUED_ROWS = '10000' } = process.env;

// The listeners stay, since `npm start` passes on a Ctrl-C that the terminal has sent already.
const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'].map((name) => fromEvent(process, name));
const stopped = firstValueFrom(merge(...signals).pipe(shareReplay(1)));

async function serve(url) {
  const pool = await openDatabase(url);
  const queue = createQueue(pool, Number(MAX_QUEUED_ROWS));
  const server = createServer((row) => queue.submit(row));
  console.log(`Listening on ${await server.listen({ host: '127.0.0.1', port: Number(PORT) })}`);

  await stopped;
  // The queue first: it answers the requests that it holds, and refuses new ones meanwhile.
  const closed = queue.close();
  console.log('Draining');
  const { processed, dropped } = await closed;
  await server.close();
  await pool.end();
  console.log(`Drained: ${processed} stored, ${dropped} not`);
}

async function serveOnOwnDatabase() {
  const { startPostgres } = await import('../../test/integration/support/postgres.mjs');
  const postgres = await startPostgres({ isLasting: true });
  const url = postgres.url('postgres');
  console.log(`Started a database that is deleted on exit: ${url}`);
  await serve(url).finally(postgres.remove);
}

await (DATABASE_URL ? serve(DATABASE_URL) : serveOnOwnDatabase()).catch((error) => {
  console.error(error.message || error.code);
  process.exitCode = 1;
});
