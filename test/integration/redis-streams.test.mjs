import assert from 'node:assert/strict';
import { mkdir, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { installExample } from './support/install.mjs';
import { freePort, peakMb, start, startNode, until, untilPrinted } from './support/processes.mjs';
import { findProgram } from './support/programs.mjs';

const HEAP_MB = 64;
const redisServer = findProgram('redis-server', 'redis-server');
const script = join(installExample('redis-streams'), 'consume.js');
const { createClient } = createRequire(script)('@redis/client');

const nameOf = ({ pid }) => `${hostname()}-${pid}`;
const bodyOf = (n) => `${n} "é"\n`.padEnd(n % 5 ? 200 : 50_000, 'x');

async function setUp(t) {
  const folder = await mkdtemp(join(tmpdir(), 'redis-streams-'));
  const out = join(folder, 'archive');
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  const server = start(redisServer, ['--bind', '127.0.0.1', '--port', port, '--save', ''], {
    cwd: folder,
  });
  const redis = createClient({ url, socket: { reconnectStrategy: false } }).on('error', () => {});
  const consumers = [];
  t.after(async () => {
    await Promise.all([...consumers, server].map((started) => started.stop('SIGKILL')));
    await rm(folder, { recursive: true });
  });
  await untilPrinted(server, 'Ready to accept connections');
  await redis.connect();

  const sent = new Map();
  const groupInfo = async () => (await redis.xInfoGroups('events'))[0];
  return {
    server,
    redis,
    out,
    sent,
    groupInfo,
    async send(count) {
      for (const last = sent.size + count; sent.size < last;) {
        const numbers = Array.from({ length: 100 }, (_, at) => sent.size + at);
        const add = async (n) => sent.set(await redis.xAdd('events', '*', { body: bodyOf(n) }), n);
        await Promise.all(numbers.map(add));
      }
    },
    async startConsumer(...nodeFlags) {
      const args = ['--url', url, '--stream', 'events', '--out', out, '--claim-after-ms', '2000'];
      const consumer = startNode(t, HEAP_MB, script, args, nodeFlags);
      consumers.push(consumer);
      await untilPrinted(consumer, 'is reading');
      return consumer;
    },
    pendingOf: (consumer) =>
      redis.xPendingRange('events', 'archivers', '-', '+', 1e6, { consumer: nameOf(consumer) }),
    untilDrained: () =>
      until('every entry is acknowledged', async () => {
        const { pending, lag } = await groupInfo();
        return pending === 0 && lag === 0;
      }),
    /** Checks that every entry is archived intact, and counts the entries of each file. */
    async checkArchive() {
      const missing = new Set(sent.keys());
      const counts = [];
      for (const file of (await readdir(out)).filter((name) => name.endsWith('.ndjson'))) {
        const lines = (await readFile(join(out, file), 'utf8')).trimEnd().split('\n');
        for (const { id, message } of lines.map((line) => JSON.parse(line))) {
          assert.ok(message.body === bodyOf(sent.get(id)), `${id} is changed`);
          missing.delete(id);
        }
        counts.push([file, lines.length]);
      }
      assert.deepEqual([...missing], []);
      return counts;
    },
  };
}

test('when one of three consumers is killed in mid-run, every entry is still archived', async (t) => {
  const { send, sent, startConsumer, pendingOf, untilDrained, checkArchive, out } = await setUp(t);
  const consumers = await Promise.all([startConsumer(), startConsumer(), startConsumer()]);
  const [victim, ...survivors] = consumers;
  const hasWritten = (files, consumer) => files.some((f) => f.startsWith(`${nameOf(consumer)}-`));

  await send(2000);
  await until('all three have written', async () => {
    await send(100);
    const files = await readdir(out);
    return consumers.every((consumer) => hasWritten(files, consumer));
  });
  // Frozen first, so that it is known to die with entries in hand.
  const orphans = await until('the victim is frozen while it holds entries', async () => {
    victim.signal('SIGCONT');
    await send(300);
    victim.signal('SIGSTOP');
    await send(300);
    return (await pendingOf(victim)).length;
  });
  assert.equal(await victim.stop('SIGKILL'), 'SIGKILL');
  await send(4000);

  await untilDrained();
  for (const survivor of survivors) assert.equal(await survivor.stop('SIGINT'), 0, survivor.output);
  const written = (await checkArchive()).reduce((total, [, count]) => total + count, 0);
  t.diagnostic(
    `${sent.size} entries, ${orphans} orphaned, ${written - sent.size} written twice, ` +
      `peak RSS ${survivors.map(peakMb).join(' and ')} MB`,
  );
});

test('a backlog of several times the heap survives SIGTERM and a new consumer', async (t) => {
  const { send, startConsumer, groupInfo, untilDrained, checkArchive } = await setUp(t);
  await send(20_000);
  const first = await startConsumer();
  await until('it has begun', async () => (await groupInfo()).lag < 20_000);
  assert.equal(await first.stop('SIGTERM'), 0, first.output);
  assert.ok((await groupInfo()).lag > 0);
  await startConsumer();
  await untilDrained();
  await checkArchive();
});

test('an entry whose write fails is not acknowledged', async (t) => {
  const { send, startConsumer, groupInfo, out } = await setUp(t);
  const consumer = await startConsumer();
  await rm(out, { recursive: true });
  await send(100);
  assert.equal(await consumer.ended, 1, consumer.output);
  assert.match(consumer.output, /ENOENT/);
  const { pending, lag } = await groupInfo();
  assert.ok(pending > 0);
  assert.equal(pending + lag, 100);
});

test('an entry is not acknowledged until its folder is synced', async (t) => {
  const { redis, startConsumer, groupInfo, out } = await setUp(t);
  await mkdir(out);
  const fault = new URL('./support/fail-folder-sync.mjs', import.meta.url).href;
  const consumer = await startConsumer('--import', fault);
  await redis.xAdd('events', '*', { a: '1' });
  assert.equal(await consumer.ended, 1, consumer.output);
  assert.match(consumer.output, /The folder cannot be synced/);
  assert.match((await readdir(out)).join(), /\.ndjson$/);
  assert.equal((await groupInfo()).pending, 1);
});

test('new and claimed entries keep every byte and field, and trimmed ones are reported', async (t) => {
  const { redis, startConsumer, untilDrained, out } = await setUp(t);
  const bytes = Buffer.from([0xff, 0xfe]);
  const shapes = [
    [['a', bytes], '"fields":[["a",{"base64":"//4="}]]'],
    [[bytes, 'a'], '"fields":[[{"base64":"//4="},"a"]]'],
    [['a', '1', 'b', '2', 'a', '3'], '"fields":[["a","1"],["b","2"],["a","3"]]'],
    [['b', '', '2', 'x', '1', 'y'], '"message":{"b":"","2":"x","1":"y"}'],
    [['__proto__', 'x', '', '\ufeff\0\n🦀'], '"message":{"__proto__":"x","":"\ufeff\\u0000\\n🦀"}'],
  ];
  const expected = [];
  async function addShapes() {
    for (const [fields, json] of shapes) {
      const id = await redis.sendCommand(['XADD', 'events', '*', ...fields]);
      expected.push(`{"id":"${id}",${json}}`);
    }
  }
  for (const id of ['1-0', '2-0']) await redis.xAdd('events', id, { a: 'trimmed' });
  await addShapes();
  await redis.xGroupCreate('events', 'archivers', '0');
  await redis.xReadGroup('archivers', 'dead', { key: 'events', id: '>' });
  await redis.xTrim('events', 'MINID', '3-0');
  await addShapes();

  const consumer = await startConsumer();
  await untilDrained();
  assert.equal(await consumer.stop('SIGINT'), 0, consumer.output);
  assert.match(consumer.output, /Deleted from the stream while pending.*: 1-0 2-0\n/);
  const files = await Promise.all((await readdir(out)).map((file) => readFile(join(out, file))));
  // A slow run may claim its own entries, and write them twice.
  assert.deepEqual(new Set(files.join('').trimEnd().split('\n')), new Set(expected));
});

test('a consumer that loses Redis says so and exits', async (t) => {
  const { server, startConsumer } = await setUp(t);
  const consumer = await startConsumer();
  await server.stop('SIGKILL');
  assert.equal(await consumer.ended, 1, consumer.output);
  assert.match(consumer.output, /closed|ECONNRESET/i);
});
