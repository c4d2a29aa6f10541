import type { Unsubscribable } from 'rxjs';
import { BatchingError } from '../base/errors';
import { check, type Rule } from '../base/options';
import { Queue } from '../base/Queue';
import type { Failure } from '../base/Run';
import { measure, refuse } from '../batching/screen';
import type { Ack, Settlement } from '../core/Ack';
import { BOOKKEEPING_BYTES, excessBytes } from '../delivery/bookkeeping';
import { Ticket } from '../delivery/Overflow';
import type { Sender } from '../delivery/Sender';
import { utf8Bytes } from '../size/utf8Bytes';
import { MAX_HEADER_BYTES, toLine, type StoredItem } from './format';
import type { Log } from './Log';
import type { OutboxSettings, Envelope } from './options';
import { MAX_RECORD_ITEMS, type Commit } from './Records';
import { settleUnsent } from './settleUnsent';
import { isStoreFull } from './Store';
import type { Job, Worker } from './Worker';

const aString: Rule = { accepts: 'a string', test: (value) => typeof value === 'string' };

const COMMITS_AT_ONCE = 8;
const ITEMS_WORTH_A_SYNC = 100;
const ITEMS_WORTH_WEIGHING = 1000;
/** How far an earlier stage may run ahead of the store. */
const RECORDS_AHEAD = 4;
/** If something else is filling the disk, more tries could give it the whole backlog. */
const REFUSALS_OF_A_COMMIT = 3;

/** Hears of one item: that it is stored, with its id, or that it was dropped. */
export interface Caller extends Ack {
  onStored(stored: StoredItem): void;
}

interface Arrival<T> extends Envelope<T> {
  readonly line: string;
  readonly bytes: number;
  readonly caller: Caller | undefined;
  /** Whether its bytes are in the budget's room for items that wait. */
  readonly isWaiting: boolean;
}

type Unstored<T> = Pick<Arrival<T>, 'item' | 'caller'>;

/** Items that are committed together. It goes on filling until its commit begins. */
class Group<T> {
  readonly arrivals: Arrival<T>[] = [];
  bytes = 0;
  /** The heap that each item takes beyond its bytes, going by the first. */
  excessBytes = 0;
  state: 'filling' | 'due' | 'committing' | 'stored' | Settlement = 'filling';
  commit: Commit | undefined;
  isFlushed = false;
  /** Whether it has an item from an earlier stage that waits for it, so that it need not give up. */
  isOwed = false;
  refusals = 0;
  /** For `commitMs`, and later for `waitMs`. */
  timer: Unsubscribable | undefined;
  /** Its wait for room runs from when it was due, or those behind it would wait many times over. */
  dueAt = 0;
  wait: 'none' | 'running' | 'over' = 'none';
}

/** A place in the line, which is reached when all that came before it is stored or dropped. */
export interface Barrier {
  /** Whether later items are not even committed until it is passed. */
  readonly blocks: boolean;
  /** Asked once it is reached, until it is true. */
  pass(): boolean;
}

export interface IntakeListener<T> {
  onStored(items: T[]): void;
  /** Sets about giving up stored items, or is doing so; false if there are none that may go. */
  evict(bytes: number, isDiskFull: boolean): boolean;
}

/** Takes items as far as the store: it holds them within the budget, groups them and finds room. */
export class Intake<T> {
  readonly worker: Worker;
  /** The items that have arrived, and are neither stored nor dropped. */
  count = 0;
  #bytes = 0;
  /** Those of them whose commit has begun. */
  #committing = 0;
  #serial = 0;
  #failure: Failure | undefined;
  /** `onDrop` can push too, and reporting must not recurse. */
  #isReporting = false;
  /** What has begun is in the first, which is short, and the rest in the second. */
  readonly #begun: (Group<T> | Barrier)[] = [];
  readonly #line = new Queue<Group<T> | Barrier>();
  #last: Group<T> | Barrier | undefined;

  constructor(
    private readonly sender: Sender<Envelope<T>>,
    private readonly log: Log,
    private readonly settings: OutboxSettings<T>,
    private readonly listener: IntakeListener<T>,
  ) {
    this.worker = log.newWorker();
  }

  get isEmpty(): boolean {
    return this.#begun.length + this.#line.size === 0;
  }

  /** This runs user code, and may be called from outside the loop. An owed item is past all limits. */
  push(item: T, caller?: Caller, isOwed = false): void {
    const { sender } = this;
    const { serialize, name, options, whenFailed } = this.settings;
    const { maxItemBytes } = sender.settings;
    sender.submit();
    // What `whenOversize` refuses must not be stored, or every start would meet it again.
    const size = maxItemBytes < Infinity ? measure(sender, { item }) : 0;
    if (typeof size !== 'number' || size > maxItemBytes) {
      return this.#reportDrop(() => {
        sender.hold(1);
        refuse(sender, { item }, size, new Ticket(caller));
      });
    }
    let line;
    try {
      const text = serialize(item);
      check(name, 'the result of serialize', text, aString);
      line = toLine(text);
    } catch (error) {
      // A source that can wait loses no item, unless the user has said where it goes.
      const isFatal = !!sender.link?.isBehindPull && !options.onDrop && whenFailed !== 'drop';
      const settlement = { outcome: 'failed', error, isFatal } as const;
      return this.#reportDrop(() => this.#drop([{ item, caller }], settlement));
    }
    const bytes = utf8Bytes(line) + '\n'.length;
    const dropped = this.#hasRoom(bytes) ? undefined : this.#evictFor(bytes);
    const isWaiting = !sender.pool.admitted.allows(this.#bytes, bytes);
    if (isOwed || this.#hasRoom(bytes)) this.#add({ item, line, bytes, caller, isWaiting }, isOwed);
    else dropped?.push({ item, caller });
    if (dropped?.length) this.#reportDrop(() => this.#drop(dropped, this.#overload()));
    if (sender.hasNews) sender.drain();
  }

  /** Whether an earlier stage should bring more. If not, what it holds is committed now. */
  wantsMore(): boolean {
    if (this.count === 0) return true;
    const isBehind = this.#bytes > RECORDS_AHEAD * this.settings.space.recordBytes;
    if (!isBehind && !this.log.needsRoom && this.#hasRoom(1)) return true;
    if (this.#last instanceof Group) this.#markDue(this.#last);
    return false;
  }

  /** Commits what it holds now. */
  flush(): void {
    const last = this.#last;
    if (!(last instanceof Group)) return;
    last.isFlushed = true;
    this.#markDue(last);
  }

  addBarrier(barrier: Barrier): void {
    this.flush();
    if (barrier !== this.#last || this.isEmpty) this.#line.push((this.#last = barrier));
  }

  /** Nothing can be stored any more. Returns whether that is news. */
  fail(failure: Failure): boolean {
    const isNews = !this.#failure;
    this.#failure ??= failure;
    return isNews;
  }

  step(): boolean {
    const begun = this.#begun;
    const [first] = begun;
    if (first && (first instanceof Group ? this.#report(first) : first.pass())) {
      begun.shift();
      return true;
    }
    const again = begun.find((it) => it instanceof Group && it.state === 'due');
    if (again) return this.#advance(again as Group<T>, again === first);
    const next = this.#line.first;
    if (!next || !this.#mayBegin(next)) return false;
    if (next instanceof Group && !this.#advance(next, !first)) return false;
    begun.push(this.#line.shift() as typeof next);
    return true;
  }

  #hasRoom(bytes: number): boolean {
    const { pool, settings } = this.sender;
    if (this.count === 0) return true;
    const isWithinCount =
      this.count - this.#committing < settings.maxQueuedItems + settings.maxWaitingItems;
    const hasBytes = pool.admitted.allows(this.#bytes, bytes) || pool.waiting.free >= bytes;
    return isWithinCount && hasBytes && pool.bookkeeping.free > 0;
  }

  #add(arrival: Arrival<T>, isOwed: boolean): void {
    const { sender } = this;
    const { commitMs, space } = this.settings;
    const maxBytes = space.recordBytes - MAX_HEADER_BYTES;
    const maxItems = Math.max(ITEMS_WORTH_A_SYNC, sender.settings.maxItems);
    const isFull = ({ arrivals, bytes }: Group<T>, more: number) =>
      bytes + more > maxBytes || arrivals.length >= Math.min(maxItems, MAX_RECORD_ITEMS);
    let group = this.#last;
    const takesMore = (it: Group<T>) => it.wait === 'none' && !isFull(it, arrival.bytes);
    if (!(group instanceof Group) || this.#line.size === 0 || !takesMore(group)) {
      if (group instanceof Group) this.#markDue(group);
      const opened = (group = new Group<T>());
      group.excessBytes =
        this.count < ITEMS_WORTH_WEIGHING ? 0 : excessBytes(arrival.item, arrival.bytes);
      this.#line.push((this.#last = group));
      group.timer = sender.after(commitMs, () => this.#markDue(opened));
    }
    group.isOwed ||= isOwed;
    group.arrivals.push(arrival);
    group.bytes += arrival.bytes;
    this.#hold(group, arrival, 1);
    if (isFull(group, 1)) this.#markDue(group);
  }

  #markDue(group: Group<T>): void {
    if (group.state !== 'filling') return;
    group.state = 'due';
    group.dueAt = this.sender.now();
    group.timer?.unsubscribe();
    this.sender.hasNews = true;
  }

  /** An item is held twice: as a line, and as it came, for `onStored`. */
  #hold(group: Group<T>, { bytes, isWaiting, caller }: Arrival<T>, change: 1 | -1): void {
    const { pool } = this.sender;
    const record = caller ? BOOKKEEPING_BYTES.caller : BOOKKEEPING_BYTES.deferred;
    this.count += change;
    this.#bytes += change * bytes;
    pool.bookkeeping.used += change * (record + bytes + group.excessBytes);
    if (isWaiting) pool.waiting.used += change * bytes;
    else if (change > 0) pool.admitted.used += bytes;
    else pool.release(bytes);
  }

  /** With `'dropOldest'`, makes room in memory with the oldest items whose commit has not begun. */
  #evictFor(bytes: number): Unstored<T>[] {
    const evicted = [];
    while (this.settings.options.whenOverloaded === 'dropOldest' && !this.#hasRoom(bytes)) {
      const group = this.#line.first;
      if (!(group instanceof Group)) break;
      const oldest = group.arrivals.shift() as Arrival<T>;
      group.bytes -= oldest.bytes;
      if (group.arrivals.length === 0) {
        group.timer?.unsubscribe();
        this.#line.shift();
        this.log.needsRoom = false;
      }
      this.#hold(group, oldest, -1);
      evicted.push(oldest);
    }
    return evicted;
  }

  /**
   * Commits to one record cannot overlap. Nor do those to a shared store, where one that failed would
   * lose its place; but a closing page flushes several times and hears no answer, so there it must.
   */
  #mayBegin(next: Group<T> | Barrier): boolean {
    const begun = this.#begun;
    const { store } = this.log.records;
    if (begun.some((it) => !(it instanceof Group) && it.blocks)) return false;
    if (!(next instanceof Group)) return begun.length < 4 * COMMITS_AT_ONCE;
    const overlaps = !store.append && (!store.sharing || next.isFlushed);
    const groups = begun.filter((it) => it instanceof Group).length;
    return next.state === 'due' && groups < (overlaps ? COMMITS_AT_ONCE : 1);
  }

  /** Begins a group's commit or gives the group up; false if it has to wait. */
  #advance(group: Group<T>, isFirst: boolean): boolean {
    const { log, worker } = this;
    const { records } = log;
    const failure = this.#failure ?? (worker.hasGivenUp ? worker.failure : undefined);
    if (failure) return this.#giveUp(group, { outcome: 'failed', ...failure, isFatal: true });
    if (log.state !== 'open' || !worker.isReady) return false;
    const room = records.roomFor(group.arrivals.length, group.bytes);
    const shortfall = records.usedBytes + room - Math.min(log.limitBytes, log.ceilingBytes);
    if (room > log.limitBytes || group.refusals >= REFUSALS_OF_A_COMMIT) {
      return this.#giveUp(group, this.#overload());
    }
    if (shortfall > 0) return this.#waitForRoom(group, shortfall, isFirst);
    log.needsRoom = false;
    group.state = 'committing';
    worker.start(this.#commit(group));
    return true;
  }

  /** It does not give up while the store's own work may yet make room. */
  #waitForRoom(group: Group<T>, shortfall: number, isFirst: boolean): boolean {
    const { log, sender } = this;
    const { waitMs } = sender.settings;
    if (!log.needsRoom) sender.hasNews = log.needsRoom = true;
    if (group.wait === 'none') {
      const leftMs = Math.min(waitMs, group.dueAt + waitMs - sender.now());
      group.wait = leftMs > 0 ? 'running' : 'over';
      if (leftMs > 0) group.timer = sender.after(leftMs, () => (group.wait = 'over'));
    }
    if (!isFirst || log.mayFreeRoom) return false;
    if (this.listener.evict(shortfall, log.isDiskFull)) return false;
    // Once the sender has closed, nothing is delivered that could make room.
    const mayWait = group.wait !== 'over' || (group.isOwed && log.records.backlog.pendingCount > 0);
    if (mayWait && !sender.isClosed) return false;
    return this.#giveUp(group, this.#overload());
  }

  #giveUp(group: Group<T>, settlement: Settlement): true {
    group.state = settlement;
    this.log.needsRoom = false;
    // Others may free a disk too, so the next group asks it again.
    this.log.ceilingBytes = Infinity;
    return true;
  }

  *#commit(group: Group<T>): Job {
    const { records } = this.log;
    const { arrivals, bytes } = group;
    if (!group.commit) {
      const { run } = records;
      const commit = this.#serial;
      const items = arrivals.map(({ line }) => ({ line, run, serial: this.#serial++, commit }));
      group.commit = { items, bytes };
      this.#committing += items.length;
    }
    try {
      yield* this.log.commit(group.commit);
      group.state = 'stored';
      this.log.ceilingBytes = Infinity;
    } catch (error) {
      group.state = 'due';
      if (!isStoreFull(error)) throw error;
      group.refusals++;
      this.log.ceilingBytes = records.usedBytes;
    }
  }

  /** Tells what became of the first group; false if that is not known yet. */
  #report(group: Group<T>): boolean {
    const { state, arrivals, commit, timer } = group;
    if (typeof state === 'string' && state !== 'stored') return false;
    timer?.unsubscribe();
    for (const arrival of arrivals) this.#hold(group, arrival, -1);
    if (commit) this.#committing -= arrivals.length;
    if (state !== 'stored') {
      this.#drop(arrivals, state);
    } else if (commit) {
      commit.publish?.();
      this.listener.onStored(arrivals.map(({ item }) => item));
      this.sender.call(() => {
        commit.items.forEach((stored, at) => arrivals[at]?.caller?.onStored(stored));
        this.sender.ackSource?.onAcknowledged();
      });
    }
    return true;
  }

  #overload(): Settlement {
    const { name, options, isQueue } = this.settings;
    if (options.whenOverloaded !== 'error' && !isQueue) return { outcome: 'overload' };
    const message = `${name}: no room for an item; the store is full or behind`;
    return { outcome: 'overload', error: new BatchingError('overload', message), isFatal: true };
  }

  /** An item that is pushed from a callback is reported before that returns. */
  #reportDrop(drop: () => void): void {
    if (!this.sender.isRunning || this.#isReporting) return this.sender.signal(drop);
    this.#isReporting = true;
    this.sender.runAtOnce(drop);
    this.#isReporting = false;
  }

  #drop(arrivals: Unstored<T>[], settlement: Settlement): void {
    const callers = arrivals.map(({ caller }) => caller);
    settleUnsent(this.sender, arrivals, callers, settlement);
  }
}
