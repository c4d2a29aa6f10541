/**
 * An endless job whose writer fills a cache that no budget measures. Only a pause stops the growth,
 * so without one the process dies.
 */
import { constants, PerformanceObserver } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { batchMapFrom } from '../../dist/index.mjs';
import { memoryLimit, processMemoryBudget } from '../../dist/node.mjs';
import { MIB, mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';

const ROUNDS = 3;
const WRITE_MS = 10;
const RESUME_WITHIN_MS = 2000;
const CONTAINER_BYTES = 512 * MIB;

/** Longer than any wait for a collection, so that a pause for mere garbage is not taken for one. */
const PAUSED_AFTER_MS = 3000;

const several = (length, make) => Array.from({ length }, (_, at) => make(at));

/** Each makes about 1 MB. */
const growths = {
  strings: () => several(10, (at) => text(100_000, at)),
  objects: () => several(10_000, (id) => ({ id, score: id + 0.5, tags: [id] })),
  buffers: () => several(16, () => Buffer.alloc(65_536, 1)),
};

const kind = process.argv[2];
// Buffers are outside the heap's limit, so Node is made to report a container's.
if (kind === 'buffers') process.constrainedMemory = () => CONTAINER_BYTES;

const budget = processMemoryBudget();
let cache = [];
let lastPullAt = performance.now();
let onPull;

async function* rows() {
  for (let id = 0; ; id++) {
    lastPullAt = performance.now();
    onPull?.();
    yield text(1000, id);
  }
}

async function write() {
  await sleep(WRITE_MS);
  cache.push(growths[kind]());
  if (peakResidentBytes() > CONTAINER_BYTES) throw new Error('A container would have killed this');
}

async function paused() {
  while (performance.now() - lastPullAt < PAUSED_AFTER_MS) await sleep(100);
}

function nextForcedCollection() {
  const isForced = ({ detail }) => detail.flags & constants.NODE_PERFORMANCE_GC_FLAGS_FORCED;
  return new Promise((resolve) => {
    new PerformanceObserver((list, observer) => {
      if (!list.getEntries().some(isForced)) return;
      observer.disconnect();
      resolve();
    }).observe({ type: 'gc' });
  });
}

const job = batchMapFrom(rows(), write, { budget, maxItems: 100, onDrop() {} }).subscribe();
for (let round = 1; round <= ROUNDS; round++) {
  await paused();
  // The worst moment for a release: the next collection is as far off as it can be.
  await nextForcedCollection();
  const { underPressure } = budget.snapshot();
  const heapBytes = getHeapStatistics().used_heap_size;
  target(
    underPressure,
    `paused with ${cache.length} MB cached and ${mib(heapBytes)} of heap in use`,
  );

  cache = [];
  const releasedAt = performance.now();
  await new Promise((resolve) => (onPull = resolve));
  const waitMs = lastPullAt - releasedAt;
  target(waitMs <= RESUME_WITHIN_MS, `resumed ${ms(waitMs)} after the release`);
}
job.unsubscribe();
note(`memoryLimit() ${mib(memoryLimit())}, peak resident memory ${mib(peakResidentBytes())}`);
