/**
 * A job that is paused with nothing else on the event loop, and later ends under pressure. Should
 * the process leave during the pause, the unsettled `await` makes its exit code 13.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { lastValueFrom } from 'rxjs';
import { batchMapFrom } from '../../dist/index.mjs';
import { memoryPressure, processMemoryBudget } from '../../dist/node.mjs';
import { ms, target } from './figures.mjs';

const PAUSE_MS = 2000;
const EXIT_WITHIN_MS = 500;

let usedBytes = 100;
const budget = processMemoryBudget({ read: () => ({ usedBytes, limitBytes: 100 }) });
const start = performance.now();
let releasedAt = Infinity;
let firstWriteAt;
let endedUnderPressure;

async function write(rows) {
  firstWriteAt ??= performance.now();
  usedBytes = 100;
  await sleep(300);
  endedUnderPressure = budget.snapshot().underPressure;
  return rows;
}

setTimeout(() => {
  releasedAt = performance.now();
  usedBytes = 0;
}, PAUSE_MS).unref();
const written = await lastValueFrom(batchMapFrom(['a', 'b', 'c'], write, { budget }));
const finishedAt = performance.now();
target(
  firstWriteAt >= releasedAt && written.length === 3,
  `stayed alive through a pause of ${ms(firstWriteAt - start)}, then wrote ${written.length} of 3 rows`,
);

// A monitor that is off holds nothing open either.
memoryPressure().subscribe();

process.on('exit', () => {
  const waitMs = performance.now() - finishedAt;
  target(endedUnderPressure, 'finished under pressure');
  target(waitMs <= EXIT_WITHIN_MS, `exited ${ms(waitMs)} later`);
});
