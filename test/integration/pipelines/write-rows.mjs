// Gives rows to a slow writer, by a loop or by Node's `pipeline`, and exits the moment that resolves.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { batchWritable } from '../../../dist/index.mjs';
import { toLines } from './files.mjs';

const { folder, total, producer } = JSON.parse(process.argv[2]);

/** Each has 2 kB of its own, so that all of them would not fit in the heap. */
function* rows() {
  for (let id = 0; id < total; id++) yield { id, text: Buffer.alloc(2000, `${id}`).toString() };
}

const writable = batchWritable(async (batch) => {
  await sleep(5);
  appendFileSync(join(folder, 'stored'), toLines(batch.map(({ id }) => id)));
});

if (producer === 'pipeline') {
  await pipeline(Readable.from(rows()), writable);
} else {
  const writer = writable.getWriter();
  for (const row of rows()) await writer.write(row);
  await writer.close();
}
process.exit(0);
