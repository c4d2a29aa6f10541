// What linked stages, `onDrop`, `batchWritable` and `ordered` promise, held to real processes.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { fromLines, positionIn } from './pipelines/files.mjs';
import { numbers, startProgram, temporaryFolder } from './pipelines/harness.mjs';
import { endpoint } from './support/endpoint.mjs';
import { until } from './support/processes.mjs';

function setUp(t, program, settings) {
  const folder = temporaryFolder(t);
  const files = { position: '-1', stored: '', dropped: '' };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const idsIn = (name) => fromLines(readFileSync(join(folder, name), 'utf8'));
  const position = () => positionIn(folder);
  const start = () => startProgram(t, program, { folder, ...settings });

  function assertKeptUpTo(lastId) {
    const kept = new Set([...idsIn('stored'), ...idsIn('dropped')]);
    const lost = numbers(lastId + 1).filter((id) => !kept.has(id));
    assert.equal(lost.length, 0, `${lost.length} are passed and lost, from ${lost[0]} on`);
  }
  async function killThriceAndFinish() {
    for (let kill = 0; kill < 3; kill++) {
      const before = position();
      const run = start();
      await until('the position has moved', () => position() > before + 500);
      assert.equal(await run.stop('SIGKILL'), 'SIGKILL', run.output);
      assertKeptUpTo(position());
    }
    const last = start();
    assert.equal(await last.ended, 0, last.output);
    assert.equal(position(), settings.total - 1);
    assertKeptUpTo(position());
  }
  return { start, idsIn, killThriceAndFinish };
}

describe('in a real process', { concurrency: true }, () => {
  test('a checkpoint passes nothing that a slow later stage has not stored', (t) =>
    setUp(t, 'stages.mjs', { total: 50_000 }).killThriceAndFinish());

  test('a checkpoint and the end wait for an async onDrop', async (t) => {
    const { killThriceAndFinish, idsIn } = setUp(t, 'keep-drops.mjs', { total: 20_000 });
    await killThriceAndFinish();
    assert.equal(new Set(idsIn('dropped')).size, 400);
  });

  for (const producer of ['loop', 'pipeline']) {
    test(`when a ${producer} into batchWritable resolves, all 100,000 rows are stored`, async (t) => {
      const { start, idsIn } = setUp(t, 'write-rows.mjs', { total: 100_000, producer });
      const run = start();
      assert.equal(await run.ended, 0, run.output);
      assert.deepEqual(idsIn('stored'), numbers(100_000));
    });
  }

  test('50,000 ordered results are in place, and a stalled request parks three batches', async (t) => {
    const file = join(temporaryFolder(t), 'vectors');
    const STALLED = 20_000;
    let overtaking = 0;
    let parked;
    const failed = new Set();
    const url = await endpoint(t, async (response, body) => {
      const ids = JSON.parse(body).map(Number);
      const [first] = ids;
      if (first > STALLED) overtaking++;
      if (first === STALLED) {
        await until('it is overtaken', () => overtaking >= 3);
        await pause(500);
        parked = overtaking;
      }
      if (first % 7000 === 0 && ids.length > 30) return response.writeHead(413).end();
      if (first % 9000 === 500 && !failed.has(first)) {
        failed.add(first);
        return response.writeHead(503).end();
      }
      await pause(first % 11);
      response.end(JSON.stringify(ids.map((id) => [id, -id])));
    });

    const run = startProgram(t, 'embed-in-order.mjs', { file, total: 50_000, url });
    assert.equal(await run.ended, 0, run.output);
    const wanted = numbers(50_000).map((id) => `${id},${-id}`);
    assert.deepEqual(readFileSync(file, 'utf8').trimEnd().split('\n'), wanted);
    assert.equal(parked, 3);
  });
});
