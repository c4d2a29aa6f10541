// Has a child store items until it is killed, uses up the disk's inodes, and prints how many items
// the next owner delivers and how many the one after that finds.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NEVER } from 'rxjs';
import { fileStore } from 'rxjs-batching/node';
import { DurableQueue } from 'rxjs-batching/outbox';

const [disk] = process.argv.slice(2);
const queueOf = (write) => new DurableQueue(write, { store: fileStore(disk), onWarning() {} });

if (process.send) {
  const queue = queueOf(() => NEVER);
  await Promise.all(Array.from({ length: 100 }, () => queue.add('x'.repeat(5000))));
  process.kill(process.pid, 'SIGKILL');
}
await once(fork(process.argv[1], [disk]), 'exit');
try {
  for (let file = 0; file < 1000; file++) writeFileSync(join(disk, `other-${file}`), '');
} catch ({ code }) {
  console.log(code);
}
for (let run = 0; run < 2; run++) {
  const queue = queueOf(async () => undefined);
  console.log((await queue.flush()).processed);
  await queue.close();
}
