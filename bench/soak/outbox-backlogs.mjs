/** An outbox with a large backlog that it cannot send, under a capped heap. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EMPTY, lastValueFrom, map, mergeAll, of, repeat, takeWhile } from 'rxjs';
import { throwError, timer, VirtualTimeScheduler } from 'rxjs';
import { batchMapFrom, BatchMetrics } from '../../dist/index.mjs';
import { fileStore } from '../../dist/node.mjs';
import { durableBatchMap } from '../../dist/outbox.mjs';
import { count, MIB, mib, note, peakResidentBytes, target, text } from './figures.mjs';

const folder = mkdtempSync(join(tmpdir(), 'outbox-soak-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

const down = () => throwError(() => new Error('down'));
const onWarning = () => undefined;

/** Events that come as fast as the outbox stores them. */
function events(total, eventOf) {
  function* all() {
    for (let id = 0; id < total; id++) yield eventOf(id);
  }
  return batchMapFrom(all(), (batch) => of(batch)).pipe(mergeAll());
}

/** One run of a process. Gives its metrics. */
async function run(source, write, options) {
  const metrics = new BatchMetrics();
  const outbox = durableBatchMap(write, {
    ...{ store: fileStore(folder), key: ({ tenant }) => tenant, whenOverloaded: 'error' },
    ...{ metrics, onWarning, ...options },
  });
  await lastValueFrom(source.pipe(outbox), { defaultValue: undefined });
  return metrics.snapshot();
}

/** A store that takes room as a folder does, and answers at once. */
function instantStore(appends) {
  const records = new Map();
  return {
    blockBytes: 4096,
    open: () => of([]),
    put: (key, data) => of(records.set(key, [data])),
    append: appends ? (key, data) => of(records.get(key).push(data)) : undefined,
    get: (key) => of(Buffer.concat(records.get(key))),
    delete: (key) => of(records.delete(key)),
    close: () => EMPTY,
  };
}

function trickle(appends) {
  const [scheduler, metrics] = [new VirtualTimeScheduler(), new BatchMetrics()];
  let isFull = false;
  const options = { store: instantStore(appends), whenOverloaded: 'drop', commitMs: 1 };
  const onDrop = () => void (isFull = true);
  timer(10, scheduler)
    .pipe(
      repeat(700_000),
      map((_, id) => text(98, id)),
      takeWhile(() => !isFull),
      durableBatchMap(down, { ...options, scheduler, metrics, onDrop, onWarning }),
    )
    .subscribe();
  scheduler.flush();
  const { kept } = metrics.snapshot();
  const minutes = Math.floor(kept / 6000);
  target(kept * 100 >= 48 * MIB, `full after ${minutes} minutes, with ${mib(kept * 100)} of items`);
}

const scenarios = {
  async tenants() {
    const deliveries = new Uint8Array(1e6);
    const deliver = async (batch) => batch.forEach(({ id }) => deliveries[id]++);
    const source = events(1e6, (id) => ({ id, tenant: id % 100, text: text(105, id) }));
    const write = (batch) => (batch[0].tenant ? deliver(batch) : down());
    const { dropped, kept } = await run(source, write, { graceMs: 15_000 });
    target(!dropped && kept === 10_000, `${count(dropped)} dropped, ${count(kept)} kept`);
    await run(EMPTY, deliver, { graceMs: Infinity });
    const wrong = deliveries.filter((times) => times !== 1).length;
    target(!wrong, `after a restart, ${count(wrong)} of 1,000,000 are missing or repeated`);
  },

  async behind() {
    const backlog = events(200_000, (id) => ({ tenant: 'A', text: text(176, id) }));
    await run(backlog, down, { graceMs: 0 });
    const write = ([{ tenant }]) => (tenant === 'A' ? down() : EMPTY);
    const { processed, kept } = await run(
      events(20, () => ({ tenant: 'B' })),
      write,
    );
    target(
      processed === 20,
      `${processed} of 20 arrived from behind ${count(kept)} that are stuck`,
    );
  },

  async keys() {
    const source = events(1_400_000, (id) => ({ id, tenant: id % 10 }));
    for (const [what, input] of Object.entries({ 'an outage': source, 'a restart': EMPTY })) {
      const { kept } = await run(input, down);
      target(kept === 1_400_000, `${count(kept)} kept through ${what}`);
    }
    const { processed } = await run(EMPTY, () => EMPTY, { graceMs: Infinity });
    target(processed === 1_400_000, `${count(processed)} delivered after it`);
  },

  trickle: () => trickle(true),
  'trickle-records': () => trickle(false),
};

await scenarios[process.argv[2]]();
note(`peak RSS ${mib(peakResidentBytes())}`);
