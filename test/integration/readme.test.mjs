// The README's first sample, word for word, on this Node and on those in EXTRA_NODES.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { after, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { endpoint } from './support/endpoint.mjs';
import { start } from './support/processes.mjs';

const OUTAGE_MS = 10_000;
const MAX_BODY_BYTES = 300_000;
/** Of a file's read stream. */
const CHUNK_BYTES = 65_536;

const root = fileURLToPath(new URL('../..', import.meta.url));
const nodes = [process.execPath, ...(process.env.EXTRA_NODES?.split(delimiter) ?? [])];

const folder = mkdtempSync(join(tmpdir(), 'rxjs-batching-readme-'));
after(() => rmSync(folder, { recursive: true }));
mkdirSync(join(folder, 'node_modules'));
symlinkSync(root, join(folder, 'node_modules/rxjs-batching'));
const [, sample] = /```ts\n(.*?)```/s.exec(readFileSync(join(root, 'README.md'), 'utf8'));
writeFileSync(join(folder, 'ship.mjs'), sample);

const rows = Array.from({ length: 40_000 }, (_, id) =>
  JSON.stringify({ id, text: 'Zürich\u2028日本\u2029😀'.repeat(id % 5) }),
);
// Its CR is the last byte of the first read.
rows.unshift(JSON.stringify('x'.repeat(CHUNK_BYTES - Buffer.byteLength('\uFEFF""\r'))));
writeFileSync(join(folder, 'windows.ndjson'), `\uFEFF${rows.join('\r\n')}\r\n`);
writeFileSync(join(folder, 'small.ndjson'), '1\n2\n');
writeFileSync(join(folder, 'huge.ndjson'), `1\n"${'x'.repeat(MAX_BODY_BYTES)}"\n2\n`);
writeFileSync(join(folder, 'latin1.ndjson'), '1\n"Zürich"\n', 'latin1');

async function ship(t, node, file, answer) {
  const job = start(node, ['ship.mjs', file, await endpoint(t, answer)], { cwd: folder });
  return { code: await job.ended, output: job.output };
}

const bySize = (body) => (Buffer.byteLength(body) > MAX_BODY_BYTES ? 413 : 200);

const FAILURES = {
  'a redirect to a login page': [
    'small.ndjson',
    (_, { method }) => (method === 'POST' ? 302 : 200),
    /HTTP 200 after a redirect to http:.*\/login\n/,
  ],
  'a line that is too large alone': ['huge.ndjson', bySize, /HTTP 413/],
  'a line that is refused': ['small.ndjson', () => 400, /HTTP 400/],
  'a line that is not UTF-8': ['latin1.ndjson', bySize, /line 2 of latin1.ndjson is not UTF-8/],
};

// Side by side, since most of the time is the outage.
describe("the README's first sample", { concurrency: true }, () => {
  for (const node of nodes.filter(Boolean)) {
    test(`ships a file exactly through an outage, a 522 and 413s, on ${node}`, async (t) => {
      const statuses = new Set();
      const stored = [];
      let upAt;
      const { code, output } = await ship(t, node, 'windows.ndjson', (response, body) => {
        upAt ??= Date.now() + OUTAGE_MS;
        // The outage shows each of its faces: a proxy's answers, and then none.
        const outageStatus = [503, 522].find((status) => !statuses.has(status));
        const status = Date.now() < upAt ? outageStatus : bySize(body);
        if (!status) return response.destroy();
        statuses.add(status);
        if (status === 200) stored.push(body);
        response.writeHead(status).end();
      });
      assert.equal(code, 0, output);
      assert.deepEqual([...statuses].sort(), [200, 413, 503, 522]);
      assert.deepEqual(stored.flatMap((body) => body.split('\n')).sort(), rows.toSorted());
    });

    test(`exits with the error, on ${node}`, async (t) => {
      for (const [name, [file, statusOf, message]] of Object.entries(FAILURES)) {
        await t.test(`for ${name}`, async (t) => {
          const { code, output } = await ship(t, node, file, (response, ...request) =>
            response.writeHead(statusOf(...request), { location: '/login?next=1' }).end(),
          );
          assert.equal(code, 1, output);
          assert.match(output, message);
        });
      }
    });
  }
});
