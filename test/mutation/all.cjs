/* global describe */
const { readdirSync } = require('node:fs');
const { join } = require('node:path');

// Mocha's own, which Jest's is about to replace.
const suite = describe;
require('./jest-globals.cjs');
const { isEngineOnly } = require('./parts.cjs');

// No mutant reaches a child process or the docs, and every survivor would sit through the searches.
const LEFT_OUT = /processExit|properties\/batches|outbox\/model|linearWork/;
/** Slow files whose subject is not the engine. Leaving a test out can only lower the score. */
const BESIDE_ENGINE = /^(outbox|properties)\/|^unit\/(http|readLines|heapBytes|costlySizes)/;
/** Many mutants leave a promise pending, and would else wait for Stryker's limit on the whole run. */
const TIMEOUT_MS = isEngineOnly ? 3000 : 30_000;

const isRun = (file) =>
  file.endsWith('.test.js') && !LEFT_OUT.test(file) && !(isEngineOnly && BESIDE_ENGINE.test(file));

const compiled = join(__dirname, '../../compiled/test');
for (const folder of ['marbles', 'conformance', 'unit', 'outbox', 'properties']) {
  const files = readdirSync(join(compiled, folder)).map((name) => `${folder}/${name}`);
  for (const file of files.filter(isRun)) {
    suite(file, function () {
      this.timeout(TIMEOUT_MS);
      require(join(compiled, file));
    });
  }
}
