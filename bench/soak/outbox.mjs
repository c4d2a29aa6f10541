/** 1 GB of rows go into a paused outbox, and a second subscription finds and delivers them. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BehaviorSubject, EMPTY, firstValueFrom, lastValueFrom, Subject } from 'rxjs';
import { fileStore } from '../../dist/node.mjs';
import { durableBatchMap } from '../../dist/outbox.mjs';
import { count, mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';

const ROWS = 5_000_000;
const BURST_ROWS = 20_000;

const folder = mkdtempSync(join(tmpdir(), 'outbox-soak-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

let [stored, delivered, outOfOrder] = [0, 0, 0];
async function write(rows) {
  for (const { id } of rows) if (id !== delivered++) outOfOrder++;
}

function run(source, options) {
  const outbox = durableBatchMap(write, {
    store: fileStore(folder),
    maxStoredBytes: 1.2e9,
    whenOverloaded: 'error',
    ...options,
  });
  return lastValueFrom(source.pipe(outbox), { defaultValue: undefined });
}

const [source, commits] = [new Subject(), new Subject()];
const filled = run(source, {
  pauseWhen: new BehaviorSubject(true),
  graceMs: 0,
  onWarning: () => undefined,
  onStored: (rows) => commits.next((stored += rows.length)),
});
for (let id = 0; id < ROWS;) {
  for (let left = BURST_ROWS; left; left--) source.next({ id: id++, text: text(176, id) });
  while (stored < id) await firstValueFrom(commits);
}
source.complete();
await filled;
const filledAt = performance.now();
note(`stored ${count(stored)} rows of 200 B in ${ms(filledAt)}`);

await run(EMPTY, { graceMs: Infinity });
target(
  delivered === ROWS && !outOfOrder,
  `delivered ${count(delivered)} in ${ms(performance.now() - filledAt)}, ${outOfOrder} out of order`,
);
note(`peak RSS ${mib(peakResidentBytes())}`);
