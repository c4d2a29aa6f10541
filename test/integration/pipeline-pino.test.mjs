// The manual's pino transport, in pino's own worker thread.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { numbers, recipeUrl, startProgram } from './pipelines/harness.mjs';
import { endpoint } from './support/endpoint.mjs';
import { freePort, untilPrinted } from './support/processes.mjs';

const sample = recipeUrl('transport');

async function setUp(t, statusOf = () => 204) {
  const received = [];
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  function answer(response, body) {
    const lines = body.split('\n').map((line) => JSON.parse(line));
    const status = statusOf(lines);
    if (status === 204) received.push(...lines);
    response.writeHead(status).end();
  }
  return {
    listen: () => endpoint(t, answer, port),
    received,
    ids: () => received.map(({ id }) => id),
    startApp: (settings) => startProgram(t, 'log.mjs', { sample, url, ...settings }),
  };
}

describe('the pino transport', () => {
  for (const [ending, isAbrupt] of [
    ['ends', false],
    ['calls process.exit()', true],
  ]) {
    test(`an app logs 1,000 lines and ${ending} while the receiver is down for 2 s, and all arrive`, async (t) => {
      const { listen, ids, startApp } = await setUp(t);
      const app = startApp({ count: 1000, isAbrupt });
      await untilPrinted(app, 'logged');
      await pause(2000);
      await listen();
      assert.equal(await app.ended, 0, app.output);
      assert.deepEqual(ids(), numbers(1000));
    });
  }

  test('lines stay whole, though pino cuts 10 MB of them wherever its buffer ends', async (t) => {
    const { listen, received, ids, startApp } = await setUp(t);
    await listen();
    const app = startApp({ count: 5000, padding: 1000 });
    assert.equal(await app.ended, 0, app.output);
    assert.deepEqual(ids(), numbers(5000));
    const messages = new Set(received.map(({ msg }) => msg));
    assert.deepEqual([...messages], [`"日本"\u2028\n${'é'.repeat(1000)}`]);
  });

  test('a batch that is refused is warned of, and the later ones arrive', async (t) => {
    const { listen, ids, startApp } = await setUp(t, ([{ id }]) => (id === 0 ? 400 : 204));
    await listen();
    const app = startApp({ count: 1000, padding: 1000 });
    assert.equal(await app.ended, 0, app.output);
    const dropped = Number(/dropped (\d+).*400/.exec(app.output)?.[1]);
    assert.ok(dropped < 1000, app.output);
    assert.deepEqual(ids(), numbers(1000 - dropped, dropped));
  });
});
