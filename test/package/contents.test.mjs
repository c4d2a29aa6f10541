import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pack, root, run, tool } from './project.mjs';

const tarball = await pack();

test('the tarball holds the build, the manifest, the licence and the README alone', async () => {
  const files = (await run(root, 'tar', '-tzf', tarball)).split('\n');
  const expected = /^package\/(dist\/[\w-]+\.(m?js|d\.m?ts)|package\.json|LICENSE|README\.md)$/;
  for (const file of ['LICENSE', 'README.md']) assert.ok(files.includes(`package/${file}`), file);
  assert.deepEqual(
    files.filter((file) => !expected.test(file)),
    [],
  );
});

test('publint has no error or warning', async () => {
  await tool('publint', 'run', tarball, '--strict');
});

test('attw finds the right types in every resolution mode', async () => {
  await tool('attw', tarball, '--no-definitely-typed');
});

test('an app that imports one operator stays within that operator’s size limit', async (t) => {
  const results = JSON.parse(await tool('size-limit', '--json'));
  assert.notDeepEqual(results, []);
  for (const { name, size, sizeLimit } of results) {
    t.diagnostic(`${name}: ${size} of ${sizeLimit} bytes`);
    assert.ok(size > 0 && size <= sizeLimit, name);
  }
});

test('the public API is the one reported in etc/', async () => {
  await run(root, process.execPath, 'etc/report-api.mjs');
});
