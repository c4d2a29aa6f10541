import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const docs = join(__dirname, '../../docs');
const page = readFileSync(join(docs, 'guarantees.md'), 'utf8');

const links = new Map(
  [...page.matchAll(/^\[(\w+)\]: (\.\.\/test\/marbles\/.+)$/gm)].map(([, label, path]) => [
    label,
    path,
  ]),
);

const rows = page
  .split('\n')
  .filter((line) => /^\| (?!Guarantee |-)/.test(line))
  .map((line) => line.split('|').map((cell) => cell.trim()))
  .map(([, , link, name]) => ({ file: link.slice(1, -1), name }));

/** A test that runs in several variants is known by its name without the `(${variant})`. */
function namesIn(file) {
  const code = readFileSync(join(docs, links.get(file)), 'utf8');
  const calls = code.matchAll(/^\s*(?:test|it)\(\s*(['"`])(.+?)\1,/gm);
  return [...calls].map(([, , name]) => name.replace(/ \(\$\{.*\)$/, ''));
}

it('every guarantee in the docs names a marble test that exists', () => {
  expect(rows).not.toEqual([]);
  expect(rows.filter(({ file, name }) => !namesIn(file).includes(name))).toEqual([]);
});
