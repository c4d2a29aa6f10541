import { defer, of, type Observable } from 'rxjs';
import { storeError, type Store } from './Store';

/**
 * A store for tests. It is synchronous, so it works in virtual time, and its records last as long
 * as the object does: subscribe with it again to play a restart.
 */
export function memoryStore(): Store {
  const records = new Map<string, Uint8Array>();
  let isOpen = false;
  const atOnce = <R>(act: () => R): Observable<R> => defer(() => of(act()));

  return {
    open: () =>
      atOnce(() => {
        if (isOpen)
          throw storeError('ELOCKED', 'memoryStore: the store is in use by another outbox');
        isOpen = true;
        return Array.from(records, ([key, data]) => ({ key, bytes: data.length }));
      }),
    put: (key, data) => atOnce(() => void records.set(key, data)),
    get: (key) => atOnce(() => records.get(key)),
    delete: (key) => atOnce(() => void records.delete(key)),
    close: () =>
      atOnce(() => {
        isOpen = false;
      }),
  };
}
