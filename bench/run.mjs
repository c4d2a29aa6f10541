/**
 * npm run bench -- [filter ...] [--rounds 5] [--list] [--write]
 *
 * A filter is a regular expression, and a row must match every one. The exit code is 1 on a miss.
 */
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { extent, median } from 'simple-statistics';
import { rows } from './rows.mjs';
import { commandsOf, sample } from './sample.mjs';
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

function judge(row, rounds) {
  const compare = ([ours, theirs]) => (row.kind === 'speed' ? theirs / ours : ours / theirs);
  const [ourMedian, theirMedian] = [0, 1].map((side) =>
    median(rounds.flat().map((turn) => turn[side])),
  );
  const ratios = rounds.map((turns) => median(turns.map(compare)));
  const ratio = median(ratios);
  const missed = !(ratio >= (row.min ?? 0) && ratio <= (row.max ?? Infinity));
  return { ...row, ourMedian, theirMedian, ratio, range: extent(ratios), missed };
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
  const samples = await sample(chosen, rounds);
  const results = chosen.map((row) => judge(row, samples.get(row)));
  for (const section of sections) {
    const part = results.filter((result) => result.section === section);
    if (part.length) console.log(`\n${section}\n\n${table(part)}`);
  }
  const misses = results.filter(({ missed }) => missed).length;
  console.log(`\nTargets missed: ${misses}`);
  if (misses) process.exitCode = 1;
  if (write) await (await import('./publish.mjs')).publish(results, rounds);
}
