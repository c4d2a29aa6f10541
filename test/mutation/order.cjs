/**
 * Chooses and orders the tests for each mutant. Stryker names them in one regular expression, which
 * Mocha would match against every title several times: that takes longer than most mutants live.
 */
const { appendFileSync, readFileSync } = require('node:fs');
const Mocha = require('mocha');

/** On disk, in the sandbox, since many mutants need a new process. */
const KILLERS = 'compiled/killers';
const RECENT_KILLS = 100;

/** The patterns of the tests that cover the mutant; undefined for all tests. */
let chosen;
/** The root suite as it was loaded. */
let loaded;
const testsByPattern = new Map();

Mocha.prototype.grep = function (pattern) {
  const isChoice = pattern?.source.startsWith('(^');
  chosen = isChoice ? new Set(pattern.source.slice(2, -2).split('$)|(^')) : undefined;
  return this;
};

const patternOf = (test) =>
  new RegExp(test.fullTitle().replace(/[.*+\-?^${}()|[\]\\]/g, '\\$&')).source;

const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];

/** The files of a root suite with only some of their tests, and all of their hooks. */
const only = ({ suites }, tests) =>
  suites
    .map((suite) => {
      const own = { tests: suite.tests.filter((test) => tests.has(test)) };
      return Object.assign(Object.create(suite), own, { suites: only(suite, tests) });
    })
    .filter((suite) => suite.total() > 0);

function load(root) {
  loaded = { suites: root.suites };
  for (const test of testsOf(root)) {
    const pattern = patternOf(test);
    testsByPattern.set(pattern, [...(testsByPattern.get(pattern) ?? []), test]);
  }
  appendFileSync(KILLERS, '');
}

/** Mutants come in the order of the source, so the tests that killed the last ones go first. */
function plan() {
  const rest = new Set(chosen ?? testsByPattern.keys());
  const kills = readFileSync(KILLERS, 'utf8').split('\n').slice(-RECENT_KILLS).reverse();
  const first = kills.filter((pattern) => rest.delete(pattern)).map((pattern) => [pattern]);
  const testsWith = (patterns) => new Set(patterns.flatMap((each) => testsByPattern.get(each)));
  return [...first, [...rest]].flatMap((patterns) => only(loaded, testsWith(patterns)));
}

exports.mochaHooks = {
  beforeAll() {
    const root = this.test.parent;
    if (!loaded) load(root);
    root.suites = plan();
  },
  afterEach() {
    if (this.currentTest.isFailed()) appendFileSync(KILLERS, `${patternOf(this.currentTest)}\n`);
  },
};
