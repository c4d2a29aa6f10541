// Compiles the tests of the working directory, which is Stryker's sandbox, and runs them twice with
// no mutant, the second time backwards. The loaded tests are rerun in any order, so one that passes
// only once, or only after another, would kill every mutant that it covers.
const { execSync } = require('node:child_process');
const Mocha = require('mocha');

execSync('tsc -p test/mutation', { stdio: 'inherit' });

const mocha = new Mocha({ reporter: 'dot' })
  .addFile('test/mutation/all.cjs')
  .cleanReferencesAfterRun(false);
const run = () => new Promise((resolve) => mocha.run(resolve));

function reverse({ tests, suites }) {
  tests.reverse();
  suites.reverse().forEach(reverse);
}

run().then(async (failures) => {
  reverse(mocha.suite);
  process.exit(failures || (await run()) ? 1 : 0);
});
