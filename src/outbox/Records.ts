import { Backlog, DONE, type Place, type Segment } from './Backlog';
import {
  decodeItems,
  decodeSnapshot,
  encodeItems,
  encodeSnapshot,
  MAX_HEADER_BYTES,
  newKey,
  newRun,
  NEXT_ORDER,
  parseKey,
  readListing,
  type Content,
  type Key,
  type Snapshot,
  type StoredItem,
} from './format';
import { Leftovers, type Leftover } from './Leftovers';
import type { Space } from './Space';
import { isStoreFull, type Store, type StoreEntry } from './Store';
import { ask, type Job } from './Worker';

/** Bounds the objects that reading one record makes. */
export const MAX_RECORD_ITEMS = 16_384;
/** In a shared store a position follows from the order, so it is the same after a reload. */
const POSITIONS_FOR_AN_ORDER = 2 ** 18;
const CACHED_RECORDS = 8;

type Items = Content['items'];

/** Items that are committed together. */
export interface Commit {
  readonly items: StoredItem[];
  /** Their lines' bytes, newlines included. */
  readonly bytes: number;
  /** Set at its first try, by which it keeps its place. */
  key?: Key;
  /** Makes it part of the backlog, once it is stored. Commits must do so in order. */
  publish?: () => void;
}

/**
 * The records in a store, and each step that reads or changes them. Wherever a crash or a failure
 * cuts a step short, what is left opens as the last snapshot and the commits that followed it. So
 * the items that are sent again are always those that were done last.
 */
export class Records {
  readonly run = newRun();
  readonly backlog: Backlog;
  readonly leftovers: Leftovers;
  snapshotBytes = 0;
  /** Counts the records that have joined the backlog. */
  added = 0;
  #snapshotKey: Key | undefined;
  /** The highest order in the backlog, in the last snapshot, and of any commit or snapshot. */
  #lastOrder = 0;
  #savedOrder = 0;
  #usedOrder = 0;
  #usedSnapshotOrder = 0;
  /** The room that each running commit takes, which is 0 for one that fits in its record's block. */
  readonly #committing = new Map<Commit, number>();
  /** The record that commits are appended to. It is never read, as it may be growing. */
  #tail: { readonly segment: Segment; readonly items: StoredItem[] } | undefined;
  readonly #cache = new Map<Segment, Items>();

  constructor(
    public store: Store,
    private readonly space: Space,
    /** Hears of damage, with the live items that it took if they are known. */
    private readonly onDamage: (error: Error, positions: number[]) => void,
  ) {
    this.backlog = new Backlog(space.roomFor, space.errorBytes);
    this.leftovers = new Leftovers(space.roomFor);
  }

  get usedBytes(): number {
    const stored = this.backlog.bytes + this.leftovers.bytes;
    return [...this.#committing.values()].reduce((sum, room) => sum + room, stored);
  }

  get tail(): Segment | undefined {
    return this.#tail?.segment;
  }

  get isCommitting(): boolean {
    return this.#committing.size > 0;
  }

  /** The most that a commit adds to `usedBytes`. */
  roomFor(count: number, bytes: number): number {
    const { roomFor } = this.space;
    const before = this.#tailFor(count, bytes)?.segment.bytes ?? 0;
    return roomFor(before + bytes + MAX_HEADER_BYTES) - roomFor(before);
  }

  /** Whether a listing is of the records as they are known, with at most new commits. */
  matches(entries: readonly StoreEntry[]): boolean {
    const { records, snapshot } = readListing(entries);
    if (snapshot?.key !== this.#snapshotKey?.key) return false;
    return !!snapshot || this.backlog.segments.every(({ key }) => records.has(key.key));
  }

  /** Reads a listing's snapshot, if it has one that is sound. */
  *readSnapshot(entries: readonly StoreEntry[]): Job<Snapshot | 'damaged' | undefined> {
    const { snapshot } = readListing(entries);
    if (!snapshot) return undefined;
    return decodeSnapshot(yield* ask(() => this.store.get(snapshot.key))) ?? 'damaged';
  }

  /** Takes a listing and its snapshot for the truth. */
  *load(entries: readonly StoreEntry[], found: Snapshot | 'damaged' | undefined): Job {
    const { backlog } = this;
    const { records, snapshot: key } = readListing(entries);
    const snapshot = found === 'damaged' ? undefined : found;
    this.#cache.clear();
    for (const leftover of this.leftovers.all) this.leftovers.forget(leftover);
    // Until the end, so that a failure leaves nothing that matches.
    this.#snapshotKey = newKey(0, 'done', this.run);
    backlog.reset(snapshot?.errors ?? []);
    const last = snapshot?.last ?? 0;
    const known = new Set(snapshot?.dead);
    this.#savedOrder = this.#lastOrder = last;
    for (const [name, bytes, states] of snapshot?.records ?? []) {
      const record = records.get(name) ?? { ...(parseKey(name) as Key), bytes };
      known.add(name);
      yield* this.#add(record, states, record.bytes === bytes || record.order < last);
    }
    const others = [...records.values()].filter(
      ({ key, version, order }) => !known.has(key) && (version === 1 || order > last),
    );
    // Beside a snapshot, new records of version 1 come from a rollback, and so are the newest.
    if (snapshot) others.sort((a, b) => b.version - a.version);
    for (const record of others) yield* this.#add(record);
    if (snapshot && others.at(-1)?.version === 1) backlog.isDirty = true;
    this.#snapshotKey = key;
    this.snapshotBytes = key?.bytes ?? 0;
    yield* this.catchUp(entries);
    if (found !== 'damaged') return;
    backlog.isDirty = true;
    this.onDamage(new Error(`record ${key?.key ?? ''} is damaged, so items may be repeated`), []);
  }

  /** Takes in the commits of a listing that `matches`. What else is not known is dead. */
  *catchUp(entries: readonly StoreEntry[]): Job {
    const { records, snapshots } = readListing(entries);
    for (const record of records.values()) {
      if (record.version > 1 && record.order > this.#lastOrder) yield* this.#add(record);
    }
    const unsaved = this.leftovers.all.filter(({ state }) => state !== 'dead');
    for (const leftover of this.leftovers.all)
      if (leftover.state === 'dead') this.leftovers.forget(leftover);
    for (const { key } of [...this.backlog.segments, ...unsaved]) records.delete(key.key);
    for (const key of [...records.values(), ...snapshots.slice(0, -1)]) {
      this.leftovers.add(key, key.bytes, 'dead');
    }
    this.#usedSnapshotOrder = Math.max(this.#usedSnapshotOrder, snapshots.at(-1)?.order ?? 0);
  }

  /** Stores a commit. With `append` in the store, only one may run at a time. */
  *commit(commit: Commit): Job {
    const { store, backlog } = this;
    const { items, bytes } = commit;
    const tail = this.#tailFor(items.length, bytes);
    const data = encodeItems(items, this.run, tail?.items.length);
    this.#committing.set(commit, this.roomFor(items.length, bytes));
    try {
      if (tail) yield* ask(() => store.append?.(tail.segment.key.key, data) ?? []);
      else yield* this.#put(commit, data);
    } catch (error) {
      this.#committing.delete(commit);
      // A part of the frame may be there.
      this.seal();
      throw error;
    }
    commit.publish = () => {
      this.#committing.delete(commit);
      if (tail) {
        for (const item of items) tail.items.push(item);
        backlog.grow(tail.segment, items.length, data.length);
      } else if (!store.sharing) {
        const segment = this.#addSegment(commit.key as Key, items.length, data.length);
        if (store.append) this.#tail = { segment, items };
        else this.#remember(segment, items);
      }
    };
  }

  /** Nothing more is appended to the last record, and a snapshot is to say how long it is. */
  seal(): void {
    if (!this.#tail) return;
    this.#remember(this.#tail.segment, this.#tail.items);
    this.#tail = undefined;
    this.backlog.isDirty = true;
  }

  /** A record's items, if they are in memory. */
  cached(segment: Segment): Items | undefined {
    return segment === this.#tail?.segment ? this.#tail.items : this.#cache.get(segment);
  }

  /** A record's items. The live ones that it lacks are reported as damage. */
  *read(segment: Segment): Job<Items> {
    const { key } = segment;
    let items = this.cached(segment);
    let fault = 'is damaged';
    if (!items) {
      const data = yield* ask(() => this.store.get(key.key));
      if (!data) fault = 'is missing: it was deleted, or was delivered while the disk was full';
      ({ items } = decodeItems(key, data));
      // It may have been rewritten and deleted meanwhile.
      if (!this.backlog.segments.includes(segment)) return items;
      this.#remember(segment, items);
    }
    const lost = [];
    for (let index = 0; index < segment.count; index++) {
      if (!items[index] && segment.kindAt(index) !== DONE) lost.push(segment.positionAt(index));
    }
    if (lost.length > 0) this.onDamage(new Error(`record ${key.key} ${fault}`), lost);
    return items;
  }

  /** Writes a snapshot, after which what is done may be deleted. */
  *save(): Job {
    const { backlog, store } = this;
    if (this.tail?.liveCount === 0 && !this.isCommitting) this.seal();
    this.#retire(
      [...backlog.spent].filter((segment) => segment !== this.tail),
      'done',
    );
    const covered = this.leftovers.all;
    const dead = covered.flatMap(({ key }) => (key.version === 1 ? [key.key] : []));
    const last = this.#lastOrder;
    const data = encodeSnapshot({ last, dead, ...backlog.describe() });
    const key = newKey(++this.#usedSnapshotOrder, 'done', this.run);
    backlog.isDirty = false;
    try {
      yield* this.#putMakingRoom(key, data);
    } catch (error) {
      backlog.isDirty = true;
      // If it is there after all, it is the truth until the next one.
      if (!isStoreFull(error)) this.leftovers.add(key, 0, 'replaced');
      throw error;
    }
    for (const leftover of covered) leftover.state = 'dead';
    if (this.#snapshotKey) this.leftovers.add(this.#snapshotKey, this.snapshotBytes, 'dead');
    this.#snapshotKey = key;
    this.snapshotBytes = data.length;
    this.#savedOrder = last;
    store.sharing?.tell({ type: 'changed' });
  }

  /** Deletes the dead records. One that fails goes to the back, so that it holds up no other. */
  *deleteDead(): Job {
    for (const leftover of this.leftovers.all) {
      if (leftover.state !== 'dead') continue;
      this.leftovers.putLast(leftover);
      yield* this.#delete(leftover);
    }
    this.store.sharing?.tell({ type: 'changed' });
  }

  /**
   * Writes the live items of neighbouring records as one, or of as many of them as fit. The new
   * record has the order of the first, so it is dead until a snapshot lists it.
   */
  *rewrite(candidates: readonly Segment[]): Job {
    const { key: firstKey } = candidates[0] as Segment;
    if (candidates.includes(this.tail as Segment)) this.seal();
    const sources: Segment[] = [];
    const kept: Place[] = [];
    const parts: Uint8Array[] = [];
    let bytes = 0;
    for (const segment of candidates) {
      const items = yield* this.read(segment);
      const indexes = [...items.keys()].filter(
        (index) => items[index] && index < segment.count && segment.kindAt(index) !== DONE,
      );
      const live = indexes.map((index) => items[index] as StoredItem);
      const part = encodeItems(live, firstKey.run, kept.length);
      const isTooMuch =
        bytes + part.length > this.space.recordBytes ||
        kept.length + live.length > MAX_RECORD_ITEMS;
      if (isTooMuch && sources.length > 0) break;
      sources.push(segment);
      for (const index of indexes)
        kept.push({ segment, index, position: segment.positionAt(index) });
      parts.push(part);
      bytes += part.length;
    }
    const [first] = sources as [Segment];
    if (sources.length === 1 && kept.length === first.count) {
      first.isTight = true;
      return;
    }
    if (kept.length > 0) {
      const key = newKey(firstKey.order, kept.length, firstKey.run);
      const data = new Uint8Array(bytes);
      parts.reduce((at, part) => (data.set(part, at), at + part.length), 0);
      try {
        yield* ask(() => this.store.put(key.key, data));
      } catch (error) {
        if (!isStoreFull(error)) this.leftovers.add(key, bytes, 'dead');
        throw error;
      }
      this.backlog.insert(first, key, bytes, kept);
    }
    this.#retire(sources, kept.length > 0 ? 'replaced' : 'done');
    yield* this.save();
  }

  /** Whether a snapshot knows of this record, as it must before the record is rewritten. */
  isSaved({ key }: Segment): boolean {
    return key.order <= this.#savedOrder;
  }

  #tailFor(count: number, bytes: number) {
    const tail = this.#tail;
    const fits =
      tail &&
      tail.segment.bytes + bytes + MAX_HEADER_BYTES <= this.space.recordBytes &&
      tail.items.length + count <= MAX_RECORD_ITEMS;
    return fits ? tail : undefined;
  }

  *#put(commit: Commit, data: Uint8Array): Job {
    const { store } = this;
    const tried = commit.key;
    this.seal();
    const count = store.append ? 0 : commit.items.length;
    this.#usedOrder = Math.max(this.#usedOrder, this.#lastOrder);
    commit.key ??= newKey(store.sharing ? NEXT_ORDER : ++this.#usedOrder, count, this.run);
    const { key } = commit.key;
    // A put that failed may have been stored all the same.
    if (tried && !store.sharing) yield* ask(() => store.delete(key));
    yield* ask(() => store.put(key, data));
  }

  /** A full disk must not keep a store from draining, so there what is done goes first. */
  *#putMakingRoom({ key }: Key, data: Uint8Array): Job {
    for (;;) {
      try {
        yield* ask(() => this.store.put(key, data));
        return;
      } catch (error) {
        const spare = this.leftovers.all.find(({ state }) => state !== 'replaced');
        if (!spare || !isStoreFull(error)) throw error;
        yield* this.#delete(spare);
      }
    }
  }

  /** Only a record that may have grown since the snapshot has to be read, to count its items. */
  *#add(key: Key & StoreEntry, states?: string, isAsSaved = false): Job {
    let { count } = key;
    let hasBadEnd = false;
    if (count === 0 && !isAsSaved) {
      const content = decodeItems(key, yield* ask(() => this.store.get(key.key)));
      count = content.items.length;
      hasBadEnd = content.hasBadEnd;
    }
    const segment = this.#addSegment(key, count, key.bytes, states);
    if (!hasBadEnd || segment.count > count) return;
    this.backlog.isDirty = true;
    this.onDamage(new Error(`record ${key.key} ends in a damaged or unfinished commit`), []);
  }

  #addSegment(key: Key, count: number, bytes: number, states?: string): Segment {
    const first = this.store.sharing ? key.order * POSITIONS_FOR_AN_ORDER : 0;
    this.#lastOrder = Math.max(this.#lastOrder, key.order);
    this.added++;
    return this.backlog.add(key, first, count, bytes, states);
  }

  #remember(segment: Segment, items: Items): void {
    const [oldest] = this.#cache.keys();
    if (oldest && this.#cache.size >= CACHED_RECORDS) this.#cache.delete(oldest);
    this.#cache.set(segment, items);
  }

  #retire(segments: readonly Segment[], state: Leftover['state']): void {
    this.backlog.remove(new Set(segments));
    for (const segment of segments) {
      this.#cache.delete(segment);
      this.leftovers.add(segment.key, segment.bytes, state);
    }
  }

  *#delete(leftover: Leftover): Job {
    yield* ask(() => this.store.delete(leftover.key.key));
    this.leftovers.forget(leftover);
  }
}
