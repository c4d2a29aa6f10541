import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { start } from './support/processes.mjs';

test('without its server a test fails, and says what to install', async () => {
  const runner = fileURLToPath(new URL('./run.mjs', import.meta.url));
  const run = start(process.execPath, [runner, 'redis-streams'], { env: { PATH: '' } });
  assert.equal(await run.ended, 1, run.output);
  assert.match(run.output, /sudo apt-get install redis-server/);
});
