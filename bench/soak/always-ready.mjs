/** 16 sources and writers that never wait for anything, and so would never let a timer run. */
import { createHistogram } from 'node:perf_hooks';
import { lastValueFrom, merge } from 'rxjs';
import { batchMapFrom, MemoryBudget } from '../../dist/index.mjs';
import { shapes } from '../shapes.mjs';
import { count, ms, target } from './figures.mjs';

const SOURCES = 16;
const RUN_MS = 5000;
const P99_UNDER_MS = 20;

const sample = Array.from({ length: 1000 }, (_, at) => shapes['flat rows'](at));

// The sources read the clock themselves: a timer to stop them might never fire.
function* rowsUntil(end) {
  while (performance.now() < end) yield* sample;
}

async function* asyncRowsUntil(end) {
  yield* rowsUntil(end);
}

/**
 * Times the gaps between the ticks of a 1 ms timer. Unlike `monitorEventLoopDelay` it counts the
 * first and the last, which are all that a starved loop has.
 */
function watchEventLoop() {
  const gapsUs = createHistogram();
  let lastAt = performance.now();
  function tick() {
    const now = performance.now();
    gapsUs.record(Math.ceil((now - lastAt) * 1000));
    lastAt = now;
  }
  const timer = setInterval(tick, 1);
  return () => {
    clearInterval(timer);
    tick();
    return gapsUs;
  };
}

for (const [name, source] of [
  ['generators', rowsUntil],
  ['async generators', asyncRowsUntil],
]) {
  const budget = new MemoryBudget();
  const written = Array(SOURCES).fill(0);
  const end = performance.now() + RUN_MS;
  const jobs = written.map((_, at) =>
    batchMapFrom(source(end), async (rows) => (written[at] += rows.length), { budget }),
  );

  const stopWatching = watchEventLoop();
  await lastValueFrom(merge(...jobs));
  const gapsUs = stopWatching();

  const [p50, p99, worst] = [50, 99, 100].map((rank) => gapsUs.percentile(rank) / 1000);
  target(p99 < P99_UNDER_MS, `${name}: delay p50 ${ms(p50)}, p99 ${ms(p99)}, worst ${ms(worst)}`);
  const [least, most] = [Math.min(...written), Math.max(...written)];
  target(least >= most / 2, `${name}: each wrote ${count(least)} to ${count(most)} rows`);
}
