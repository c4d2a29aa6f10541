/**
 * Runs the built package in real processes, one scenario after another.
 *
 *   npm run soak                     all of them
 *   npm run soak -- rows-16 exit     those named
 *   npm run soak -- short            the part that CI runs
 *   npm run soak -- exit --write     also puts what they print into results.md
 *
 * The exit code is 1 if a scenario misses a target, dies or passes its time limit.
 */
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { publish } from './publish.mjs';

const TIME_LIMIT_MS = 300_000;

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
  'callback-nested',
  'callback-keys',
  'callback-outbox',
  'nested-outbox',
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

const OUTBOXES = ['tenants', 'behind', 'keys', 'trickle', 'trickle-records'];

/** Each scenario's arguments to Node. */
const capped = {
  ...Object.fromEntries(SHAPES.map((shape) => [shape, ['shapes.mjs', shape]])),
  ...Object.fromEntries(BACKLOGS.map((name) => [name, ['--expose-gc', 'backlogs.mjs', name]])),
  'mixes-1': ['--expose-gc', 'mixes.mjs', '1', '12'],
  'mixes-2': ['--expose-gc', 'mixes.mjs', '13', '12'],
  'mixes-3': ['--expose-gc', 'mixes.mjs', '25', '12'],
  'mixes-4': ['--expose-gc', 'mixes.mjs', '37', '12'],
  linked: ['linked.mjs', '8000'],
  'linked-shared': ['linked.mjs', '8000', 'shared'],
  kept: ['--expose-gc', 'kept.mjs'],
  nested: ['nested.mjs'],
  ...Object.fromEntries(OUTBOXES.map((name) => [`outbox-${name}`, ['outbox-backlogs.mjs', name]])),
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
  'callback-tiny',
  'callback-nested',
  'callback-keys',
  'callback-large',
  'queued-calls',
  'kept',
  'nested',
];

const machine = `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`;

function run(name) {
  console.log(`\n${name}`);
  const { status, signal, error, stdout } = spawnSync(
    process.execPath,
    [`--max-old-space-size=${name in capped ? 128 : 256}`, ...scenarios[name]],
    {
      cwd: fileURLToPath(new URL('.', import.meta.url)),
      stdio: ['ignore', 'pipe', 'inherit'],
      encoding: 'utf8',
      timeout: TIME_LIMIT_MS,
    },
  );
  const ending =
    status === 0 ? '' : `  MISS  ended with ${error?.code ?? signal ?? `code ${status}`}`;
  const output = `${stdout}${ending}`.trimEnd();
  console.log(output);
  return { name, output, isMet: status === 0 };
}

const words = process.argv.slice(2);
const asked = words
  .filter((word) => word !== '--write')
  .flatMap((name) => (name === 'short' ? SHORT : name));
const unknown = asked.find((name) => !Object.hasOwn(scenarios, name));
if (unknown !== undefined) {
  console.error(`Unknown scenario '${unknown}'; there are ${Object.keys(scenarios).join(', ')}.`);
  process.exit(2);
}

console.log(machine);
const whole = Object.keys(scenarios);
const results = (asked.length ? asked : whole).map(run);
if (words.includes('--write')) publish(whole, results, machine);
const missed = results.filter(({ isMet }) => !isMet).map(({ name }) => name);
console.log(missed.length ? `\nMissed: ${missed.join(', ')}` : '\nEvery target was met.');
process.exitCode = missed.length ? 1 : 0;
