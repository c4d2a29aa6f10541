import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import ts from 'typescript';
import { angularSamples, filesIn, manual, root, samples } from '../samples.mjs';

const read = (path) => readFileSync(join(root, path), 'utf8');
const on = (page, all) => all.filter(({ place }) => place.startsWith(page));

/** The names given to `test` in a file. */
function testsIn(path) {
  const names = [];
  const visit = (node) => {
    if (ts.isCallExpression(node) && node.expression.text === 'test') {
      names.push(node.arguments[0].text);
    }
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(path, read(path), ts.ScriptTarget.Latest));
  return names;
}

test('the manual has at most 20,000 words', () => {
  const words = manual.flatMap((page) => read(page).match(/\S+/g)).length;
  assert.ok(words <= 20_000, `It has ${words}`);
});

test('the README links to every page, and some page shows each picture', () => {
  const [readme, pages] = [read('README.md'), manual.map(read).join()];
  for (const page of manual) assert.ok(readme.includes(`](${page})`), page);
  for (const path of filesIn('docs/images', '')) {
    assert.ok(pages.includes(`](${path.replace('docs/', '')})`), path);
  }
});

for (const page of ['docs/guide.md', 'docs/pipelines.md']) {
  test(`no sample of ${page} has over 25 lines`, () => {
    assert.notDeepEqual(on(page, samples), []);
    for (const { place, code } of on(page, samples))
      assert.ok(code.split('\n').length <= 25, place);
  });
}

test("the README's Angular sample is one of those that the Angular page's tests run", () => {
  const [{ code }, ...others] = on('README.md', angularSamples);
  assert.deepEqual(others, []);
  assert.ok(on('docs/angular.md', angularSamples).some((sample) => sample.code === code));
});

test('each timing guarantee is the name of a marble test in the file that it links to', () => {
  const [, section] = read('docs/timing.md').split('\n## ');
  const guarantees = section.match(/^- .*/gm);
  for (const guarantee of guarantees) {
    const links = [...guarantee.matchAll(/\[([^\]]+)\]\(\.\.\/(test\/marbles\/[^)]+)\)/g)];
    assert.notDeepEqual(links, [], guarantee);
    for (const [, name, path] of links) assert.ok(testsIn(path).includes(name), `${path}: ${name}`);
  }
});
