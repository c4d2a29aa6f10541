// The command of docs/guide.md, word for word.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { endpoint } from './support/endpoint.mjs';
import { start } from './support/processes.mjs';

const root = fileURLToPath(new URL('../..', import.meta.url));
const page = readFileSync(join(root, 'docs/guide.md'), 'utf8');
const [, sample] = /^#+ Keep what could not be sent.*?```ts\n(.*?)```/ms.exec(page);

test('a command keeps what it could not send, exits with 1, and sends it first the next time', async (t) => {
  const cwd = mkdtempSync(join(tmpdir(), 'outbox-cli-'));
  t.after(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(root, join(cwd, 'node_modules/rxjs-batching'));
  writeFileSync(join(cwd, 'send.mjs'), sample);
  const received = [];

  async function send(status, ...messages) {
    const url = await endpoint(t, (response, body) => {
      if (status === 200) received.push(...JSON.parse(body));
      response.writeHead(status).end();
    });
    const command = start(process.execPath, ['send.mjs', url, ...messages], { cwd });
    return [await command.ended, /(\d+) kept for the next run/.exec(command.output)?.[1]];
  }

  assert.deepEqual(await send(503, 'a', 'b'), [1, '2']);
  assert.deepEqual(await send(400, 'c'), [1, '3']);
  assert.deepEqual(await send(200, 'd'), [0, undefined]);
  assert.deepEqual(await send(200), [0, undefined]);
  assert.deepEqual(received, ['a', 'b', 'c', 'd']);
});
