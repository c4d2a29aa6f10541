import { Queue } from '../base/Queue';
import type { Sender } from '../delivery/Sender';
import { decodeRecord, formatKey, fromLine, parseKey } from './format';
import { NAME, type OutboxSettings } from './options';
import type { Space } from './Space';
import type { StoreEntry } from './Store';
import { StoredRecord } from './StoredRecord';
import type { StoreSession } from './StoreSession';

/** The records in a store, from when they are found or committed until they are deleted. */
export class Backlog<T> {
  /** The records that nobody has read yet. Earlier owners' go first, also if found late. */
  readonly #inherited = new Queue<StoredRecord>();
  readonly #own = new Queue<StoredRecord>();
  readonly #done = new Queue<StoredRecord>();
  readonly #run = Math.random().toString(36).slice(2).padEnd(11, '0');
  #lastSequence = 0;
  #heldItems = 0;

  constructor(
    private readonly stage: Sender<T>,
    private readonly settings: OutboxSettings<T>,
    private readonly session: StoreSession,
    private readonly space: Space,
  ) {}

  get hasUnread(): boolean {
    return this.#inherited.size + this.#own.size > 0;
  }

  /** Stored items that the ledger has yet to count out. */
  get heldItems(): number {
    return this.#heldItems;
  }

  /** Takes on what earlier owners left. A key that no outbox made is left alone. */
  inherit(entries: readonly StoreEntry[]): void {
    let last: StoredRecord | undefined;
    for (const { key, bytes } of [...entries].sort((a, b) => (a.key < b.key ? -1 : 1))) {
      const parts = parseKey(key);
      if (!parts) continue;
      last = new StoredRecord(key, parts.itemCount, this.space.bytesFor(bytes));
      this.#lastSequence = Math.max(this.#lastSequence, parts.sequence);
      this.#inherited.push(last);
      this.#heldItems += last.itemCount;
      this.space.take(last.bytes);
      this.stage.settings.tally?.submit(last.itemCount);
    }
    // They have waited already, and a run shorter than `maxAgeMs` would else never send them.
    last?.markDue('age');
  }

  /** A record that sorts after all that are known. */
  newRecord(itemCount: number, bytes: number): StoredRecord {
    this.#lastSequence++;
    const key = formatKey({ sequence: this.#lastSequence, itemCount }, this.#run);
    return new StoredRecord(key, itemCount, bytes);
  }

  /** Takes on such a record, once it is stored. */
  add(record: StoredRecord): void {
    this.#own.push(record);
    this.#heldItems += record.itemCount;
  }

  takeOldestUnread(): StoredRecord | undefined {
    return this.#inherited.shift() ?? this.#own.shift();
  }

  /** Gives a record's lines; none if it is damaged, or if it cannot be read and the stream ends. */
  read(record: StoredRecord, onRead: (lines: string[]) => void): void {
    const fail = (error: unknown) => {
      this.stage.end({ error });
      onRead([]);
    };
    const decode = (data: Uint8Array | undefined): void => {
      let lines;
      try {
        lines = decodeRecord(record.key, data);
      } catch (error) {
        return fail(error);
      }
      const message = `${NAME}: record ${record.key} is damaged`;
      if (!lines) this.lose(record, record.itemCount, new Error(message));
      onRead(lines ?? []);
    };
    this.session.call<Uint8Array | undefined>((store) => store.get(record.key), decode, fail);
  }

  /** This runs user code, which may throw. */
  itemOf(line: string): T {
    const { deserialize } = this.settings;
    return deserialize(fromLine(line));
  }

  /** The ledger has counted out this many stored items. */
  onCountedOut(count: number): void {
    this.#heldItems -= count;
  }

  /** Gives up items that cannot be had back, and so cannot go to `onDrop`. */
  lose(record: StoredRecord, count: number, error: unknown): void {
    this.stage.settings.tally?.settle('failed', count, 0);
    this.stage.warnOfDrop('failed', count, error);
    this.onCountedOut(count);
    for (let left = count; left > 0; left--) this.finishItem(record);
  }

  finishItem(record: StoredRecord): void {
    record.finishItem();
    if (record.openItems > 0) return;
    this.space.onLeaving(record.bytes);
    this.#done.push(record);
  }

  /** Deletes a record that is done. As a step it follows `onDrop`, so a crash hides no loss. */
  step(): boolean {
    const record = this.#done.shift();
    if (!record) return false;
    this.session.call(
      (store) => store.delete(record.key),
      () => this.space.onLeft(record.bytes),
      (error) => {
        this.space.onStuck(record.bytes);
        this.stage.end({ error });
      },
    );
    return true;
  }
}
