// Stores and delivers items until it is killed, or with the run "last" only delivers what is left.
// It notes both in a journal, by writes that a kill cannot take back. One tenant is down until the
// last run, so that the small store fills with records that have to be rewritten.
import { appendFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { EMPTY, interval, map, mergeMap, range, take } from 'rxjs';
import { fileStore } from 'rxjs-batching/node';
import { durableBatchMap, DurableQueue } from 'rxjs-batching/outbox';

const [folder, journal, run] = process.argv.slice(2);
// A note that the kill cuts short has no full stop, and the next still starts a line.
const note = (what, items) => appendFileSync(journal, `\n${what} ${items.map(({ id }) => id)}.`);

const items$ = interval(1).pipe(
  take(60_000),
  mergeMap(() => range(10)),
  map((_, at) => ({ id: `${run}/${at}`, isDown: at % 50 === 0, text: 'x'.repeat(at % 50 && 900) })),
);

async function write(items) {
  await pause(Math.random() * 4);
  if (items[0].isDown && run !== 'last') throw new Error('the tenant is down');
  note('delivered', items);
}

let isRunning = false;
function onStored(items) {
  note('stored', items);
  if (!isRunning) console.log('running');
  isRunning = true;
}

// A rewrite puts a record whose key has its count. It ends with the next deletion of a record.
const store = fileStore(folder);
const [put, remove] = [store.put.bind(store), store.delete.bind(store)];
store.put = (key, data) => (/^v2-\d+-[1-9]/.test(key) && note('rewriting', []), put(key, data));
store.delete = (key) => remove(key).then(() => /-done-/.test(key) && note('rewritten', []));

const options = {
  store,
  key: (item) => item.isDown,
  maxStoredBytes: 2 ** 20,
  whenOverloaded: 'drop',
  commitMs: 3,
  maxItems: 25,
  maxAgeMs: 2,
  concurrency: 2,
  onWarning: ({ message }) => /damaged|missing/.test(message) && console.log(message),
};

note('started', []);
if (run === 'last') {
  EMPTY.pipe(durableBatchMap(write, { ...options, graceMs: Infinity })).subscribe();
} else if (run % 2) {
  items$.pipe(durableBatchMap(write, { ...options, onStored })).subscribe();
} else {
  const queue = new DurableQueue(write, options);
  items$.subscribe((item) =>
    queue.add(item).subscribe({ next: () => onStored([item]), error() {} }),
  );
}
