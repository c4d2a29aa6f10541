import { formatOrder, NEXT_ORDER } from '../outbox/format';
import { storeError, type StoreEntry } from '../outbox/Store';

/**
 * Where a record is. Its length is in its address so that records can be listed without being read.
 * Only version 1 had parts, one for each tab.
 */
type Address = [part: string, key: string, bytes: number];

const RECORDS = 'records';
/** The order of each record that was put without one, which IndexedDB counts for all tabs. */
const ORDERS = 'orders';
/** One row, which names the holder. */
const LEASE = 'lease';
const UNORDERED = `-${formatOrder(NEXT_ORDER)}-`;

type Tables = Record<typeof RECORDS | typeof ORDERS | typeof LEASE, IDBObjectStore>;

/** The records in an IndexedDB database. A connection that is lost is made anew by the next call. */
export class Database {
  #connection: Promise<IDBDatabase> | undefined;
  /** The same once it is open, so that a closing page can begin a commit without waiting. */
  #open: IDBDatabase | undefined;
  /** By the keys of the last listing, and of what was put since. */
  #places = new Map<string, { readonly address: Address; readonly order?: number | undefined }>();

  constructor(private readonly name: string) {}

  async list(): Promise<StoreEntry[]> {
    const [addresses, orders, keys] = await this.#transact('readonly', (tables) => [
      tables[RECORDS].getAllKeys(),
      tables[ORDERS].getAllKeys(),
      tables[ORDERS].getAll(),
    ]);
    const orderOf = new Map((keys as string[]).map((key, at) => [key, (orders as number[])[at]]));
    this.#places = new Map();
    return (addresses as Address[]).map((address) => {
      const [, name, bytes] = address;
      const order = orderOf.get(name);
      const key = order ? name.replace(UNORDERED, `-${formatOrder(order)}-`) : name;
      this.#places.set(key, { address, order });
      return { key, bytes };
    });
  }

  /** A record without an order is given the next. Any other needs the lease of `holder`. */
  async put(key: string, data: Uint8Array, holder: string): Promise<void> {
    const address: Address = ['', key, data.length];
    const isUnordered = key.includes(UNORDERED);
    // A view would be stored with the whole buffer behind it.
    const bytes = data.length < data.buffer.byteLength ? Uint8Array.from(data) : data;
    const add = (tables: Tables) => [
      tables[RECORDS].put(bytes, address),
      ...(isUnordered ? [tables[ORDERS].add(key)] : []),
    ];
    await this.#transact('strict', add, isUnordered ? undefined : holder);
    this.#places.set(key, { address });
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    const address = this.#places.get(key)?.address;
    if (!address) return undefined;
    try {
      const [data] = await this.#transact('readonly', (tables) => [tables[RECORDS].get(address)]);
      return ArrayBuffer.isView(data) ? (data as Uint8Array) : undefined;
    } catch (error) {
      // Chromium keeps a large value in a file of its own, and says this if the file is lost.
      if ((error as DOMException).name === 'NotReadableError') return undefined;
      throw error;
    }
  }

  async delete(key: string, holder: string): Promise<void> {
    const place = this.#places.get(key);
    if (!place) return;
    const remove = (tables: Tables) => [
      tables[RECORDS].delete(place.address),
      tables[ORDERS].delete(place.order ?? 0),
    ];
    await this.#transact('relaxed', remove, holder);
    this.#places.delete(key);
  }

  /** From now on, no earlier holder can change anything. */
  async grant(holder: string): Promise<void> {
    await this.#transact('relaxed', (tables) => [tables[LEASE].put(holder, 0)]);
  }

  async confirm(holder: string): Promise<void> {
    await this.#transact('readonly', () => [], holder);
  }

  close(): void {
    this.#open?.close();
    this.#open = this.#connection = undefined;
  }

  /** Gives the requests' results. With a `holder`, they are made only if it has the lease. */
  async #transact(
    mode: 'readonly' | IDBTransactionDurability,
    ask: (tables: Tables) => IDBRequest[],
    holder?: string,
  ): Promise<unknown[]> {
    const names = [RECORDS, ORDERS, LEASE] as const;
    const database = this.#open ?? (await this.#connect());
    let transaction: IDBTransaction;
    try {
      transaction =
        mode === 'readonly'
          ? database.transaction(names)
          : database.transaction(names, 'readwrite', { durability: mode });
    } catch (error) {
      // WebKit closes the connections of a page in the background, and may not say so.
      if (this.#open === database) this.close();
      throw error;
    }
    const tables = Object.fromEntries(names.map((name) => [name, transaction.objectStore(name)]));
    return new Promise((resolve, reject) => {
      let requests: IDBRequest[] = [];
      const make = () => {
        requests = ask(tables as Tables);
        // Left alone it would commit after the requests' events, which a closing page never gets.
        transaction.commit();
      };
      const finish = ({ type }: Event) => {
        const error = requests.find((request) => request.error)?.error ?? transaction.error;
        if (error || type === 'abort') reject(error ?? new Error('the transaction was aborted'));
        else resolve(requests.map((request): unknown => request.result));
      };
      transaction.oncomplete = transaction.onabort = finish;
      if (holder === undefined) return make();
      const check = (tables as Tables)[LEASE].get(0);
      check.onsuccess = () => {
        if (check.result === holder) make();
        else reject(storeError('ELEASE', `indexedDbStore: another tab has taken '${this.name}'`));
      };
    });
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

function connect(name: string): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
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
        orders.put('', last);
        orders.delete(last);
      };
    };
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error('not opened'));
  });
}
