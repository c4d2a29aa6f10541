import { fileURLToPath } from 'node:url';
import { globs } from './parts.cjs';

// Stryker's Jest runner loads and runs every test anew for each mutant, which takes hours. Its
// Mocha runner keeps them loaded and stops at the first failure, so the same tests run there.
export default {
  mutate: globs,
  ignorePatterns: ['/*', '!/src', '!/test', '!/package.json'],
  // The original, two folders above the sandbox: the copy has no node_modules until it is built.
  buildCommand: 'node ../../test/mutation/build.cjs',
  testRunner: 'mocha',
  mochaOptions: {
    spec: ['test/mutation/all.cjs'],
    require: [fileURLToPath(new URL('order.cjs', import.meta.url))],
  },
  // Now and then a new process, so that what one mutant leaves behind fails no later one.
  maxTestRunnerReuse: 100,
  // The first run, which sets the time limits, records coverage and is twice as slow as the rest.
  timeoutFactor: 1,
  incremental: true,
  reporters: ['progress-append-only', 'html', 'json', 'clear-text'],
  clearTextReporter: { reportMutants: false, reportTests: false },
  thresholds: { break: 90 },
};
