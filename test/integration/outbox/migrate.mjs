// Delivers what is in a folder, and prints each item. It kills itself just before the call to the
// disk that has the given number.
import { writeSync } from 'node:fs';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { fileStore } from 'rxjs-batching/node';
import { DurableQueue } from 'rxjs-batching/outbox';

const [folder, fatalCall] = process.argv.slice(2);
let calls = 0;
for (const name of ['open', 'rename', 'unlink']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (++calls === Number(fatalCall)) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
syncBuiltinESMExports();

const print = async ([item]) => writeSync(1, `${JSON.stringify(item)}\n`);
const queue = new DurableQueue(print, { store: fileStore(folder), maxItems: 1 });
await queue.flush();
await queue.close();
