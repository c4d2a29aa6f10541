import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { start, untilPrinted } from './support/processes.mjs';
import { findProgram } from './support/programs.mjs';

const KILL_ROUNDS = Number(process.env.KILL_ROUNDS ?? 16);
const root = mkdtempSync(join(tmpdir(), 'outbox-test-'));
after(() => rmSync(root, { recursive: true }));

const scriptPath = (name) => fileURLToPath(new URL(`outbox/${name}`, import.meta.url));

function startScript(t, name, ...args) {
  const started = start(process.execPath, [scriptPath(name), ...args]);
  t.after(() => started.stop('SIGKILL'));
  return started;
}

/** Lets `count` processes try for a folder at the same moment, and gives those that got it. */
async function race(t, folder, count) {
  const racers = Array.from({ length: count }, () => startScript(t, 'own.mjs', folder));
  for (const racer of racers) await untilPrinted(racer, 'ready');
  for (const racer of racers) racer.input.write('go\n');
  for (const racer of racers) await untilPrinted(racer, 'result');
  const owners = racers.filter(({ output }) => output.includes('result: owner'));
  for (const loser of racers.filter((racer) => !owners.includes(racer))) {
    assert.match(loser.output, /is in use by another outbox/);
    await loser.stop('SIGKILL');
  }
  return owners;
}

for (const [what, name] of [
  ['spaces', 'my out box'],
  ['200 characters', 'x'.repeat(200)],
]) {
  test(`one of three gets a folder whose owner was killed, with ${what} in its name`, async (t) => {
    const folder = join(root, name);
    for (const count of [1, 3, 3]) {
      const owners = await race(t, folder, count);
      assert.equal(owners.length, 1);
      await owners[0].stop('SIGKILL');
    }
    assert.equal(readdirSync(folder).length, 1, 'only the last owner’s socket is left');
  });
}

test('an owner that is stopped, not dead, keeps its folder', async (t) => {
  const folder = join(root, 'stopped');
  const [owner] = await race(t, folder, 1);
  owner.signal('SIGSTOP');
  assert.deepEqual(await race(t, folder, 1), []);
});

test(`nothing that was stored is lost in ${KILL_ROUNDS} rounds of kill -9`, async (t) => {
  const [folder, journal] = [join(root, 'killed'), join(root, 'journal')];
  for (let round = 0; round < KILL_ROUNDS; round++) {
    const victim = startScript(t, 'victim.mjs', folder, journal, round);
    // One in five dies at any point of starting up, and the others at work.
    if (round % 5) await untilPrinted(victim, 'running');
    await pause(Math.random() * 400);
    assert.equal(await victim.stop('SIGKILL'), 'SIGKILL', victim.output);
    assert.doesNotMatch(victim.output, /is damaged|is missing|Error/);
  }
  const last = startScript(t, 'victim.mjs', folder, journal, 'last');
  assert.equal(await last.ended, 0, last.output);
  assert.match(readdirSync(folder).join(), /^v2-\d+-done-[\w-]+\.outbox$/, 'one snapshot is left');

  const noted = { stored: [], delivered: [] };
  let [isRewriting, killedInRewrite, rewrites] = [false, 0, 0];
  for (const [, what, ids] of readFileSync(journal, 'utf8').matchAll(/^(\w+) (.*)\.$/gm)) {
    noted[what]?.push(...ids.split(','));
    if (what === 'started' && isRewriting) killedInRewrite++;
    if (what === 'rewriting') rewrites++;
    if (!noted[what]) isRewriting = what === 'rewriting';
  }
  t.diagnostic(`${rewrites} rewrites, ${killedInRewrite} of them killed`);
  assert.ok(rewrites > 0);
  const delivered = new Set(noted.delivered);
  const lost = noted.stored.filter((id) => !delivered.has(id));
  t.diagnostic(`${noted.stored.length} stored, ${noted.delivered.length - delivered.size} repeats`);
  assert.ok(noted.stored.length > KILL_ROUNDS);
  assert.deepEqual(lost, []);
});

test('a folder of version 1 is delivered whole and in order, wherever its first run is killed', async (t) => {
  const all = [
    '{"id":1,"text":"plain"}',
    '{"id":2,"text":"é 日本語 😀"}',
    '{"id":3}',
    '"\\ud83d"',
    'null',
  ];
  const linesOf = ({ output }) => output.split('\n').slice(0, -1);
  for (let call = 1; ; call++) {
    const folder = join(root, `old-${call}`);
    cpSync(new URL('../outbox/v1/folder', import.meta.url), folder, { recursive: true });
    const first = startScript(t, 'migrate.mjs', folder, call);
    if ((await first.ended) === 0) return assert.ok(call > 4, 'too few kills');
    const second = startScript(t, 'migrate.mjs', folder);
    assert.equal(await second.ended, 0, second.output);
    const [before, after] = [linesOf(first), linesOf(second)];
    assert.deepEqual([...new Set([...before, ...after])], all);
    assert.deepEqual(after, all.slice(all.length - after.length));
  }
});

/** Runs a script on a disk of 1 MiB and 50 inodes, which is mounted for that process alone. */
async function onSmallDisk(script, ...args) {
  const disk = mkdtempSync(join(root, 'disk'));
  const mountAndRun = 'mount -t tmpfs -o size=1m,nr_inodes=50 small "$0" && exec "$@"';
  const started = start(findProgram('unshare', 'util-linux'), [
    ...(process.getuid() === 0 ? [] : ['--map-root-user']),
    ...['--mount', 'sh', '-c', mountAndRun, disk],
    ...[process.execPath, scriptPath(script), disk, ...args],
  ]);
  assert.equal(await started.ended, 0, started.output);
  return started.output;
}

const fillSmallDisk = async (policy) => JSON.parse(await onSmallDisk('fill.mjs', policy, 150));

test('a folder whose owner was killed is drained though the disk has no inode left', async () => {
  assert.equal(await onSmallDisk('no-inodes.mjs'), 'ENOSPC\n100\n0\n');
});

const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);

test("on a full disk, 'drop' loses the newest items, and stores again once there is room", async () => {
  const { written, overload } = await fillSmallDisk('drop');
  const [first] = overload;
  assert.ok(first >= 90, `only ${first} were stored`);
  assert.deepEqual(overload, numbers(first, 150));
  assert.deepEqual(written, [...numbers(0, first), ...numbers(150, 155)]);
});

test("on a full disk, 'dropOldest' loses the oldest items, a record at a time", async () => {
  const { written, overload } = await fillSmallDisk('dropOldest');
  assert.deepEqual([...overload, ...written], numbers(0, 155));
  assert.ok(written.length >= 70, `only ${written.length} were written`);
});
