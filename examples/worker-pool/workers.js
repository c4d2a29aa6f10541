import { join } from 'node:path';
import { Piscina } from 'piscina';

/** A pool of one thread for each shard, so that no two threads ever write to the same file. */
export const startWorkers = (count, folder) =>
  Array.from(
    { length: count },
    (_, shard) =>
      new Piscina({
        filename: new URL('./compress.js', import.meta.url).href,
        workerData: { file: join(folder, `shard-${shard}.gz`) },
        minThreads: 1,
        maxThreads: 1,
      }),
  );
