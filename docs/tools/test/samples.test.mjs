import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { folder, root, samples } from '../samples.mjs';

const node = (...args) =>
  execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8', stdio: 'pipe' });

for (const { place, stem, output } of samples.filter((sample) => sample.output)) {
  test(`the sample at ${place} prints what the page says`, () => {
    assert.equal(node(`${stem}.js`), `${output}\n`);
  });
}

test("the README's example is also plain JavaScript", () => {
  const [{ code, output }] = samples;
  assert.equal(node('--input-type=module', '--eval', code), `${output}\n`);
});

test('the samples that are tests pass in Jest', () => {
  const report = JSON.parse(
    node('node_modules/jest/bin/jest.js', '-i', '--json', '--roots', folder),
  );
  const expected = samples.filter(({ stem }) => stem.endsWith('.test'));
  assert.equal(report.numPassedTestSuites, expected.length);
});
