/**
 * One job inside another's write, both on one `processMemoryBudget()`. The inner one fills the heap
 * with what only the outer write's end frees, so to pause it would be to wait for ever.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { lastValueFrom } from 'rxjs';
import { batchMapFrom } from '../../dist/index.mjs';
import { processMemoryBudget } from '../../dist/node.mjs';
import { mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';

const FILES = ['first', 'second', 'third'];
const WRITE_MS = 10;
const WRITES_UNDER_PRESSURE = 20;

const budget = processMemoryBudget();

async function load([file]) {
  const index = [];
  let pressedWrites = 0;

  function* rows() {
    for (let id = 0; pressedWrites < WRITES_UNDER_PRESSURE; id++) yield text(100_000, id);
  }
  async function write(batch) {
    await sleep(WRITE_MS);
    if (budget.snapshot().underPressure) pressedWrites++;
    else index.push(batch);
  }
  await lastValueFrom(batchMapFrom(rows(), write, { budget }));
  note(
    `the ${file} inner job kept ${index.length} MB, and made ${pressedWrites} more writes under pressure`,
  );
  return file;
}

const start = performance.now();
const loaded = [];
await batchMapFrom(FILES, load, { budget, maxItems: 1 }).forEach((file) => loaded.push(file));
target(
  loaded.length === FILES.length && budget.heldBytes === 0,
  `${loaded.length} of ${FILES.length} outer writes ended, with ${budget.heldBytes} bytes held`,
);
note(`${ms(performance.now() - start)}, peak resident memory ${mib(peakResidentBytes())}`);
