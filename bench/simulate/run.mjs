/**
 * npm run simulate -- [filter ...] [--write]
 *
 * A filter is a regular expression, and a scenario must match every one. The exit code is 1 on a
 * miss, or if the real limiter does not do as the simulated one does.
 * `--write` puts the tables and the chart into the README beside it.
 */
import { parseArgs } from 'node:util';
import { bestFixedLimit, figuresOf, judge, SEEDS } from './figures.mjs';
import { play } from './play.mjs';
import { agreesWithReal } from './real.mjs';
import { comparisonTable, targetTable } from './report.mjs';
import { aimd, fixed, netflix, ours, vector } from './rules.mjs';
import { scenarios } from './scenarios.mjs';

const rules = { AdaptiveLimiter: ours, Vector: vector, Netflix: netflix, AIMD: aimd };

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readArguments() {
  try {
    const options = { write: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ allowPositionals: true, options });
    if (values.write && positionals.length) refuse('--write needs a full run, without a filter');
    return { ...values, filters: positionals.map((filter) => new RegExp(filter, 'i')) };
  } catch (error) {
    refuse(error.message);
  }
}

function simulate(scenario) {
  const bestLimit = bestFixedLimit(scenario);
  const best = SEEDS.map((seed) => play(scenario, fixed(bestLimit), seed));
  const figures = (seconds, at) => figuresOf(scenario, seconds, best[at]);
  const runs = {};
  for (const [name, rule] of Object.entries(rules)) {
    runs[name] = SEEDS.map((seed) => play(scenario, rule, seed)).map(figures);
  }
  return { scenario, bestLimit, bestRuns: best.map(figures), runs };
}

const { filters, write } = readArguments();
const chosen = scenarios.filter(({ name }) => filters.every((filter) => filter.test(name)));
if (!chosen.length) {
  refuse(`No scenario matches. They are:\n${scenarios.map(({ name }) => name).join('\n')}`);
}

const results = chosen.map(simulate);
const verdicts = results.flatMap(({ scenario, runs }) => judge(scenario, runs.AdaptiveLimiter));
const tables = { comparison: comparisonTable(results), targets: targetTable(verdicts) };
const misses = verdicts.filter(({ met }) => !met).length;
console.log(`Goodput, latency and refusals: means of ${SEEDS.length} seeds\n`);
console.log(`${tables.comparison}\n\n${tables.targets}\n\nTargets missed: ${misses}`);
const unlike = chosen.filter((scenario) => !agreesWithReal(scenario, SEEDS[0]));
console.log(`Unlike the real limiter: ${unlike.map(({ name }) => name).join('; ') || 'none'}`);
if (misses || unlike.length) process.exitCode = 1;
if (write) await (await import('./publish.mjs')).publish(tables, rules);
