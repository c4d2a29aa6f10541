import { AsyncSubject, defer, Subscription, take } from 'rxjs';
import type { Observable, Unsubscribable } from 'rxjs';
import { resultsOf } from '../base/Run';
import type { Segment } from './Backlog';
import { Lease, type LeaseListener } from './Lease';
import { memoryStore } from './memoryStore';
import { Records, type Commit } from './Records';
import type { Space } from './Space';
import { isStoreError, isStoreFull, type Notice, type Store, type StoreEntry } from './Store';
import { ask, Worker, type Job, type Loop } from './Worker';

/** The longest that what is done goes unsaved, and so what a crash can repeat. */
const SAVE_MS = 1000;
const RECORDS_BETWEEN_MERGES = 64;
/** Where commits are appended, a snapshot costs as much as several of them. */
const RECORDS_WORTH_A_SNAPSHOT = 16;

/**
 * An outbox that was told to end has a last commit to make before it closes its store. The next one
 * on that store waits for this, and is not refused as a second owner.
 */
const closings = new WeakMap<Store, Observable<never>>();

export interface LogListener extends Omit<LeaseListener, 'onGranted'> {
  /** A call failed, and will be made again. */
  onStoreError(error: unknown): void;
  /** The store cannot be used, or not any more. */
  onFatal(error: unknown): void;
  /** There is no way to store anything. Returns whether to go on in memory. */
  onNoStore(error: unknown): boolean;
  onDamage(error: Error, positions: number[]): void;
  /** Another outbox has items sent now, and back-offs ended if it `wakes`. */
  onFlushAsked(wakes: boolean): void;
}

/** Work that needs the records to itself. If it fails it is begun again. */
export type Chore = () => Job;

/** One outbox's use of a store, from opening to closing. It decides what upkeep is done, and when. */
export class Log {
  state: 'opening' | 'open' | 'closed' = 'opening';
  readonly records: Records;
  readonly upkeep: Worker;
  /** Only for a shared store. */
  lease: Lease | undefined;
  /** Whether a shared store may have changes that are not known. */
  isStale = false;
  /** Set while a commit waits for room. */
  needsRoom = false;
  /** What the store took when it said that it was full. */
  ceilingBytes = Infinity;
  /** From then on only what is needed is done. */
  isClosing = false;
  /** Whether the lease is held, and the store was listed since it was granted. */
  #isInCharge = false;
  #hasOpened = false;
  #isSyncing = false;
  #isSaveDue = false;
  #saveTimer: Unsubscribable | undefined;
  #addedAtLastMerge = 0;
  #missedSnapshot = false;
  #notices = Subscription.EMPTY;
  readonly #chores: Chore[] = [];
  readonly #closed = new AsyncSubject<never>();
  readonly #earlier: Observable<never> | undefined;

  constructor(
    store: Store,
    private readonly space: Space,
    private readonly loop: Loop,
    private readonly listener: LogListener,
  ) {
    this.#earlier = closings.get(store);
    this.upkeep = this.newWorker();
    this.records = new Records(store, space, (error, positions) => {
      // To others, a record that the sender has just deleted looks the same.
      if (this.isOwner || !this.lease) listener.onDamage(error, positions);
    });
  }

  /** Whether this outbox may send items, and change their states. */
  get isOwner(): boolean {
    return this.state === 'open' && (!this.lease || this.#isInCharge);
  }

  get isCurrent(): boolean {
    return !this.isStale && !this.#isSyncing;
  }

  get isDiskFull(): boolean {
    return this.ceilingBytes < Infinity;
  }

  get hasChores(): boolean {
    return this.#chores.length > 0;
  }

  /** Whether nothing is left that only the owner can do. */
  get isSettled(): boolean {
    const { records } = this;
    const hasWork = this.hasChores || records.backlog.isDirty || records.leftovers.hasDead;
    return !hasWork && this.upkeep.running === 0 && !this.#pickRewrite();
  }

  /** Whether upkeep can free room, with no item given up. Only for while room is needed. */
  get mayFreeRoom(): boolean {
    const { records, upkeep } = this;
    if (upkeep.hasGivenUp) return false;
    if (this.isStale || upkeep.running > 0 || records.backlog.spent.size > 0) return true;
    if (records.leftovers.hasDead) return true;
    if (isStoreFull(upkeep.failure?.error)) return false;
    // Asked for the lease, the sender would stop, and have no room to save and so give way.
    if (this.isDiskFull && !this.isOwner) return false;
    return records.leftovers.hasUnsaved || !!this.#pickRewrite();
  }

  /** What a commit's items may take, with those that are stored. */
  get limitBytes(): number {
    return this.space.limitBeside(this.records.snapshotBytes);
  }

  newWorker(): Worker {
    return new Worker(this.loop, (error) => this.#onError(error));
  }

  *commit(commit: Commit): Job {
    yield* this.records.commit(commit);
    if (!this.lease) return;
    this.isStale = true;
    this.tell({ type: 'changed' });
  }

  tell(notice: Notice): void {
    this.records.store.sharing?.tell(notice);
  }

  addChore(chore: Chore): void {
    this.#chores.push(chore);
  }

  /** Has what is done saved now, and not when its time is up. */
  saveNow(): void {
    this.#isSaveDue = this.records.backlog.isDirty;
  }

  /** Starts the next piece of upkeep; false if there is none that can start now. */
  step(): boolean {
    const job = this.upkeep.isFree ? this.#nextJob() : undefined;
    if (job) this.upkeep.start(job);
    return !!job;
  }

  /** Has the store's next outbox wait until this one has closed it. */
  beginClosing(store: Store): void {
    this.isClosing = true;
    this.upkeep.hurry();
    closings.set(store, this.#closed);
  }

  /** Only for when no job is running. */
  *close(): Job {
    this.state = 'closed';
    this.#saveTimer?.unsubscribe();
    this.lease?.release();
    this.#notices.unsubscribe();
    try {
      if (this.#hasOpened) yield* ask(() => this.records.store.close());
    } catch (error) {
      this.listener.onFatal(error);
    }
    // The one before may still be closing, if this never got as far as opening.
    if (this.#earlier && !this.#hasOpened) yield this.#earlier;
    this.#closed.complete();
  }

  #nextJob(): Job | undefined {
    const { records } = this;
    if (this.state === 'opening') return this.#open();
    if (this.state === 'closed') return undefined;
    if (!this.isOwner) return this.isStale ? this.#sync() : undefined;
    if (this.hasChores) return this.isStale ? this.#sync() : this.#doChore();
    if (this.#shouldSave()) return this.#save();
    if (this.isStale) return this.#sync();
    if (records.leftovers.hasDead) return records.deleteDead();
    const sources = this.#pickRewrite();
    if (sources) return this.rewrite(sources);
    if (records.backlog.isDirty) {
      this.#saveTimer ??= this.loop.after(SAVE_MS, () => {
        this.#saveTimer = undefined;
        this.saveNow();
      });
    }
    return undefined;
  }

  /** A snapshot is written early where it frees as much as it takes, or ends all that is to do. */
  #shouldSave(): boolean {
    const { backlog, tail, snapshotBytes, isCommitting, store } = this.records;
    if (this.#isSaveDue) return true;
    let freed = 0;
    for (const segment of backlog.spent) {
      if (segment !== tail || (this.needsRoom && !isCommitting)) freed += segment.bytes || 1;
    }
    if (this.needsRoom) return freed > 0 || this.records.leftovers.hasUnsaved;
    if (store.append) return freed >= RECORDS_WORTH_A_SNAPSHOT * this.space.recordBytes;
    return freed > 0 && (freed >= snapshotBytes || backlog.pendingCount === 0);
  }

  #pickRewrite(): Segment[] | undefined {
    const { backlog, tail, added, isCommitting } = this.records;
    const isDue = added - this.#addedAtLastMerge >= RECORDS_BETWEEN_MERGES;
    if (!this.needsRoom && (!isDue || this.isClosing)) return undefined;
    const { segments } = backlog;
    const sealed = tail && (isCommitting || !this.needsRoom) ? segments.slice(0, -1) : segments;
    const sources = this.space.pickRewrite(sealed, this.needsRoom);
    if (!sources) this.#addedAtLastMerge = added;
    return sources;
  }

  *rewrite(sources: readonly Segment[]): Job {
    const { records } = this;
    this.#addedAtLastMerge = records.added;
    if (sources.includes(records.tail as Segment)) records.seal();
    if (!records.isSaved(sources[0] as Segment)) yield* this.#save();
    const live = sources.filter((segment) => records.backlog.segments.includes(segment));
    if (live.length > 0) yield* records.rewrite(live);
  }

  /** Makes the changes so far last, and removes what they have freed. */
  *saveAndDelete(): Job {
    if (this.records.backlog.isDirty) yield* this.#save();
    yield* this.records.deleteDead();
  }

  *#save(): Job {
    this.#isSaveDue = false;
    this.#saveTimer?.unsubscribe();
    this.#saveTimer = undefined;
    yield* this.records.save();
  }

  *#doChore(): Job {
    yield* (this.#chores[0] as Chore)();
    this.#chores.shift();
  }

  *#open(): Job {
    const { records, loop, listener } = this;
    const { store } = records;
    if (this.#earlier) yield this.#earlier;
    try {
      if (store.sharing) {
        this.lease ??= new Lease(store.sharing, loop, {
          onGranted: () => (this.isStale = true),
          onLost: () => {
            this.#isInCharge = false;
            listener.onLost();
          },
          errorToTell: () => listener.errorToTell(),
        });
        if (!this.#hasOpened) {
          const hear = (notice: Notice) => loop.signal(() => this.#hear(notice));
          this.#notices = store.sharing.join().subscribe(hear);
        }
        this.#hasOpened = true;
        yield* this.#sync();
      } else {
        if (this.#hasOpened) yield* ask(() => store.close());
        this.#hasOpened = false;
        const list$ = defer(() => resultsOf(store.open(), 'Store')).pipe(take(1));
        const entries = ((yield list$) ?? []) as StoreEntry[];
        this.#hasOpened = true;
        yield* records.load(entries, yield* records.readSnapshot(entries));
        this.state = 'open';
      }
    } catch (error) {
      if (!isStoreError(error, 'ENOSTORE') || !listener.onNoStore(error)) throw error;
      this.#notices.unsubscribe();
      yield* ask(() => store.close());
      this.#hasOpened = false;
      this.lease = undefined;
      this.isStale = false;
      records.store = memoryStore();
    }
    this.saveNow();
  }

  /** Finds out what is in a shared store now. */
  *#sync(): Job {
    const { records, lease } = this;
    const holdsLease = lease?.state === 'held';
    this.isStale = false;
    this.#isSyncing = true;
    try {
      const entries = (yield* ask(() => records.store.sharing?.list() ?? [])) ?? [];
      // What was rewritten but never saved, another owner may have deleted.
      const isKnown = this.state === 'open' && (this.isOwner || !records.leftovers.hasUnsaved);
      if (isKnown && records.matches(entries)) {
        yield* records.catchUp(entries);
      } else if (this.isOwner) {
        this.isStale = true;
        lease?.lose();
      } else {
        const snapshot = yield* records.readSnapshot(entries);
        // The owner may have replaced it since the listing.
        this.#missedSnapshot = snapshot === 'damaged' && !this.#missedSnapshot;
        if (this.#missedSnapshot) this.isStale = true;
        else yield* records.load(entries, snapshot);
        if (this.#missedSnapshot) return;
      }
    } catch (error) {
      this.isStale = true;
      throw error;
    } finally {
      this.#isSyncing = false;
    }
    this.state = 'open';
    this.#isInCharge = holdsLease && lease.state === 'held';
  }

  /** Gives the lease up, or leaves the line for it. */
  releaseLease(): void {
    this.#isInCharge = false;
    this.#saveTimer?.unsubscribe();
    this.#saveTimer = undefined;
    this.lease?.release();
  }

  #hear(notice: Notice): void {
    const { type } = notice;
    this.lease?.hear(notice);
    // A sender that was stopped between a change and its notice is caught up with by the next.
    if (type !== 'wanted') this.isStale = true;
    if (type === 'flush' || type === 'wake') this.listener.onFlushAsked(type === 'wake');
  }

  #onError(error: unknown): boolean {
    if (isStoreError(error, 'ELEASE')) {
      this.lease?.lose();
      return false;
    }
    if (isStoreError(error, 'ELOCKED', 'EFORMAT', 'ENOSTORE')) {
      if (this.state === 'opening') this.upkeep.hurry(0);
      this.listener.onFatal(error);
    } else {
      this.listener.onStoreError(error);
    }
    return true;
  }
}
