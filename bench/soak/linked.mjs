/** Rows of 100 KB through three linked stages, the last one slow. Each stage makes new rows. */
import { setTimeout as sleep } from 'node:timers/promises';
import { lastValueFrom, mergeAll } from 'rxjs';
import { batchMap, batchMapFrom, MemoryBudget } from '../../dist/index.mjs';
import { count, MIB, mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';

const ROW_BYTES = 100_000;
const WRITE_MS = 10;
/** What one budget would allow, though there may be three. */
const MAX_BYTES_OUT = 32 * MIB;

const total = Number(process.argv[2]);
const budget = process.argv[3] === 'shared' ? new MemoryBudget() : undefined;
const timesStored = new Uint8Array(total);
let [rowsOut, peakRowsOut, passed, passedTooSoon] = [0, 0, 0, 0];

const rowOf = (id) => ({ id, text: text(ROW_BYTES, id) });

async function* rows() {
  for (let id = 0; id < total; id++) {
    peakRowsOut = Math.max(peakRowsOut, ++rowsOut);
    yield rowOf(id);
  }
}

const transform = async (batch) => batch.map(({ id }) => rowOf(id));

async function store(batch) {
  await sleep(WRITE_MS);
  for (const { id } of batch) timesStored[id]++;
  rowsOut -= batch.length;
}

function save(position) {
  for (; passed <= position; passed++) if (!timesStored[passed]) passedTooSoon++;
}

const checkpoint = { positionOf: ({ id }) => id, save };
const start = performance.now();
await lastValueFrom(
  batchMapFrom(rows(), transform, { budget, concurrency: 4, checkpoint }).pipe(
    mergeAll(),
    batchMap(transform, { budget, concurrency: 2, whenOverloaded: 'error' }),
    mergeAll(),
    batchMap(store, { budget, whenOverloaded: 'error' }),
  ),
);

const storedOnce = timesStored.filter((times) => times === 1).length;
target(storedOnce === total, `${count(storedOnce)} of ${count(total)} rows stored exactly once`);
target(
  passed === total && passedTooSoon === 0,
  `the checkpoint passed ${count(passed)} rows, ${count(passedTooSoon)} before they were stored`,
);
target(
  peakRowsOut * ROW_BYTES <= MAX_BYTES_OUT,
  `${mib(peakRowsOut * ROW_BYTES)} at most between the source and the store`,
);
note(`${ms(performance.now() - start)}, peak resident memory ${mib(peakResidentBytes())}`);
