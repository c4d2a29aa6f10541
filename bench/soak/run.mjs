/**
 * Runs the built package in real processes, one scenario after another.
 *
 *   npm run soak                     all of them
 *   npm run soak -- rows-16 exit     those named
 *   npm run soak -- short            the part that CI runs
 *
 * The exit code is 1 if a scenario misses a target, dies or passes its time limit.
 */
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const TIME_LIMIT_MS = 120_000;

const SHAPES = [
  'pulled-keys',
  'pushed-keys',
  'process-keys',
  'numbers',
  'tiny-objects',
  'empty-objects',
  'nested-objects',
  'small-rows',
  'callback-tiny',
  'callback-large',
  'queued-calls',
];

const BACKLOGS = [
  'throttled-pushed',
  'throttled-pulled',
  'merged-calls',
  'leaving-calls',
  'oldest-logs',
  'roomy-calls',
  'roomy-keys',
];

/** Each scenario's arguments to Node. */
const capped = {
  ...Object.fromEntries(SHAPES.map((shape) => [shape, ['shapes.mjs', shape]])),
  ...Object.fromEntries(BACKLOGS.map((name) => [name, ['--expose-gc', 'backlogs.mjs', name]])),
  'mixes-short': ['--expose-gc', 'mixes.mjs', '1', '3'],
  'mixes-1': ['--expose-gc', 'mixes.mjs', '1', '24'],
  'mixes-2': ['--expose-gc', 'mixes.mjs', '25', '24'],
  'linked-short': ['linked.mjs', '2000', 'shared'],
  linked: ['linked.mjs', '8000'],
  'linked-shared': ['linked.mjs', '8000', 'shared'],
  kept: ['--expose-gc', 'kept.mjs'],
  'stages-1': ['stages.mjs'],
  'stages-2': ['stages.mjs'],
  'stages-3': ['stages.mjs'],
};
const scenarios = {
  ...capped,
  'rows-1': ['rows.mjs', '1'],
  'rows-16': ['rows.mjs', '16'],
  'pressure-strings': ['pressure.mjs', 'strings'],
  'pressure-objects': ['pressure.mjs', 'objects'],
  'pressure-buffers': ['pressure.mjs', 'buffers'],
  exit: ['exit.mjs'],
  overload: ['--expose-gc', 'overload.mjs'],
  'always-ready': ['always-ready.mjs'],
  'demo-faults': ['demo-faults.mjs'],
  outbox: ['--max-old-space-size=128', 'outbox.mjs'],
};

const SHORT = [
  'pulled-keys',
  'pushed-keys',
  'process-keys',
  'numbers',
  'empty-objects',
  'callback-large',
  'queued-calls',
  'kept',
  'stages-1',
];

function passes(name) {
  console.log(`\n${name}`);
  const { status, signal, error } = spawnSync(
    process.execPath,
    [`--max-old-space-size=${name in capped ? 128 : 256}`, ...scenarios[name]],
    { cwd: fileURLToPath(new URL('.', import.meta.url)), stdio: 'inherit', timeout: TIME_LIMIT_MS },
  );
  if (status !== 0) console.log(`  MISS  ended with ${error?.code ?? signal ?? `code ${status}`}`);
  return status === 0;
}

const asked = process.argv.slice(2).flatMap((name) => (name === 'short' ? SHORT : name));
const unknown = asked.find((name) => !Object.hasOwn(scenarios, name));
if (unknown !== undefined) {
  console.error(`Unknown scenario '${unknown}'; there are ${Object.keys(scenarios).join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
const whole = Object.keys(scenarios).filter((name) => !name.endsWith('-short'));
const missed = (asked.length ? asked : whole).filter((name) => !passes(name));
console.log(missed.length ? `\nMissed: ${missed.join(', ')}` : '\nEvery target was met.');
process.exitCode = missed.length ? 1 : 0;
