// Plays the same schedules through a git ref and the working tree, and compares what they do.
import { join } from 'node:path';
import { inspect, parseArgs } from 'node:util';
import fc from 'fast-check';
import { buildRef, buildWorkingTree } from '../../etc/build-ref.mjs';
import { captureGlobals, record } from './Recording';
import { schedules } from './schedules';

const USAGE = `Usage: npm run test:differential -- <git ref> [count] [seed] [options]
  --keep-going       count the schedules that differ, by kind, instead of stopping at the first
  --show <n>         with that, how many of the commonest kinds to show shrunk (3)
  --ignore <regexp>  leave the lines that match out of both traces`;

const LINES_BEFORE = 25;
const LINES_AFTER = 8;

/** A line less its time, its stream and its numbers. */
const kindOf = (line = 'nothing') =>
  line
    .replace(/^\S+ ms: (stream \d )?/, '')
    .replace(/\[.*?\]/g, '[…]')
    .replace(/ \w+=\S+(?= \w+=).*/, ' …')
    .replace(/\d[\d.+]*/g, 'N');

/** The kind of the first difference between two traces, and the lines around it. */
function difference(expected, actual) {
  const longer = expected.length > actual.length ? expected : actual;
  const at = longer.findIndex((_, line) => expected[line] !== actual[line]);
  if (at < 0) return undefined;
  const marked = (mark, lines) => lines.map((line) => `${mark} ${line}`);
  const lines = [
    ...marked(' ', expected.slice(Math.max(0, at - LINES_BEFORE), at)),
    ...marked('-', expected.slice(at, at + LINES_AFTER)),
    ...marked('+', actual.slice(at, at + LINES_AFTER)),
  ];
  return { kind: `- ${kindOf(expected[at])}  + ${kindOf(actual[at])}`, lines };
}

/** Returns a function that gives the difference, if any, that a schedule brings out. */
async function comparerFor(ref, ignored) {
  const builds = [buildRef(ref), buildWorkingTree()];
  const [before, after] = await Promise.all(builds.map((dist) => import(join(dist, 'index.mjs'))));
  captureGlobals();
  const traceOf = async (library, schedule) =>
    (await record(library, schedule)).filter((line) => !ignored?.test(line));
  return async (schedule) =>
    difference(await traceOf(before, schedule), await traceOf(after, schedule));
}

/** For each kind of difference, the indexes of the schedules that show it; the commonest first. */
async function findKinds(compare, { numRuns, seed, keepsGoing }) {
  const kinds = new Map();
  let played = 0;
  const property = fc.asyncProperty(schedules, async (schedule) => {
    const found = await compare(schedule);
    if (found) kinds.set(found.kind, [...(kinds.get(found.kind) ?? []), played]);
    played++;
    return keepsGoing || !found;
  });
  const { errorInstance, failed } = await fc.check(property, { numRuns, seed, endOnFailure: true });
  if (failed && (keepsGoing || !kinds.size)) throw errorInstance;
  return { played, kinds: [...kinds].sort(([, a], [, b]) => b.length - a.length) };
}

/** Shrinks one schedule of the run, for as long as it shows the same kind of difference. */
async function showShrunk(compare, kind, seed, index) {
  const property = fc.asyncProperty(schedules, async (each) => {
    return (await compare(each))?.kind !== kind;
  });
  const { counterexample } = await fc.check(property, { seed, path: `${index}`, numRuns: 1 });
  const [schedule] = counterexample;
  const layout = { depth: null, breakLength: 160, compact: 4 };
  console.log(`\n=== Schedule ${index + 1}, shrunk: ${kind}`);
  console.log(inspect(schedule, layout).replaceAll('[Object: null prototype] ', ''));
  console.log((await compare(schedule)).lines.join('\n'));
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      'keep-going': { type: 'boolean' },
      show: { type: 'string', default: '3' },
      ignore: { type: 'string' },
    },
  });
  const [ref, count = '100000', seedText = '1'] = positionals;
  const areWhole = [count, seedText, values.show].every((text) => /^\d+$/.test(text));
  if (!ref || !areWhole || Number(count) < 1) throw new Error(USAGE);

  const seed = Number(seedText);
  const compare = await comparerFor(ref, values.ignore ? new RegExp(values.ignore) : undefined);
  // Schedules make many errors, and no stack is compared.
  Error.stackTraceLimit = 0;
  const run = { numRuns: Number(count), seed, keepsGoing: values['keep-going'] };
  const { played, kinds } = await findKinds(compare, run);

  for (const [kind, [first]] of kinds.slice(0, Number(values.show))) {
    await showShrunk(compare, kind, seed, first);
  }
  if (kinds.length) console.log(`\n- ${ref}  + the working tree`);
  for (const [kind, indexes] of kinds) console.log(`${`${indexes.length}`.padStart(7)}  ${kind}`);
  const differing = kinds.flatMap(([, indexes]) => indexes).length;
  const seconds = Math.round(process.uptime());
  console.log(`${differing} of ${played} schedules differ (seed ${seed}), in ${seconds} s`);
  process.exitCode = differing ? 1 : 0;
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
