import { fromEvent, ignoreElements, map, merge, Observable, tap, type Subscription } from 'rxjs';
import { check } from '../base/options';
import { quote } from '../base/quote';
import { aName, storeError, type Notice, type Store, type StoreEntry } from '../outbox/Store';
import { Database } from './Database';
import { pageHidden } from './pageHidden';

/**
 * A store for an outbox in the IndexedDB database `rxjs-batching:<name>`.
 *
 * - All of a site's tabs share it, and one at a time sends their items, in the order in which they
 *   were stored. So tabs with different writes need different names.
 * - Without IndexedDB or Web Locks, as in server rendering or on a page that is not served over
 *   HTTPS, it cannot store: `durableBatchMap` warns and sends from memory, and a `DurableQueue`'s
 *   `add` errors.
 */
export function indexedDbStore(name: string): Store {
  check('indexedDbStore', 'name', name, aName);
  const fullName = `rxjs-batching:${name}`;
  const database = new Database(fullName);
  let channel: BroadcastChannel | undefined;
  let hasListed = false;
  /** The lock of an `open`. */
  let owning: Subscription | undefined;
  /** Settles once the latest lock is free again. */
  let freed: Promise<unknown> | undefined;

  const isOwned = () => owning?.closed === false;
  const cannotStore = (reason: string) =>
    storeError('ENOSTORE', `indexedDbStore: '${name}' cannot store anything, since ${reason}`);
  const inUse = () =>
    storeError('ELOCKED', `indexedDbStore: '${name}' is in use by another outbox`);

  function checkPlatform(): void {
    if (typeof indexedDB === 'undefined') throw cannotStore('there is no IndexedDB');
    if (!(globalThis.navigator as Partial<Navigator> | undefined)?.locks) {
      throw cannotStore('there are no Web Locks, which need HTTPS');
    }
  }

  async function list(): Promise<StoreEntry[]> {
    try {
      const entries = await database.list();
      hasListed = true;
      return entries;
    } catch (error) {
      const { name: kind } = error as DOMException;
      if (kind === 'VersionError') {
        throw storeError('EFORMAT', `indexedDbStore: '${name}' is of a later format`);
      }
      const isForbidden = !hasListed && (kind === 'SecurityError' || kind === 'InvalidStateError');
      throw isForbidden ? cannotStore(`IndexedDB cannot be opened (${quote(error)})`) : error;
    }
  }

  /** The browser passes a lock on when its tab closes or crashes. */
  const lease = (options?: LockOptions) =>
    new Observable((subscriber) => {
      const leaving = new AbortController();
      const left = new Promise<void>((leave) => subscriber.add(() => leave()));
      const hold = async (lock: Lock | null) => {
        if (lock) {
          await database.grant();
          subscriber.next(undefined);
          await left;
        }
        subscriber.complete();
      };
      freed = navigator.locks
        .request(fullName, options ?? { signal: leaving.signal }, hold)
        .catch((error: unknown) => {
          if ((error as DOMException).name === 'AbortError') subscriber.complete();
          else subscriber.error(error);
        });
      return () => leaving.abort();
    });

  return {
    // Only a store that wraps this one calls it. That cannot be shared, so it has one owner.
    async open() {
      checkPlatform();
      if (isOwned()) throw inUse();
      await list();
      await new Promise((resolve, reject) => {
        const complete = () => reject(inUse());
        owning = lease({ ifAvailable: true }).subscribe({ next: resolve, error: reject, complete });
      });
      return list();
    },
    put: (key, data) => database.put(key, data, { isAlone: isOwned() }),
    get: (key) => database.get(key),
    delete: (key) => database.delete(key),
    async close() {
      owning?.unsubscribe();
      channel?.close();
      channel = undefined;
      // A lock that is granted as it is given up still uses the database.
      await freed;
      database.close();
    },
    sharing: {
      join() {
        checkPlatform();
        if (channel) throw inUse();
        channel = new BroadcastChannel(fullName);
        return merge(
          fromEvent<MessageEvent<Notice>>(channel, 'message').pipe(map(({ data }) => data)),
          pageHidden().pipe(
            tap(() => database.spares.onPageHidden()),
            ignoreElements(),
          ),
        );
      },
      list,
      tell: (notice) => channel?.postMessage(notice),
      lease: (steal) => lease(steal ? { steal } : undefined),
      confirm: () => database.confirm(),
    },
  };
}
