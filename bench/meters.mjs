import assert from 'node:assert/strict';
import { on } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { median } from 'simple-statistics';

const WARM_UP_MS = Number(process.env.WARM_UP_MS ?? 400);
/** Long enough to include the collector's work, while a late compilation spoils only one. */
const SLICE_MS = 25;
const MEASURE_MS = Number(process.env.MEASURE_MS ?? 250);

/** Of all threads, so that the collector's work is paid for too. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function repeat(pass, count, ms, clock) {
  const start = clock();
  let passes = 0;
  do {
    assert.equal(await pass(count), count, 'a pass must deliver every item');
    passes++;
  } while (clock() - start < ms);
  return (clock() - start) / passes;
}

/**
 * Gives the CPU time of `pass(count)`, which returns how many items it delivered. The warm-up is
 * many short passes, because V8 recompiles after each of the first few beginnings and endings.
 * Work that waits for a disk gives another `clock`.
 */
export async function timed(count, pass, options = {}) {
  const { warmUpCount = count, warmUpMs = WARM_UP_MS, clock = cpuMs } = options;
  await repeat(pass, warmUpCount, warmUpMs, clock);
  const figures = (passMs) => ({ passMs, itemNs: (passMs * 1e6) / count });
  if (process.send) {
    // Under `sample.mjs`: one slice a turn, until the process is stopped.
    const turns = on(process, 'message');
    process.send('ready');
    while (await turns.next()) process.send(figures(await repeat(pass, count, SLICE_MS, clock)));
  }
  const slices = [];
  for (const start = clock(); clock() - start < MEASURE_MS;) {
    slices.push(await repeat(pass, count, SLICE_MS, clock));
  }
  return figures(median(slices));
}

/** The heap that survives a full collection. */
export function liveBytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}
