import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { test } from 'node:test';
import { createGunzip, gunzipSync } from 'node:zlib';
import { installExample } from './support/install.mjs';
import { peakMb, startNode } from './support/processes.mjs';

const HEAP_MB = 64;
const script = join(installExample('worker-pool'), 'reshard.js');
const md5 = (text) => createHash('md5').update(text).digest('hex');

async function inFolder(t) {
  const folder = await mkdtemp(join(tmpdir(), 'worker-pool-'));
  t.after(() => rm(folder, { recursive: true }));
  const out = join(folder, 'shards');
  const reshard = (...args) => startNode(t, HEAP_MB, script, ['--out', out, ...args]);
  return { folder, out, reshard };
}

test('uneven inputs of four times the heap become even shards with every line once', async (t) => {
  const { folder, out, reshard } = await inFolder(t);
  const unseen = new Set();
  let bytes = 0;
  function* linesOf(input, count) {
    for (let at = 0; at < count; at++) {
      const line = `${input}:${at}:`.padEnd(at % 10 ? 100 : 50_000, md5(`${at}`));
      unseen.add(md5(line));
      bytes += line.length + 1;
      yield `${line}\n`;
    }
  }
  const counts = [32_000, 12_000, 12_000, 4000, 333, 1];
  const files = counts.map((_, input) => join(folder, `${input}.txt`));
  for (const [input, file] of files.entries()) {
    await pipeline(linesOf(input, counts[input]), createWriteStream(file));
  }
  assert.ok(bytes > 4 * HEAP_MB * 2 ** 20);

  const run = reshard('--workers', '4', ...files);
  assert.equal(await run.ended, 0, run.output);
  assert.match(run.output, new RegExp(`Wrote ${unseen.size} lines`));

  const sizes = [];
  for (const shard of await readdir(out)) {
    const input = createReadStream(join(out, shard)).pipe(createGunzip());
    let size = 0;
    for await (const line of createInterface({ input })) {
      assert.ok(unseen.delete(md5(line)), `${line.slice(0, 20)} is changed or came twice`);
      size++;
    }
    sizes.push(size);
  }
  assert.equal(unseen.size, 0);
  assert.equal(sizes.length, 4);
  assert.ok(Math.max(...sizes) - Math.min(...sizes) <= 100, `${sizes}`);
  t.diagnostic(`${Math.round(bytes / 1e6)} MB, shards ${sizes}, peak RSS ${peakMb(run)} MB`);
});

test('a BOM, blank lines, CRLF, a last line without a newline and an empty file lose nothing', async (t) => {
  const { folder, out, reshard } = await inFolder(t);
  const files = [join(folder, 'odd.txt'), join(folder, 'empty.txt')];
  await writeFile(files[0], '\ufeffa\r\n\n日本語');
  await writeFile(files[1], '');
  const run = reshard('--workers', '1', ...files);
  assert.equal(await run.ended, 0, run.output);
  assert.equal(String(gunzipSync(await readFile(join(out, 'shard-0.gz')))), 'a\r\n\n日本語\n');
});

for (const [what, content, problem] of [
  ['Latin-1', Buffer.from('a\ncaf\xe9\n', 'latin1'), /not valid for encoding utf-8/],
  ['a last character cut short', Buffer.from('a\n日').subarray(0, -1), /not valid for encoding/],
  ['a line past the limit', 'x'.repeat(9_000_000), /a line is over 8,000,000 characters/],
]) {
  test(`an input with ${what} is refused by name`, async (t) => {
    const { folder, reshard } = await inFolder(t);
    await writeFile(join(folder, 'odd.txt'), content);
    const run = reshard('--workers', '1', join(folder, 'odd.txt'));
    assert.equal(await run.ended, 1, run.output);
    assert.match(run.output, new RegExp(`odd\\.txt: .*${problem.source}`));
  });
}

test('a missing input is named, and the exit code says so', async (t) => {
  const { folder, reshard } = await inFolder(t);
  const run = reshard(join(folder, 'absent.txt'));
  assert.equal(await run.ended, 1, run.output);
  assert.match(run.output, /ENOENT.*absent\.txt/);
});

test('an output folder that exists is refused, not added to', async (t) => {
  const { out, reshard } = await inFolder(t);
  await mkdir(out);
  const run = reshard(script);
  assert.equal(await run.ended, 1, run.output);
  assert.match(run.output, /EEXIST.*shards/);
  assert.deepEqual(await readdir(out), []);
});
