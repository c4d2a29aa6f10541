import { defer, finalize, ReplaySubject, share, type Unsubscribable } from 'rxjs';
import { ASIDE, PENDING, type Kind } from './Backlog';
import { fromLine, idOf } from './format';
import type { Outbox } from './Outbox';
import type { Job, Worker } from './Worker';

const MAX_ENTRIES = 1000;
const MAX_BYTES = 8 * 2 ** 20;

/** An item in a {@link DurableQueue}'s store. */
export interface DurableEntry<T> {
  readonly id: string;
  /** A deserialized copy; or, if `deserialize` throws, the stored text. */
  readonly item: T;
  /** A `failed` item is set aside, until `retry` or `discard`. */
  readonly state: 'pending' | 'failed';
  /** The message of the error that it was set aside for. */
  readonly error: string | undefined;
}

interface Shown<T> {
  readonly entry: DurableEntry<T>;
  readonly position: number;
  readonly bytes: number;
}

/** Reads the oldest stored items for `entries$`, whenever they have changed and someone looks. */
export class Entries<T> {
  readonly worker: Worker;
  #lists = new ReplaySubject<DurableEntry<T>[]>(1);
  #isWatched = false;
  #isOver = false;
  /** The backlog's version in the latest list. */
  #version = -1;
  #turn: Unsubscribable | undefined;
  /** By record and index, so that an item is read once, and stays the same object. */
  #shown = new Map<string, Shown<T>>();

  readonly lists$ = defer(() => {
    if (this.#isOver) return [[]];
    const lists = (this.#lists = new ReplaySubject(1));
    this.#isWatched = true;
    this.outbox.sender.drain();
    return lists.pipe(finalize(() => this.#forget()));
  }).pipe(share({ connector: () => new ReplaySubject<DurableEntry<T>[]>(1) }));

  constructor(private readonly outbox: Outbox<T>) {
    this.worker = outbox.log.newWorker();
  }

  step(): boolean {
    const { backlog, sender, isKnown } = this.outbox;
    const hasNews = this.#isWatched && this.#version !== backlog.version;
    if (!hasNews || this.#turn || !isKnown || sender.isClosed || !this.worker.isFree) return false;
    this.#turn = sender.after(0, () => {
      this.#turn = undefined;
      this.worker.start(this.#list());
    });
    return false;
  }

  /** Starts no more reading. */
  stop(): void {
    this.#turn?.unsubscribe();
    this.worker.hurry(0);
  }

  complete(): void {
    this.#isOver = true;
    if (this.#version < 0) this.#lists.next([]);
    this.#lists.complete();
  }

  #forget(): void {
    this.#isWatched = false;
    this.#version = -1;
    this.#shown = new Map();
  }

  *#list(): Job {
    const { backlog, sender } = this.outbox;
    const { version } = backlog;
    const shown = new Map<string, Shown<T>>();
    const used = yield* this.#collect([ASIDE], shown, MAX_BYTES / (backlog.pendingCount ? 2 : 1));
    yield* this.#collect(PENDING, shown, MAX_BYTES - used);
    if (!this.#isWatched) return;
    const [list, before] = [shown, this.#shown].map((all) =>
      [...all.values()].sort((a, b) => a.position - b.position).map(({ entry }) => entry),
    ) as [DurableEntry<T>[], DurableEntry<T>[]];
    const isSame = list.length === before.length && list.every((it, at) => it === before[at]);
    if (!isSame || this.#version < 0) sender.call(() => this.#lists.next(list));
    this.#shown = shown;
    this.#version = version;
  }

  /** Gives the bytes of those that it has added. */
  *#collect(kinds: readonly Kind[], shown: Map<string, Shown<T>>, maxBytes: number): Job<number> {
    const { backlog, log } = this.outbox;
    const state = kinds.includes(ASIDE) ? 'failed' : 'pending';
    const end = shown.size + MAX_ENTRIES;
    let total = 0;
    for (const place of backlog.all(kinds)) {
      const { segment, index, position } = place;
      const name = `${segment.key.key} ${index}`;
      const error = backlog.errorAt(place);
      let { entry, bytes = 0 } = this.#shown.get(name) ?? {};
      if (!entry) {
        const stored = (log.records.cached(segment) ?? (yield* log.records.read(segment)))[index];
        if (!stored) continue;
        entry = { id: idOf(stored), item: this.#itemOf(stored.line), state, error };
        bytes = stored.line.length;
      }
      if (total + bytes > maxBytes) break;
      if (entry.state !== state || entry.error !== error) entry = { ...entry, state, error };
      total += bytes;
      if (shown.set(name, { entry, position, bytes }).size >= end) break;
    }
    return total;
  }

  /** An item that cannot be read must still be there to see and to discard. */
  #itemOf(line: string): T {
    const { deserialize } = this.outbox.settings;
    const text = fromLine(line);
    try {
      return deserialize(text);
    } catch {
      return text as T;
    }
  }
}
