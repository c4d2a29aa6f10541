// Stores the ids below a total through two linked stages, the second slow, from where it left off.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mergeAll } from 'rxjs';
import { batchMap, batchMapFrom } from '../../../dist/index.mjs';
import { checkpointIn, idsLeft, toLines } from './files.mjs';

const { folder, total } = JSON.parse(process.argv[2]);

async function store(ids) {
  await sleep(10 + (ids[0] % 7));
  appendFileSync(join(folder, 'stored'), toLines(ids));
}

await batchMapFrom(idsLeft(folder, total), async (ids) => ids, {
  maxItems: 100,
  concurrency: 4,
  checkpoint: checkpointIn(folder),
})
  .pipe(mergeAll(), batchMap(store, { maxItems: 200, concurrency: 2, whenOverloaded: 'error' }))
  .forEach(() => {});
