// Stores the ids below a total, but for every 50th, which a slow `onDrop` keeps in a file of its own.
import { appendFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { batchMapFrom } from '../../../dist/index.mjs';
import { checkpointIn, idsLeft, toLines } from './files.mjs';

const { folder, total } = JSON.parse(process.argv[2]);

async function store(ids, { reject }) {
  await sleep(10);
  ids.forEach((id, at) => id % 50 === 49 && reject(at, new Error('A bad id')));
  appendFileSync(join(folder, 'stored'), toLines(ids.filter((id) => id % 50 !== 49)));
}

batchMapFrom(idsLeft(folder, total), store, {
  maxItems: 100,
  checkpoint: checkpointIn(folder),
  async onDrop({ items }) {
    await sleep(100);
    await appendFile(join(folder, 'dropped'), toLines(items));
  },
  onWarning() {},
}).subscribe({ complete: () => process.exit(0) });
