import { BatchingError } from '../base/errors';
import { Heap } from '../base/Heap';
import type { Total } from '../base/RankTree';
import { Batch, UNFRAMED, type Entry } from '../batching/Batch';
import { drop } from '../batching/screen';
import type { Claimant } from '../budget/Pool';
import { Quota } from '../budget/Quota';
import type { Settlement } from '../core/Ack';
import { Deadlines } from '../delivery/Deadlines';
import type { Lane } from '../delivery/Lane';
import type { Lanes } from '../delivery/Lanes';
import type { Shelf, Ticket } from '../delivery/Overflow';
import type { Sender } from '../delivery/Sender';
import { Group, Tail } from '../delivery/Tail';

const NOTHING: Readonly<Total> = { items: 0, bytes: 0 };

/**
 * What becomes of a pushed item once room is scarce. Batches are sent early for it, and items that
 * rank lower give way. Failing that it waits in its lane's tail, for `waitMs` at most.
 */
export class WaitingRoom<T> {
  /** How many flushes there have been. An item that one has covered is due once it is admitted. */
  flushes = 0;
  readonly #sender: Sender<T>;
  readonly #lanes: Lanes<T>;
  readonly #room: { readonly bytes: Quota; readonly seats: Quota };
  readonly #deadlines: Deadlines<Group<T>>;
  /** The tails that `maxQueuedItems` holds up, by how many places must be free for them. */
  readonly #behindQueue = new Heap<Claimant>();

  constructor(sender: Sender<T>) {
    const { maxWaitingItems, key, waitMs } = sender.settings;
    this.#sender = sender;
    this.#lanes = sender.lanes;
    this.#room = { bytes: sender.pool.waiting, seats: new Quota(maxWaitingItems, !!key) };
    this.#deadlines = new Deadlines(sender, waitMs, (groups) => this.#expire(groups));
  }

  /** Admits a newcomer, seats it or drops it. In the middle of a callback it may start no write. */
  receive(firstLane: Lane<T>, entry: Entry<T>, mayWrite: boolean): void {
    const sender = this.#sender;
    const { item, size, ack } = entry;
    const ticket = this.#lanes.overflow && (ack as Ticket);
    const lane = firstLane.tail ? firstLane : this.#sendEarly(firstLane, size, mayWrite);
    const mayEnter = (it: Lane<T>) => !it.tail && this.#allows(it, size);

    if (!lane || ticket?.claims === 0) {
      drop(sender, item, { outcome: 'cancelled' }, ack);
    } else if (!sender.hasBookkeepingRoom(lane) && !this.#evictOne(lane, ticket)) {
      this.#refuse(lane, entry);
    } else {
      if (ticket && !mayEnter(lane)) this.#evictFor(lane, size, ticket);
      const hasEntered = mayEnter(lane);
      if (!hasEntered && !this.#hasSeat(lane, size, NOTHING)) return this.#refuse(lane, entry);
      sender.settings.tally?.enqueue(size);
      if (hasEntered) this.#admit(lane, entry);
      else this.#seat(lane, entry);
    }
    if (lane) this.#lanes.review(lane);
  }

  /** Applies `whenOverloaded`, and says how the items that found no room are dropped. */
  readonly overload = (): Settlement => {
    const { name, waitMs, whenOverloaded } = this.#sender.settings;
    if (whenOverloaded !== 'error') return { outcome: 'overload' };
    const message = `${name}: no room for an item within ${waitMs} ms; writes are behind`;
    const error = new BatchingError('overload', message);
    this.#sender.end({ error });
    return { outcome: 'overload', error, isFatal: true };
  };

  makeRoomToMerge(
    lane: Lane<T>,
    older: Ticket,
    newer: Ticket,
    size: number,
  ): Settlement | undefined {
    const { key, shelf = 'queued', bytes: oldSize } = older;
    if (newer.ack && !this.#sender.hasBookkeepingRoom(lane)) return this.overload();
    const fits = ({ bytes }: Total) =>
      shelf === 'waiting'
        ? this.#hasWaitingBytes(lane, size, bytes + oldSize)
        : this.#hasBytes(lane, size, bytes + oldSize);
    if (size <= oldSize || fits(NOTHING)) return undefined;
    const merged = { key, rank: Math.max(older.rank, newer.rank) };
    return this.#evict(lane, merged, [shelf], fits, older) ? undefined : this.overload();
  }

  /** Admits as many of a lane's waiting items as there is room for, or all of them. */
  admitFor(lane: Lane<T>, regardless = false): void {
    const { tail } = lane;
    if (!tail) return;
    while (tail.count > 0 && (regardless || this.#allows(lane, tail.first.size))) {
      this.#admitFirst(lane, tail);
    }
    if (tail.count === 0) return this.#dissolve(lane, tail);
    this.#sendEarly(lane, tail.first.size, false);
    this.#block(lane, tail);
  }

  /** Moves on one tail that the queue held up; false if there is none that can. */
  step(): boolean {
    const place = this.#behindQueue.first;
    const { free } = this.#lanes.queue;
    if (!place || place.rank > free || (free < 1 && !this.#sender.hasSpareSlot)) return false;
    place.owner.wake();
    return true;
  }

  cancelAll(error: unknown): void {
    const cancelled = new Batch<T>(UNFRAMED);
    for (const lane of this.#lanes.all()) {
      while (lane.tail?.count) cancelled.addEntry(lane.tail.shift());
      if (lane.tail) this.#dissolve(lane, lane.tail);
    }
    if (cancelled.count > 0) this.#sender.dropUnsent(cancelled, { outcome: 'cancelled', error });
  }

  /** How many bytes must be free in the pool, if the lane gave back `freedBytes` first. */
  #bytesNeeded(lane: Lane<T>, size: number, freedBytes = 0): number {
    const isFilling = lane.requests === 0 && !lane.hasDueBatch;
    return this.#sender.pool.need(lane.heldBytes - freedBytes, size, isFilling);
  }

  #hasBytes(lane: Lane<T>, size: number, freedBytes = 0): boolean {
    return (
      this.#bytesNeeded(lane, size, freedBytes) <= this.#sender.pool.admitted.free + freedBytes
    );
  }

  #hasPlace(lane: Lane<T>, freedItems = 0): boolean {
    const { queue } = this.#lanes;
    return queue.need(lane.queuedItems - freedItems, 1) <= queue.free + freedItems;
  }

  /** Whether the lane's next item would be its next write, with only a slot to wait for. */
  #isReady(lane: Lane<T>): boolean {
    return lane.queuedItems === 0 && this.#lanes.mayStart(lane);
  }

  /** Whether only others can free the bytes that the lane lacks. */
  #starves(lane: Lane<T>, size: number): boolean {
    const { capacity } = this.#sender.pool.admitted;
    return lane.holdsNothing && !this.#hasBytes(lane, size) && size <= capacity;
  }

  /** Whether the lane's next item may go in, if need be past a full queue straight to a write. */
  #allows(lane: Lane<T>, size: number): boolean {
    if (!this.#hasBytes(lane, size)) return false;
    return this.#hasPlace(lane) || (this.#isReady(lane) && this.#sender.hasSpareSlot);
  }

  /** Whether it would have a place and its bytes, if the lane held `freed` less. */
  #wouldAllow(lane: Lane<T>, size: number, freed: Total): boolean {
    const lanes = this.#lanes;
    const isNext = lanes.turns.size === (lanes.turns.first === lane ? 1 : 0) && !lane.retries?.size;
    const goesStraight =
      lane.queuedItems === freed.items && isNext && this.#sender.hasSlot && lanes.mayStart(lane);
    return (
      (goesStraight || this.#hasPlace(lane, freed.items)) && this.#hasBytes(lane, size, freed.bytes)
    );
  }

  /** Whether an item could wait, if `freed` of the lane's tail had left. */
  #hasSeat(lane: Lane<T>, size: number, freed: Total): boolean {
    const { seats } = this.#room;
    const count = (lane.tail?.count ?? 0) - freed.items;
    if (this.#sender.settings.waitMs === 0) return false;
    return (
      seats.need(count, 1) <= seats.free + freed.items &&
      this.#hasWaitingBytes(lane, size, freed.bytes)
    );
  }

  /** An empty waiting room takes an item of any size. */
  #hasWaitingBytes(lane: Lane<T>, size: number, freedBytes: number): boolean {
    const { bytes } = this.#room;
    const heldBytes = (lane.tail?.bytes ?? 0) - freedBytes;
    return bytes.used === freedBytes || bytes.need(heldBytes, size) <= bytes.free + freedBytes;
  }

  /**
   * Sends the lane's open batch, unless a write of its own is about to make room; and if it starves,
   * the budget's largest. If it `mayWrite`, that runs user code and may empty the lane, which is then
   * forgotten. So it returns the key's lane anew, unless the stream has closed.
   */
  #sendEarly(firstLane: Lane<T>, size: number, mayWrite: boolean): Lane<T> | undefined {
    const sender = this.#sender;
    const lanes = this.#lanes;
    const catchUp = () => {
      if (!mayWrite) return firstLane;
      sender.inContext(() => sender.catchUp());
      return sender.isClosed ? undefined : lanes.of(firstLane.key);
    };
    const lacksBytes = firstLane.writes === 0 && !this.#hasBytes(firstLane, size);
    const lacksPlace = lanes.mayStart(firstLane) && !this.#hasPlace(firstLane);
    if (!firstLane.hasDueBatch && (lacksBytes || lacksPlace)) lanes.markDue(firstLane, 'budget');
    const lane = catchUp();
    if (!lane || !this.#starves(lane, size)) return lane;
    sender.pool.reclaim(sender, size - sender.pool.admitted.free);
    return catchUp();
  }

  #admit(lane: Lane<T>, { item, size, ack }: Entry<T>): void {
    const lanes = this.#lanes;
    const hadPlace = this.#hasPlace(lane);
    lanes.add(lane, item, size, ack);
    if (!this.#sender.isOpen) lanes.markDue(lane, 'end');
    else if (!hadPlace) lanes.markDue(lane, 'budget');
  }

  #admitFirst(lane: Lane<T>, tail: Tail<T>): void {
    const isFlushed = tail.groups.first?.flushes !== this.flushes;
    this.#admit(lane, tail.shift());
    if (isFlushed) this.#lanes.markDue(lane, 'flush');
  }

  #refuse(lane: Lane<T>, { item, ack }: Entry<T>): void {
    // Forgotten first, as the drop may end the stream, which then asks whether it is empty.
    this.#lanes.review(lane);
    drop(this.#sender, item, this.overload(), ack);
  }

  #seat(lane: Lane<T>, entry: Entry<T>): void {
    const sender = this.#sender;
    const tail = (lane.tail ??= this.#newTail(lane));
    const since = this.#deadlines.now();
    let group = tail.newest;
    if (!group?.count || group.since !== since || group.flushes !== this.flushes) {
      group = new Group(lane.key, since, this.flushes);
      group.deadline = this.#deadlines.start(group, since);
    }
    tail.push(entry, group);
    this.#lanes.overflow?.shelve(entry.ack as Ticket, 'waiting', entry.size);
    if (tail.count > 1) return;
    this.#block(lane, tail);
    // So that the pool looks again, now that it knows who waits.
    sender.hasNews = true;
  }

  #newTail(lane: Lane<T>): Tail<T> {
    const sender = this.#sender;
    const wake = () => {
      sender.onLaneChanged(lane);
      sender.drain();
    };
    return new Tail(sender, wake, this.#room);
  }

  /** Has the tail looked at again when there is enough of what its first item lacks. */
  #block(lane: Lane<T>, { first: { size }, poolPlace, queuePlace }: Tail<T>): void {
    const { pool } = this.#sender;
    if (this.#hasBytes(lane, size)) {
      // An item that a spare slot would take needs no place.
      const places = this.#isReady(lane) ? 0 : this.#lanes.queue.need(lane.queuedItems, 1);
      this.#behindQueue.set(queuePlace, Math.ceil(places));
      pool.unblock(poolPlace);
    } else {
      this.#behindQueue.delete(queuePlace);
      pool.block(poolPlace, this.#bytesNeeded(lane, size), this.#starves(lane, size));
    }
  }

  #dissolve(lane: Lane<T>, { poolPlace, queuePlace }: Tail<T>): void {
    lane.tail = undefined;
    this.#behindQueue.delete(queuePlace);
    this.#sender.pool.unblock(poolPlace);
  }

  /** Timers of equal delay fire in order, so those whose time is up are at the front of their tails. */
  #expire(groups: Group<T>[]): void {
    const expired = new Batch<T>(UNFRAMED);
    for (const group of groups) {
      const lane = group.count > 0 ? this.#lanes.of(group.key) : undefined;
      while (lane?.tail?.groups.first === group) {
        const { tail } = lane;
        const { size, ack } = tail.first;
        if (this.#evictFromQueue(lane, size, ack as Ticket)) this.#admitFirst(lane, tail);
        else expired.addEntry(this.#unshelved(tail.shift()));
        // The item behind it may be smaller, and fit.
        this.#sender.onLaneChanged(lane);
      }
    }
    if (expired.count > 0) this.#sender.dropUnsent(expired, this.overload());
  }

  /** So that no item which is on its way out is picked to give way. */
  #unshelved(entry: Entry<T>): Entry<T> {
    this.#lanes.overflow?.unshelve(entry.ack as Ticket);
    return entry;
  }

  /**
   * Makes room for a newcomer at the cost of items that rank lower. None overtakes another, so to
   * be admitted it needs room for all that wait before it too. Failing that, it gets a seat.
   */
  #evictFor(lane: Lane<T>, size: number, ticket: Ticket): void {
    const { count = 0, bytes = 0 } = lane.tail ?? {};
    const admitsAll = (freed: Total) =>
      this.#wouldAllow(lane, size, { items: freed.items - count, bytes: freed.bytes - bytes });
    const seatsIt = (freed: Total) => this.#hasSeat(lane, size, freed);
    const hasEvicted =
      this.#evict(lane, ticket, ['queued', 'waiting'], admitsAll) ||
      this.#evict(lane, ticket, ['waiting'], seatsIt);
    if (hasEvicted) return this.admitFor(lane);
    // A seat comes free too if the queue gives way to the first item that waits.
    while (lane.tail && !seatsIt(NOTHING)) {
      const first = lane.tail.first;
      if ((first.ack as Ticket).rank < ticket.rank) return;
      if (!this.#evictFromQueue(lane, first.size, ticket)) return;
      this.admitFor(lane);
    }
  }

  #evictFromQueue(lane: Lane<T>, size: number, ticket: Ticket): boolean {
    return this.#evict(lane, ticket, ['queued'], (freed) => this.#wouldAllow(lane, size, freed));
  }

  /** For when it is the number of items that is too great. */
  #evictOne(lane: Lane<T>, ticket: Ticket | undefined): boolean {
    const hasEvicted =
      !!ticket && this.#evict(lane, ticket, ['queued', 'waiting'], ({ items }) => items > 0);
    if (hasEvicted) this.admitFor(lane);
    return hasEvicted;
  }

  #evict(
    lane: Lane<T>,
    newcomer: Pick<Ticket, 'key' | 'rank'>,
    shelves: readonly Shelf[],
    isEnough: (freed: Total) => boolean,
    spared?: Ticket,
  ): boolean {
    const victims = this.#lanes.overflow?.pick(newcomer, shelves, isEnough, spared) ?? [];
    if (victims.length > 0) this.#sender.takeOut(lane, victims, this.overload);
    return victims.length > 0;
  }
}
