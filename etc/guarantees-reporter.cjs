// A Jest reporter that writes test/marbles/README.md from the marble tests that have just passed.
const { writeFile } = require('node:fs/promises');
const { basename, join } = require('node:path');
const prettier = require('prettier');

const page = join(__dirname, '../test/marbles/README.md');

const INTRODUCTION = `# Marble tests

<!-- Written by \`npm run docs:guarantees\`. To change a line, rename its test. -->

Each line is the name of a test that runs in virtual time, one frame a millisecond.
[The manual](../../docs/timing.md) has the main guarantees.

To run one, give Jest a part of its name: \`npx jest test/marbles -t 'before any newer one'\`.`;

const escape = (text) => text.replace(/[\\*_<[`]/g, '\\$&');

/** One file: its tests under the titles of their `describe` blocks. */
function section({ testFilePath, testResults }) {
  const name = basename(testFilePath, '.test.ts');
  const groups = new Map([['', []]]);
  for (const { ancestorTitles, title, status } of testResults) {
    if (status !== 'passed') continue;
    const subject = ancestorTitles.join(', ');
    const heading = subject === name ? '' : subject;
    groups.set(heading, [...(groups.get(heading) ?? []), `- ${escape(title)}`]);
  }
  return [
    `## [${name}](${basename(testFilePath)})`,
    ...[...groups].flatMap(([heading, lines]) => [
      heading && `### ${escape(heading)}`,
      lines.join('\n'),
    ]),
  ];
}

module.exports = class GuaranteesReporter {
  async onRunComplete(_, { numFailedTestSuites, testResults, wasInterrupted }) {
    if (numFailedTestSuites || wasInterrupted) return;
    const files = testResults.toSorted((a, b) =>
      a.testFilePath.localeCompare(b.testFilePath, 'en'),
    );
    const text = [INTRODUCTION, ...files.flatMap(section)].join('\n\n');
    await writeFile(page, await prettier.format(text, { filepath: page }));
  }
};
