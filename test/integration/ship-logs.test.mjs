import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Endpoint } from '../../examples/ship-logs/endpoint.mjs';
import { readLines } from '../../examples/ship-logs/input.mjs';
import { start, until } from './support/processes.mjs';

const main = fileURLToPath(new URL('../../examples/ship-logs/main.mjs', import.meta.url));
const run = (...args) => start(process.execPath, [main, ...args]);

/** An endpoint, and a way to start shippers to it that all use one folder. */
async function setUp(t) {
  const endpoint = new Endpoint();
  const url = await endpoint.listen();
  const folder = mkdtempSync(join(tmpdir(), 'ship logs '));
  t.after(() => (endpoint.close(), rmSync(folder, { recursive: true })));
  return { endpoint, startShipper: () => run('--url', url, '--folder', folder) };
}

test('with no arguments it loses nothing to an outage and a kill -9', async () => {
  const demo = run();
  assert.equal(await demo.ended, 0, demo.output);
  assert.match(demo.output, /Ledger: 3500 logged, 3500 received, \d+ repeated, 0 lost\n$/);
});

test('lines that are refused are kept, and the next run sends them first', async (t) => {
  const { endpoint, startShipper } = await setUp(t);
  endpoint.status = 401;
  const refused = startShipper();
  refused.input.end('one\r\n\n"two" \\ 日本\n');
  assert.equal(await refused.ended, 1);
  assert.match(refused.output, /401.*\nLines: 3 in all, 0 sent, 3 kept, 0 dropped\n$/s);

  endpoint.status = 204;
  const next = startShipper();
  next.input.end('no newline');
  assert.deepEqual(
    [await next.ended, next.output],
    [0, 'Lines: 4 in all, 4 sent, 0 kept, 0 dropped\n'],
  );
  assert.deepEqual([...endpoint.lines.values()], ['one', '', '"two" \\ 日本', 'no newline']);
});

test('a byte order mark, bad UTF-8 and a huge line cost no line', async (t) => {
  const { endpoint, startShipper } = await setUp(t);
  const shipper = startShipper();
  const huge = 'x'.repeat(5_000_000);
  shipper.input.write(`\ufefffirst\r\n${huge}\n`);
  shipper.input.end(Buffer.from('a\xffb\ncut \xe2', 'latin1'));
  assert.equal(await shipper.ended, 0, shipper.output);
  const lines = [...endpoint.lines.values()].map((line) => (line === huge ? 'huge' : line));
  assert.deepEqual(lines, ['first', 'huge', 'a\ufffdb', 'cut \ufffd']);
});

test('input is paused while a megabyte of it is not yet stored', async () => {
  const stream = new PassThrough();
  const input = readLines(stream);
  const events = [];
  input.lines$.subscribe((line) => events.push({ line }));
  for (let count = 0; count < 15; count++) stream.write('x'.repeat(100_000) + '\n');
  await until('it pauses', () => stream.isPaused());
  assert.equal(events.length, 10);
  input.onTaken(events);
  await until('the rest is read', () => events.length === 15);

  input.close();
  input.onTaken(events.slice(10));
  assert.ok(stream.isPaused(), 'what comes after a signal is left unread');
});

test('an outage is told once, and its lines arrive afterwards', async (t) => {
  const { endpoint, startShipper } = await setUp(t);
  endpoint.status = 503;
  const shipper = startShipper();
  shipper.input.write('one\n');
  await until('it has tried twice', () => endpoint.refusals >= 2);
  endpoint.status = 204;
  await until('the line arrives', () => endpoint.lines.size);
  shipper.input.end();
  assert.equal(await shipper.ended, 0);
  assert.match(shipper.output, /^Retrying after: .*503\nLines: 1 in all, 1 sent/);
});

test('SIGTERM ends it as the end of its input does', async (t) => {
  const { endpoint, startShipper } = await setUp(t);
  const shipper = startShipper();
  shipper.input.write('one\n');
  await until('the line arrives', () => endpoint.lines.size);
  assert.equal(await shipper.stop('SIGTERM'), 0);
  assert.equal(shipper.output, 'Lines: 1 in all, 1 sent, 0 kept, 0 dropped\n');
});

test('a bad address gets the usage', async () => {
  const shipper = run('--url', '127.0.0.1/logs');
  assert.equal(await shipper.ended, 2);
  assert.match(shipper.output, /^--url takes an address .*\nUsage: /);
});
