import { defer, EMPTY, mergeMap, NEVER, noop, of, timer } from 'rxjs';
import { durableBatchMap, memoryStore } from '../../src/outbox';

/** A store whose records take a block of 100 bytes each, and whose calls take the given times. */
export function slowStore(delaysMs = {}, inner = memoryStore()) {
  const store = { blockBytes: 100 };
  for (const name of ['open', 'put', 'get', 'delete', 'close']) {
    store[name] = (...args) => {
      const call$ = defer(() => inner[name](...args));
      const delayMs = Array.isArray(delaysMs[name]) ? delaysMs[name].shift() : delaysMs[name];
      return delayMs ? timer(delayMs).pipe(mergeMap(() => call$)) : call$;
    };
  }
  return store;
}

export const outbox = (t, write, options) =>
  durableBatchMap(
    write,
    t.options({
      store: memoryStore(),
      whenOverloaded: 'drop',
      whenFailed: 'error',
      maxAgeMs: 0,
      ...options,
    }),
  );

/** Subscribes to an outbox that writes at once and has no new items, and gives what it found. */
export function drain(store) {
  const found = [];
  const write = (items) => of(found.push(...items));
  EMPTY.pipe(durableBatchMap(write, { store, whenOverloaded: 'drop', whenFailed: 'error' }))
    .subscribe()
    .unsubscribe();
  return found.join('');
}

/** A store that an earlier run left with a record for each group. */
export function storeWith(...groups) {
  const store = memoryStore();
  for (const group of groups) {
    const options = { store, whenOverloaded: 'drop', onWarning: noop };
    of(...group)
      .pipe(durableBatchMap(() => NEVER, options))
      .subscribe()
      .unsubscribe();
  }
  return store;
}
