/* global describe, before, afterEach */
const { readdirSync } = require('node:fs');
const { join } = require('node:path');
require('./jest-globals.cjs');

// No mutant reaches a child process or the docs, and every survivor would sit through the searches.
const LEFT_OUT = /processExit|guarantees|properties\/batches/;

const compiled = join(__dirname, '../../compiled/test');
for (const file of readdirSync(compiled, { recursive: true })) {
  if (file.endsWith('.test.js') && !LEFT_OUT.test(file)) {
    describe(file, () => require(join(compiled, file)));
  }
}

// Mutants come in the order of the source, so the file that killed the last one goes first.
let killer;
afterEach(function () {
  if (this.currentTest.state === 'failed') [killer] = this.currentTest.titlePath();
});
before(function () {
  this.test.parent.suites.sort((a, b) => (b.title === killer) - (a.title === killer));
});
