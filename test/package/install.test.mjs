import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  entryPoints,
  manifest,
  newFolder,
  nodes,
  pack,
  projectWith,
  root,
  run,
} from './project.mjs';

const byTenBytes = [['aaaa', 'bbbb'], ['日本語'], ['é']];
const JOB = {
  bufferByBytes: byTenBytes,
  bufferTimeOrSize: [['aaaa', 'bbbb', '日本語'], ['é']],
  budgetedBuffer: byTenBytes,
  waitThenDrop: [4, 4, 3, 1],
  batchMap: byTenBytes,
  batchMapFrom: byTenBytes,
  ledger: { processed: 8, retried: 8, heldBytes: 0 },
  pulledFromFirehose: 2,
  workers: [0, 1, 0, 1],
  hasMemoryLimit: true,
};
/** What fixtures/entry-points.mjs makes with each. */
const RESULTS = {
  'rxjs-batching': ['A', 'B'],
  'rxjs-batching/spread': [0, 1, 0],
  'rxjs-batching/http': ['a'],
  'rxjs-batching/outbox': ['a', 'b'],
  'rxjs-batching/node': ['a', '日本語'],
  'rxjs-batching/browser': false,
  'rxjs-batching/angular': ['A', 'B', 0],
  'rxjs-batching/otel': true,
};
const ANGULAR = `@angular/core@${manifest.devDependencies['@angular/core']}`;

const tarball = await pack();

if (process.env.CI) {
  test('in CI these tests run on Node 20, 22 and 24', async () => {
    const versions = await Promise.all(nodes.map((node) => run(root, node, '--version')));
    const missing = [20, 22, 24].filter(
      (major) => !versions.some((v) => v.startsWith(`v${major}.`)),
    );
    assert.deepEqual(missing, [], `No Node ${missing.join(' or ')} in EXTRA_NODES; see .ci/run`);
  });
}

async function runsTheJob(project, node) {
  for (const file of ['import.mjs', 'require.cjs']) {
    assert.deepEqual(JSON.parse(await run(project, node, file)), JOB, file);
  }
}

for (const rxjs of ['7.2.0', '7.8']) {
  test(`installed from its tarball beside rxjs ${rxjs}`, async (t) => {
    const project = await projectWith(tarball, `rxjs@${rxjs}`);
    for (const node of nodes) {
      const on = `on Node ${await run(project, node, '--version')}`;
      await t.test(`it runs a job by import and by require ${on}`, () => runsTheJob(project, node));
      await t.test(`budgets, metrics and errors pass between its two builds ${on}`, async () => {
        assert.equal(await run(project, node, 'mixed.mjs'), 'both ways');
      });
    }
  });
}

async function runsEach(project, node, entries) {
  const expected = Object.fromEntries(entries.map((entry) => [entry, RESULTS[entry]]));
  const { results, names } = JSON.parse(await run(project, node, 'entry-points.mjs', ...entries));
  assert.deepEqual(results, { import: expected, require: expected });
  assert.deepEqual(names.import, names.require);
}

test('installed alone, it brings only rxjs, and every entry point but Angular’s runs', async () => {
  const project = await projectWith(tarball);
  const installed = readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.');
  assert.deepEqual(installed, ['rxjs', 'rxjs-batching', 'tslib']);
  const entries = entryPoints.filter((entry) => entry !== 'rxjs-batching/angular');
  for (const node of nodes) await runsEach(project, node, entries);
});

test('installed beside Angular, without its compiler, every entry point runs', async () => {
  const project = await projectWith(tarball, ANGULAR);
  for (const node of nodes) await runsEach(project, node, entryPoints);
});

test('installed from a git URL, it builds itself, and every entry point runs', async () => {
  // A repository of the working tree, so that changes not yet committed are tested too.
  const repository = newFolder();
  const git = (...args) => run(root, 'git', `--git-dir=${repository}`, ...args);
  await git('init', '--bare');
  await git('--work-tree=.', 'add', '--all');
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  await git(...settings.flatMap((it) => ['-c', it]), '--work-tree=.', 'commit', '-m', 'Snapshot');

  const project = await projectWith(`git+${pathToFileURL(repository)}`, ANGULAR);
  await runsTheJob(project, process.execPath);
  await runsEach(project, process.execPath, entryPoints);
});
