import { getHeapStatistics } from 'node:v8';
import { resourceLimits } from 'node:worker_threads';

const MIB = 2 ** 20;

/** V8 sizes and collects its heap differently in the versions after Node 22. */
export const isPastNode22 = (): boolean => parseInt(process.versions.node) > 22;

/** The value of a heap flag. The last one counts, and the command line beats the environment. */
function flag(name: string): number | undefined {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ').replaceAll('_', '-');
  const last = [...flags.matchAll(new RegExp(`--${name}[= ]"?([\\d.]+)`, 'g'))].at(-1);
  // V8 reads 0 as "the default".
  return Number(last?.[1]) || undefined;
}

/** The semi-space that V8 chooses for a machine or container of this size. */
function defaultSemiSpaceMiB(systemMiB: number): number {
  const oldMiB = Math.min(systemMiB / 2, flag('max-heap-size') ?? Infinity, 2048);
  if (oldMiB <= 256) return 1;
  return oldMiB / (isPastNode22() ? 32 : 128);
}

/** The young generation is three semi-spaces, each a power of two. */
const youngMiB = (semiSpaceMiB: number): number => 3 * 2 ** Math.ceil(Math.log2(semiSpaceMiB));

/**
 * How much long-lived data this thread's heap can hold. `heap_size_limit` includes the young
 * generation, which holds none and whose size no API reports: with `--max-old-space-size=256` it
 * says 304 MiB on Node 20 and 448 MiB on Node 24, and both die at 256.
 */
export function heapLimit(systemBytes: number): number {
  // Bun's engine has no such limit, and what it reports as one grows with use.
  if (process.versions.bun) return Infinity;

  const totalMiB = getHeapStatistics().heap_size_limit / MIB;

  // A program may have changed NODE_OPTIONS for its children, so the flag has to fit the total.
  const percentage = flag('max-old-space-size-percentage');
  const askedMiB = percentage
    ? Math.floor((Math.floor(systemBytes / MIB) * percentage) / 100)
    : flag('max-old-space-size');
  if (askedMiB && Number.isInteger(Math.log2((totalMiB - askedMiB) / 3))) return askedMiB * MIB;

  // Only a worker thread has resource limits.
  const workerMiB = resourceLimits.maxYoungGenerationSizeMb;
  const semiSpaceMiB =
    flag('max-semi-space-size') ??
    (workerMiB ? workerMiB / 3 : defaultSemiSpaceMiB(systemBytes / MIB));
  const oldMiB = totalMiB - youngMiB(semiSpaceMiB);
  // Should a later V8 size itself otherwise, a cautious limit is better than none.
  return (oldMiB > 0 ? oldMiB : totalMiB / 2) * MIB;
}
