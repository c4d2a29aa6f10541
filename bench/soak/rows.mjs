/** 800 MB of 100 KB rows through a 32 MiB budget, from sources that outrun their writers. */
import { setTimeout as sleep } from 'node:timers/promises';
import { lastValueFrom, merge } from 'rxjs';
import { batchMapFrom, MemoryBudget } from '../../dist/index.mjs';
import { count, MIB, mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';

const ROWS = 8000;
const ROW_BYTES = 100_000;
const BUDGET_BYTES = 32 * MIB;
const WRITE_MS = 100;

const streams = Number(process.argv[2]);
const budget = new MemoryBudget({ bytes: BUDGET_BYTES });
const timesWritten = new Uint8Array(ROWS);
let rowsOut = 0;
let peakRowsOut = 0;
let peakHeldBytes = 0;

async function* rowsOf(stream) {
  for (let id = stream; id < ROWS; id += streams) {
    peakRowsOut = Math.max(peakRowsOut, ++rowsOut);
    yield text(ROW_BYTES, id);
  }
}

async function write(rows) {
  await sleep(WRITE_MS);
  // Held bytes fall only when a write settles, so every peak is seen here.
  peakHeldBytes = Math.max(peakHeldBytes, budget.heldBytes);
  for (const row of rows) timesWritten[parseInt(row)]++;
  rowsOut -= rows.length;
}

// Left to these options, one stream alone could hold 40 MiB.
const options = { budget, maxBytes: 8 * MIB, concurrency: 4, maxAgeMs: Infinity };
const jobs = Array.from({ length: streams }, (_, at) => batchMapFrom(rowsOf(at), write, options));
const start = performance.now();
await lastValueFrom(merge(...jobs));

const writtenOnce = timesWritten.filter((times) => times === 1).length;
const bound = BUDGET_BYTES + streams * ROW_BYTES;
target(writtenOnce === ROWS, `${count(writtenOnce)} of ${count(ROWS)} rows written exactly once`);
target(
  peakHeldBytes <= bound,
  `heldBytes peaked at ${count(peakHeldBytes)}; the budget and a row a stream are ${count(bound)}`,
);
target(
  peakRowsOut * ROW_BYTES <= bound,
  `${count(peakRowsOut * ROW_BYTES)} bytes at most between source and writer, by their own count`,
);
target(budget.heldBytes === 0, `${budget.heldBytes} bytes held at the end`);
note(`${ms(performance.now() - start)}, peak resident memory ${mib(peakResidentBytes())}`);
