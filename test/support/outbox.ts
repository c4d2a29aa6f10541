import { defer, EMPTY, filter, map, mergeMap, NEVER, noop, Observable, of } from 'rxjs';
import { Subject, throwError, timer } from 'rxjs';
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

/**
 * Several tabs' views of one store, in virtual time, as `indexedDbStore` gives them. After `freeze`
 * a tab can neither confirm its lease nor be heard.
 */
export function tabsOfOneStore(count, inner = memoryStore()) {
  const [notices, line] = [new Subject(), []];
  let lastOrder = 100;
  const ordered = (key) => key.replace(/-0{12}-/, () => `-${String(++lastOrder).padStart(12, 0)}-`);
  const list = () => inner.close().pipe(mergeMap(inner.open));

  return Array.from({ length: count }, (_, tab) => {
    let [claim, isFrozen] = [undefined, false];
    const ifHeld = (call$) =>
      claim && line[0] === claim ? call$ : throwError(() => ({ code: 'ELEASE' }));
    const lease = (steals) =>
      new Observable((subscriber) => {
        claim = subscriber;
        if (steals) line.splice(0, 1, subscriber)[0]?.complete();
        else line.push(subscriber);
        if (line[0] === subscriber) subscriber.next();
        return () => {
          const place = line.indexOf(subscriber);
          if (place >= 0) line.splice(place, 1);
          if (place === 0) line[0]?.next();
        };
      });
    return {
      ...inner,
      put: (key, data) =>
        /-0{12}-/.test(key) ? inner.put(ordered(key), data) : ifHeld(inner.put(key, data)),
      delete: (key) => ifHeld(inner.delete(key)),
      freeze: () => (isFrozen = true),
      sharing: {
        list,
        lease,
        join: () =>
          notices.pipe(
            filter(({ from }) => from !== tab),
            map(({ notice }) => notice),
          ),
        tell: (notice) => isFrozen || timer(0).subscribe(() => notices.next({ from: tab, notice })),
        confirm: () => (isFrozen ? NEVER : ifHeld(EMPTY)),
      },
    };
  });
}
