/**
 * Input that takes far more heap than it measures, or comes all at once, with default options. The
 * process must live, and every item be written or reported as dropped.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { from, lastValueFrom, range, Subject, tap } from 'rxjs';
import { batchMap, batchMapFrom, BatchQueue, MemoryBudget } from '../../dist/index.mjs';
import { fileStore, processMemoryBudget } from '../../dist/node.mjs';
import { durableBatchMap } from '../../dist/outbox.mjs';
import { count, MIB, mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';

const WRITE_MS = 10;

let written = 0;
let dropped = 0;
const reporting = { onDrop: ({ items }) => (dropped += items.length), onWarning() {} };

async function write(items) {
  await sleep(WRITE_MS);
  written += items.length;
}

/** A key's batch is one row, and a million pauses would take hours. */
const writeAtOnce = async (items) => void (written += items.length);

function* several(total, make) {
  for (let id = 0; id < total; id++) yield make(id);
}

/** About 30 bytes as JSON. */
const rowOf = (id) => ({ id, device: `d${id}` });
const nestedOf = (id) => ({ meta: {}, ids: [id] });
const key = (row) => row.device;

const pushed = (options, send = write) =>
  batchMap(send, { ...reporting, whenOverloaded: 'drop', ...options });

function outbox() {
  const folder = mkdtempSync(join(tmpdir(), 'shapes-soak-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const options = { store: fileStore(folder), whenOverloaded: 'drop', graceMs: Infinity };
  return durableBatchMap(writeAtOnce, { ...reporting, ...options });
}

const burst = (make) => (total) => from(several(total, make)).pipe(pushed());

const keyedBurst = (total, options) =>
  from(several(total, rowOf)).pipe(pushed({ key, ...options }, writeAtOnce));

/** The result of the first item's write sets off all the others. */
function fromSubscriber(total, make, operator = pushed()) {
  const source = new Subject();
  let id = 0;
  const pushTheRest = () => {
    while (id < total) source.next(make(id++));
    source.complete();
  };
  void nextTurn().then(() => source.next(make(id++)));
  return source.pipe(operator, tap(pushTheRest));
}

function calls(total) {
  const queue = new BatchQueue(write);
  const observer = { error: () => dropped++ };
  for (let id = 0; id < total; id++) queue.submit(id).subscribe(observer);
  return queue.close();
}

const shapes = {
  'queued-calls': { total: 500_000, job: calls },
  'pulled-keys': {
    total: 1e6,
    losesNothing: true,
    job: (total) => batchMapFrom(several(total, rowOf), writeAtOnce, { ...reporting, key }),
  },
  'pushed-keys': { total: 1e6, job: keyedBurst },
  'process-keys': {
    total: 1e6,
    job: (total) => keyedBurst(total, { budget: processMemoryBudget() }),
  },
  numbers: { total: 3e6, job: (total) => range(total).pipe(pushed()) },
  'tiny-objects': { total: 3e6, job: burst((id) => ({ id })) },
  'empty-objects': { total: 3e6, job: burst(() => ({})) },
  'nested-objects': { total: 3e6, job: burst(nestedOf) },
  'small-rows': { total: 3e6, job: burst(rowOf) },
  'callback-tiny': { total: 3e6, job: (total) => fromSubscriber(total, (id) => ({ id })) },
  'callback-nested': { total: 1e6, job: (total) => fromSubscriber(total, nestedOf) },
  'callback-keys': {
    total: 1e6,
    job: (total) => fromSubscriber(total, rowOf, pushed({ key }, writeAtOnce)),
  },
  'callback-outbox': { total: 1e6, job: (total) => fromSubscriber(total, nestedOf, outbox()) },
  'nested-outbox': { total: 1e6, job: (total) => from(several(total, nestedOf)).pipe(outbox()) },
  'callback-large': {
    total: 3000,
    job: (total) =>
      fromSubscriber(
        total,
        (id) => text(100_000, id),
        pushed({ budget: new MemoryBudget({ bytes: MIB }) }),
      ),
  },
};

const { total, losesNothing, job } = shapes[process.argv[2]];
const start = performance.now();
await lastValueFrom(job(total));
target(
  written + dropped === total && (losesNothing ? dropped === 0 : written > 1),
  `of ${count(total)}, ${count(written)} written and ${count(dropped)} dropped`,
);
note(`${ms(performance.now() - start)}, peak resident memory ${mib(peakResidentBytes())}`);
