/** An item of `localStorage` is named `<database>/<time>/<key>`, so that they sort by age. */
const ITEM = /^(.*)\/\d+\/([^/]+)$/s;
/** How long after a page's event it may still be on its way out. */
const LEAVING_MS = 1000;

/**
 * Copies of the commits that are running as a page is left. Chromium aborts a transaction whose page
 * has gone, and only `localStorage` is written at once. Whoever uses the database next puts them
 * again, so `put` must do no harm to a record that is already there.
 */
export class Spares {
  /** The items whose records this page is putting. */
  readonly #running = new Set<string>();
  /** Each is saved only once: by a later time, another page may have sent and deleted it. */
  readonly #unsaved = new Map<string, Uint8Array>();
  #time = 0;
  #leavesBy = 0;

  constructor(
    private readonly database: string,
    private readonly put: (key: string, data: Uint8Array) => Promise<void>,
  ) {}

  /** Puts a new record, behind those that other pages have left. */
  async commit(key: string, data: Uint8Array): Promise<void> {
    this.recover();
    this.#time = Math.max(Date.now(), this.#time + 1);
    const item = `${this.database}/${this.#time}/${key}`;
    this.#running.add(item);
    this.#unsaved.set(item, data);
    if (Date.now() < this.#leavesBy) this.#save();
    try {
      await this.put(key, data);
    } finally {
      this.#running.delete(item);
      if (!this.#unsaved.delete(item)) withStorage((storage) => storage.removeItem(item));
    }
  }

  /** This may be the page's last moment. Its flush can come before this or after. */
  onPageHidden(): void {
    this.#leavesBy = Date.now() + LEAVING_MS;
    this.#save();
  }

  /** Begins to put what other pages have left. One that fails is kept for the next time. */
  recover(): void {
    this.#forEach((item, key, storage) => {
      const text = this.#running.has(item) ? null : storage.getItem(item);
      if (text === null) return;
      this.#running.add(item);
      this.put(key, new TextEncoder().encode(text))
        .then(() => storage.removeItem(item))
        .catch(() => undefined)
        .finally(() => this.#running.delete(item));
    });
  }

  /** The record is about to be deleted, and must not come back. */
  forget(recordKey: string): void {
    this.#forEach((item, key, storage) => key === recordKey && storage.removeItem(item));
  }

  #save(): void {
    for (const [item, data] of this.#unsaved) {
      withStorage((storage) => storage.setItem(item, new TextDecoder().decode(data)));
    }
    this.#unsaved.clear();
  }

  #forEach(visit: (item: string, key: string, storage: Storage) => unknown): void {
    withStorage((storage) => {
      const items = Object.keys(storage).filter((item) => item.startsWith(this.database));
      for (const item of items.sort()) {
        const [, database, key] = ITEM.exec(item) ?? [];
        if (key && database === this.database) visit(item, key, storage);
      }
    });
  }
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(window.localStorage);
  } catch {
    // A worker has none, and a page's may be full or forbidden. The transaction runs all the same.
  }
}
