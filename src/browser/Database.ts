import { formatOrder, newRun, NEXT_ORDER, parseKey } from '../outbox/format';
import { isStoreFull, storeError, type StoreEntry } from '../outbox/Store';
import { Spares } from './Spares';

/**
 * Where a record is. Its length is in its address so that records can be listed without being read.
 * Only version 1 had parts, one for each tab.
 */
type Address = [part: string, key: string, bytes: number];

const RECORDS = 'records';
/** The order of each record that was put without one, which IndexedDB counts for all tabs. */
const ORDERS = 'orders';
/** At most one row, which names the holder. */
const LEASE = 'lease';
const UNORDERED = `-${formatOrder(NEXT_ORDER)}-`;

type Mode = 'readonly' | IDBTransactionDurability;
type Ask = (records: IDBObjectStore, orders: IDBObjectStore) => IDBRequest[];

/** The records in an IndexedDB database. A connection that is lost is made anew by the next call. */
export class Database {
  readonly spares: Spares;
  #connection: Promise<IDBDatabase> | undefined;
  /** The same once it is open, so that a closing page can begin a commit without waiting. */
  #open: IDBDatabase | undefined;
  /** By the keys of the last listing, and of what was put since. */
  #places = new Map<string, { readonly address: Address; readonly orders: number[] }>();
  /** The lease's row as this tab's latest grant left it. Before any grant it matches no row. */
  #holder: string | undefined = '';

  constructor(private readonly name: string) {
    this.spares = new Spares(name, (key, data) =>
      this.#put(key, data, (orders) => [orders.add(key)]),
    );
  }

  async list(): Promise<StoreEntry[]> {
    this.spares.recover();
    const [addresses, counts, keys] = await this.#transact('readonly', (records, orders) => [
      records.getAllKeys(),
      orders.getAllKeys(),
      orders.getAll(),
    ]);
    // A record that was put again has several, of which the first stands.
    const ordersOf = new Map<unknown, number[]>();
    (counts as number[]).forEach((order, at) => {
      const name = (keys as string[])[at];
      ordersOf.set(name, [...(ordersOf.get(name) ?? []), order]);
    });
    this.#places = new Map();
    return (addresses as Address[]).map((address) => {
      const [, name, bytes] = address;
      const orders = ordersOf.get(name) ?? [];
      const key = orders[0] ? name.replace(UNORDERED, `-${formatOrder(orders[0])}-`) : name;
      this.#places.set(key, { address, orders });
      return { key, bytes };
    });
  }

  /**
   * A record without an order is given the next. Any other needs the lease, unless its writer
   * `isAlone`: that one orders its own commits, and they too must not wait for a check.
   */
  async put(key: string, data: Uint8Array, { isAlone = false } = {}): Promise<void> {
    if (key.includes(UNORDERED)) return this.spares.commit(key, data);
    if (!isAlone) return this.#put(key, data, () => [], { needsLease: true });
    return this.#put(key, data, (orders) => countPast(orders, parseKey(key)?.order ?? 0));
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    const address = this.#places.get(key)?.address;
    if (!address) return undefined;
    try {
      const [data] = await this.#transact('readonly', (records) => [records.get(address)]);
      return ArrayBuffer.isView(data) ? (data as Uint8Array) : undefined;
    } catch (error) {
      // Chromium keeps a large value in a file of its own, and says this if the file is lost.
      if ((error as DOMException).name === 'NotReadableError') return undefined;
      throw error;
    }
  }

  async delete(key: string): Promise<void> {
    const place = this.#places.get(key);
    if (!place) return;
    this.spares.forget(place.address[1]);
    const remove: Ask = (records, orders) => [
      records.delete(place.address),
      ...place.orders.map((order) => orders.delete(order)),
    ];
    await this.#transact('relaxed', remove, { needsLease: true });
    this.#places.delete(key);
  }

  /** From now on, no earlier holder can change anything. */
  async grant(): Promise<void> {
    try {
      await this.#nameHolder(newRun());
    } catch (error) {
      if (!isStoreFull(error)) throw error;
      // A site that is over its quota may only delete, and that is when it most needs to send.
      await this.#nameHolder(undefined);
    }
  }

  async confirm(): Promise<void> {
    await this.#ifHeld(await this.#connect());
  }

  close(): void {
    this.#open?.close();
    this.#open = this.#connection = undefined;
  }

  async #put(
    key: string,
    data: Uint8Array,
    count: (orders: IDBObjectStore) => IDBRequest[],
    options?: { needsLease: boolean },
  ): Promise<void> {
    const address: Address = ['', key, data.length];
    // A view would be stored with the whole buffer behind it.
    const bytes = data.length < data.buffer.byteLength ? Uint8Array.from(data) : data;
    // The record is last, since after `commit` Firefox rolls back only if the last request fails.
    const add: Ask = (records, orders) => [...count(orders), records.put(bytes, address)];
    await this.#transact('strict', add, options);
    this.#places.set(key, { address, orders: [] });
  }

  async #nameHolder(holder: string | undefined): Promise<void> {
    const transaction = this.#begin(await this.#connect(), [LEASE], 'relaxed');
    const lease = transaction.objectStore(LEASE);
    await commit(transaction, [holder ? lease.put(holder, 0) : lease.clear()]);
    this.#holder = holder;
  }

  /** Gives the requests' results. */
  async #transact(mode: Mode, ask: Ask, { needsLease = false } = {}): Promise<unknown[]> {
    const database = this.#open ?? (await this.#connect());
    const run = async () => {
      const transaction = this.#begin(database, [RECORDS, ORDERS], mode);
      const requests = ask(transaction.objectStore(RECORDS), transaction.objectStore(ORDERS));
      return commit(transaction, requests);
    };
    return needsLease ? this.#ifHeld(database, run) : run();
  }

  /**
   * The check stays open until this page has seen its result, which a closing page never does. So it
   * locks the lease alone, and no commit waits behind it. While it is open the lease cannot be
   * granted, so what `act` begins comes before all that the next holder does.
   */
  #ifHeld(database: IDBDatabase, act?: () => Promise<unknown[]>): Promise<unknown[]> {
    const holder = this.#holder;
    return new Promise((resolve, reject) => {
      const transaction = this.#begin(database, [LEASE], 'readonly');
      const check = transaction.objectStore(LEASE).get(0);
      // Or a page that froze during its heartbeat would hold up the next grant.
      if (!act) transaction.commit();
      check.onerror = () => reject(check.error ?? new Error('the lease was not read'));
      check.onsuccess = () => {
        if (check.result === holder) resolve(act?.() ?? []);
        else reject(storeError('ELEASE', `indexedDbStore: another tab has taken '${this.name}'`));
      };
    });
  }

  #begin(database: IDBDatabase, tables: string[], mode: Mode): IDBTransaction {
    try {
      return mode === 'readonly'
        ? database.transaction(tables)
        : database.transaction(tables, 'readwrite', { durability: mode });
    } catch (error) {
      // WebKit closes the connections of a page in the background, and may not say so.
      if (this.#open === database) this.close();
      throw error;
    }
  }

  #connect(): Promise<IDBDatabase> {
    this.#connection ??= connect(this.name).then(
      (database) => {
        // Or this tab would hold up, for good, whoever deletes the database.
        database.onversionchange = database.onclose = () => this.#open === database && this.close();
        return (this.#open = database);
      },
      (error: unknown) => {
        this.#connection = undefined;
        throw error;
      },
    );
    return this.#connection;
  }
}

/**
 * Gives the requests' results. Left alone the transaction would commit after their events, which a
 * closing page never gets. Told to, it may end before them, as Chromium's does for a large value.
 */
function commit(transaction: IDBTransaction, requests: IDBRequest[]): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const results = Promise.all(requests.map(resultOf));
    // Of a request and its transaction, one has the cause and the other may only say 'aborted'.
    results.catch((error: unknown) => {
      const cause = error as DOMException;
      if (cause.name !== 'AbortError') reject(cause);
    });
    transaction.oncomplete = () => resolve(results);
    transaction.onabort = () =>
      reject(transaction.error ?? new DOMException('the transaction was aborted', 'AbortError'));
    transaction.commit();
  });
}

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error('the request failed'));
  });
}

/** Raises the count of orders past this one, with a fraction so that no record's row is touched. */
function countPast(orders: IDBObjectStore, order: number): IDBRequest[] {
  return [orders.put('', order + 0.5), orders.delete(order + 0.5)];
}

async function connect(name: string): Promise<IDBDatabase> {
  const request = indexedDB.open(name, 2);
  request.onupgradeneeded = ({ oldVersion }) => {
    const database = request.result;
    const orders = database.createObjectStore(ORDERS, { autoIncrement: true });
    database.createObjectStore(LEASE);
    if (oldVersion === 0) return void database.createObjectStore(RECORDS);
    // The records of version 1 stay as they are, and the count begins after the last of them.
    const old = (request.transaction as IDBTransaction).objectStore(RECORDS).getAllKeys();
    old.onsuccess = () => {
      const orderOf = ([, key]: Address) => parseInt(key) || 0;
      const last = (old.result as Address[]).reduce((most, it) => Math.max(most, orderOf(it)), 0);
      countPast(orders, last);
    };
  };
  return resultOf(request);
}
