// Finds the TypeScript samples in the manual and in the doc comments of src/.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { visit } from 'unist-util-visit';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const folder = fileURLToPath(new URL('samples', import.meta.url));

export const filesIn = (path, ending, recursive) =>
  readdirSync(join(root, path), { recursive })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${path}/${name}`);

/** Leaves only the text of doc comments, each line where it was. */
const commentsOf = (source) =>
  source
    .split('\n')
    .map((line) => /^\s*\* (.*)/.exec(line)?.[1] ?? '')
    .join('\n');

function samplesIn(page) {
  const text = readFileSync(join(root, page), 'utf8');
  const found = [];
  visit(
    fromMarkdown(page.endsWith('.ts') ? commentsOf(text) : text),
    'code',
    (node, at, parent) => {
      if (node.lang !== 'ts' && node.lang !== 'typescript') return;
      const { line } = node.position.start;
      const isTest = /^test\(/m.test(node.value);
      const next = parent.children[at + 1];
      found.push({
        place: `${page}:${line}`,
        stem: join(folder, `${page.replace(/\W/g, '-')}-${line}${isTest ? '.test' : ''}`),
        code: node.value,
        // A text block straight after a sample is what that sample prints.
        output: next?.lang === 'text' ? next.value : undefined,
      });
    },
  );
  return found;
}

export const manual = filesIn('docs', '.md', false);

const all = ['README.md', ...manual, ...filesIn('src', '.ts', true)].flatMap(samplesIn);
const needsAngular = ({ place, code }) =>
  place.startsWith('docs/angular.md') || (place.startsWith('README') && code.includes('@angular/'));

/** test/integration compiles and runs these, where Angular is installed. */
export const angularSamples = all.filter(needsAngular);
export const samples = all.filter((sample) => !needsAngular(sample));
