/**
 * npm run bench -- [filter ...] [--targets] [--rounds 3] [--list] [--write] [--redraw] [--against ref]
 *
 * A filter is a regular expression, and a row must match every one. The exit code is 1 on a miss.
 */
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { rowsAgainst } from './against.mjs';
import { hasTarget, isMissed } from './ratios.mjs';
import { rows, sections } from './rows.mjs';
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
        rounds: { type: 'string', default: '3' },
        targets: { type: 'boolean' },
        redraw: { type: 'boolean' },
        list: { type: 'boolean' },
        write: { type: 'boolean' },
        against: { type: 'string' },
      },
    });
    if (!/^[1-9]\d*$/.test(values.rounds)) refuse(`--rounds takes a count, not ${values.rounds}`);
    if (values.against && values.write) refuse('Rows --against a ref are not published');
    const filters = positionals.map((filter) => new RegExp(filter, 'i'));
    return { ...values, rounds: Number(values.rounds), filters };
  } catch (error) {
    refuse(error.message);
  }
}

const { filters, rounds, targets, list, write, redraw, against } = readArguments();
const chosen = rows.filter(
  (row) => (!targets || hasTarget(row)) && filters.every((filter) => filter.test(row.id)),
);
if (!chosen.length) {
  refuse(`No row matches. The sections are ${sections.map(({ name }) => name).join(', ')}.`);
}
if (existsSync(local('node_modules/rxjs'))) {
  refuse('Remove bench/node_modules/rxjs: the library and its peers must share one copy of RxJS.');
}

function report(results) {
  for (const { name } of sections) {
    const part = results.filter(({ section }) => section === name);
    if (part.length) console.log(`\n${name}\n\n${table(part)}`);
  }
  const misses = results.filter(isMissed).length;
  console.log(`\nTargets missed: ${misses} of ${results.filter(hasTarget).length}`);
  if (misses) process.exitCode = 1;
}

/** Row by row, since the ref may lack what one of them needs. */
async function compare(races) {
  const results = [];
  for (const row of races) {
    try {
      results.push({ ...row, ...(await sample([row], rounds)).get(row) });
    } catch (error) {
      if (error.command !== row.theirs.command) throw error;
      console.log(`Left out, since it does not run at ${against}: ${row.work}`);
    }
  }
  return results;
}

// Drawing needs Vega, which takes seconds to load.
const publish = async (figures) => (await import('./publish.mjs')).publish(figures);

if (list) {
  for (const command of commandsOf(chosen)) console.log(`node bench/measure.mjs ${command}`);
} else if (redraw) {
  await publish(new Map());
} else if (against) {
  report(await compare(rowsAgainst(against, chosen)));
} else {
  const figures = await sample(chosen, rounds);
  report(chosen.map((row) => ({ ...row, ...figures.get(row) })));
  if (write) await publish(figures);
}
