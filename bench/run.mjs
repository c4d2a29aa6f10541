/**
 * npm run bench -- [filter ...] [--rounds 5] [--list] [--write]
 *
 * A filter is a regular expression, and a row must match every one. The exit code is 1 on a miss.
 */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { extent, median } from 'simple-statistics';
import { rows } from './rows.mjs';
import { table } from './table.mjs';

const local = (path) => fileURLToPath(new URL(path, import.meta.url));

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        rounds: { type: 'string', default: '5' },
        list: { type: 'boolean' },
        write: { type: 'boolean' },
      },
    });
    if (!/^[1-9]\d*$/.test(values.rounds)) refuse(`--rounds takes a count, not ${values.rounds}`);
    if (values.write && positionals.length) refuse('--write needs a full run, without a filter');
    const filters = positionals.map((filter) => new RegExp(filter, 'i'));
    return { ...values, rounds: Number(values.rounds), filters };
  } catch (error) {
    refuse(error.message);
  }
}

const commandsOf = (some) => [
  ...new Set(some.flatMap(({ ours, theirs }) => [ours.command, theirs.command])),
];

/** Every round runs each contender once, in a new process. Returns the figures by command. */
function sample(chosen, rounds) {
  const samples = new Map(commandsOf(chosen).map((command) => [command, []]));
  for (let round = 1; round <= rounds; round++) {
    const commands = commandsOf(chosen.filter(({ once }) => round === 1 || !once));
    console.error(`Round ${round} of ${rounds}: ${commands.length} processes`);
    // Back and forth, so that a drift in the machine's speed favours no side.
    for (const command of round % 2 ? commands : commands.reverse()) {
      const output = execFileSync(process.execPath, [local('measure.mjs'), ...command.split(' ')]);
      samples.get(command).push(JSON.parse(output));
    }
  }
  return samples;
}

function judge(row, samples) {
  const [ours, theirs] = [row.ours, row.theirs].map(({ command, figure }) =>
    samples.get(command).map((figures) => figures[figure]),
  );
  const compare = (our, their) => (row.kind === 'speed' ? their / our : our / their);
  const [ourMedian, theirMedian] = [median(ours), median(theirs)];
  const ratio = compare(ourMedian, theirMedian);
  const range = extent(ours.map((our, round) => compare(our, theirs[round])));
  const missed = !(ratio >= (row.min ?? 0) && ratio <= (row.max ?? Infinity));
  return { ...row, ourMedian, theirMedian, ratio, range, missed };
}

const { filters, rounds, list, write } = readArguments();
const chosen = rows.filter(({ section, work, against }) =>
  filters.every((filter) => filter.test(`${section} ${work} vs ${against}`)),
);
const sections = [...new Set(rows.map(({ section }) => section))];
if (!chosen.length) refuse(`No row matches. The sections are ${sections.join(', ')}.`);
if (existsSync(local('node_modules/rxjs'))) {
  refuse('Remove bench/node_modules/rxjs: the library and its peers must share one copy of RxJS.');
}

if (list) {
  for (const command of commandsOf(chosen)) console.log(`node bench/measure.mjs ${command}`);
} else {
  const samples = sample(chosen, rounds);
  const results = chosen.map((row) => judge(row, samples));
  for (const section of sections) {
    const part = results.filter((result) => result.section === section);
    if (part.length) console.log(`\n${section}\n\n${table(part)}`);
  }
  const misses = results.filter(({ missed }) => missed).length;
  console.log(`\nTargets missed: ${misses}`);
  if (misses) process.exitCode = 1;
  if (write) await (await import('./publish.mjs')).publish(results, rounds);
}
