import { Place } from '../base/Heap';
import { Queue } from '../base/Queue';
import { Batch, type Entry } from '../batching/Batch';
import { Largest } from '../budget/Largest';
import type { Member, Pool } from '../budget/Pool';
import { Quota } from '../budget/Quota';
import type { Ack } from '../core/Ack';
import type { Drain } from '../core/Drain';
import type { FlushTrigger } from '../metrics/reports';
import { BOOKKEEPING_BYTES } from './bookkeeping';
import { Deadlines } from './Deadlines';
import { Lane } from './Lane';
import { batchOf, Overflow, type Ticket } from './Overflow';
import type { SenderSettings } from './settings';
import { Group } from './Tail';

/** The ways in which all open batches are sent at once: marked as due, or closed by a flush. */
type Sweep = 'due' | 'flush';

/**
 * With keys there can be very many lanes, so nothing may scan them twice. Each question is answered
 * by a scan the first time, and by an index from then on.
 */
interface Keyed<T> extends Partial<Record<Sweep, Set<Lane<T>>>> {
  readonly byKey: Map<unknown, Lane<T>>;
  readonly ages: Deadlines<Lane<T>>;
  bySize?: Largest<Lane<T>>;
}

/** A subscription's unsent items by lane, the room that they take, and the lanes' line for turns. */
export class Lanes<T> {
  /** Without keys there is one lane, for life. */
  readonly sole: Lane<T> | undefined;
  /** Counts the items admitted and not yet handed to a write. */
  readonly queue: Quota;
  /** The lanes that have something to write. */
  readonly turns = new Queue<Lane<T>>();
  /** Only where items have tickets. */
  readonly overflow: Overflow | undefined;
  /** Admitted and not yet settled. */
  heldBytes = 0;
  readonly #keyed: Keyed<T> | undefined;
  /** Due items whose ids an earlier write still holds. They wait here, so that others go on. */
  #heldUp: Batch<T> | undefined;

  constructor(
    private readonly stream: Drain<T> & Member,
    private readonly settings: SenderSettings<T>,
    private readonly pool: Pool,
  ) {
    const { key, maxAgeMs, maxQueuedItems, hasTickets, evicts } = settings;
    this.queue = new Quota(maxQueuedItems, key !== undefined);
    this.overflow = hasTickets ? new Overflow(evicts) : undefined;
    this.sole = key ? undefined : new Lane(undefined, settings);
    this.#keyed = key && {
      byKey: new Map(),
      ages: new Deadlines(stream, maxAgeMs, (lanes) => {
        for (const lane of lanes) this.markDue(lane, 'age');
      }),
    };
  }

  get count(): number {
    return this.#keyed?.byKey.size ?? 1;
  }

  get isEmpty(): boolean {
    const { sole } = this;
    return sole ? sole.holdsNothing && !sole.tail : this.count === 0;
  }

  /** The most bytes in a batch, now. */
  get limitBytes(): number {
    return this.pool.capOn(this.settings.maxBatchBytes);
  }

  /** The lane with the largest batch that is not yet due. */
  get fullest(): Lane<T> | undefined {
    const keyed = this.#keyed;
    if (!keyed) return this.sole?.filling && this.sole;
    if (!keyed.bySize) {
      keyed.bySize = new Largest();
      for (const lane of this.all()) this.#rank(lane);
    }
    return keyed.bySize.find();
  }

  /** A key's lane. One that is made here must get an item, or be forgotten. */
  of(key: unknown): Lane<T> {
    let lane = this.sole ?? this.#keyed?.byKey.get(key);
    if (lane === undefined) {
      lane = new Lane(key, this.settings);
      this.#keyed?.byKey.set(key, lane);
    }
    return lane;
  }

  all(): Iterable<Lane<T>> {
    return this.#keyed?.byKey.values() ?? [this.of(undefined)];
  }

  /** Puts an item in its lane's open batch, room or no room. */
  add(lane: Lane<T>, item: T, size: number, ack: Ack | undefined): void {
    const isGiant = this.#hold(lane, size);
    this.queue.used++;
    lane.queuedItems++;
    if (lane.add(item, size, this.limitBytes, ack)) this.#onCut(lane);
    this.#onGrown(lane, isGiant);
    this.overflow?.shelve(ack as Ticket, 'queued', size);
  }

  /** Takes an unsent item out, and gives back its room. */
  remove(lane: Lane<T>, ticket: Ticket): Entry<T> {
    const batch = batchOf<T>(ticket);
    if (lane.tail && batch instanceof Group)
      return lane.tail.remove(batch as Group<T>, ticket.index);
    const entry = lane.remove(batch, ticket.index);
    this.queue.used--;
    lane.queuedItems--;
    this.release(lane, entry.size);
    // It may have lost its reason to stand in line.
    this.turns.prune((it) => (it.isInLine = this.#hasWork(it)));
    return entry;
  }

  /** Puts another item in an unsent one's place or, if it does not fit there, at the lane's end. */
  replace(lane: Lane<T>, ticket: Ticket, item: T, size: number): void {
    const { limitBytes } = this;
    const { shelf = 'queued', index, bytes: oldSize } = ticket;
    const batch = batchOf<T>(ticket);
    if (batch instanceof Group) {
      lane.tail?.replace(batch as Group<T>, index, item, size);
    } else if (size > oldSize && batch.count > 1 && batch.bytes + size - oldSize > limitBytes) {
      const trigger = batch.trigger ?? 'bytes';
      this.remove(lane, ticket);
      this.add(lane, item, size, ticket);
      // So that it is sent no later for having moved.
      this.markDue(lane, trigger);
    } else {
      this.release(lane, oldSize);
      const isGiant = this.#hold(lane, size);
      lane.replace(batch, index, item, size, limitBytes);
      this.#onGrown(lane, isGiant);
    }
    this.overflow?.shelve(ticket, shelf, size);
  }

  /** The batch that a lane would write now, if any. */
  nextBatchOf(lane: Lane<T>): Batch<T> | undefined {
    const batch = this.mayStart(lane) ? lane.peek(this.limitBytes) : undefined;
    const tickets = batch && this.overflow?.heldUpIn(batch);
    if (!batch || !tickets?.length) return batch;
    const heldUp = (this.#heldUp ??= new Batch(this.settings));
    heldUp.trigger = batch.trigger;
    heldUp.openedAt = batch.openedAt;
    for (const ticket of tickets) heldUp.addEntry(lane.remove(batch, ticket.index));
    batch.isShort = false;
    return batch.count > 0 ? batch : undefined;
  }

  /** Forgets items that have settled, and puts those that they held up first in their lane. */
  forget(tickets: readonly Ticket[]): void {
    const heldUp = this.#heldUp;
    for (const ticket of heldUp ? [...tickets].reverse() : tickets) {
      const { behind } = ticket;
      this.overflow?.delete(ticket);
      ticket.merged?.forEach((bytes) => (this.pool.bookkeeping.used -= bytes));
      if (!heldUp || behind?.batch !== heldUp) continue;
      const { index } = behind;
      this.of(behind.key).putFirst(heldUp.pick([index]));
      heldUp.remove(index);
    }
  }

  /** Takes the oldest batch out of the queue, from a lane that has one due. Its bytes stay held. */
  dequeue(lane: Lane<T>): Batch<T> {
    const { overflow } = this;
    const batch = lane.shift();
    batch.closeGaps();
    lane.queuedItems -= batch.count;
    this.queue.used -= batch.count;
    this.settings.tally?.dequeue(batch.count);
    if (overflow) for (const ticket of batch.acks as Ticket[]) overflow.unshelve(ticket);
    return batch;
  }

  /** Gives bytes back to the pool. */
  release(lane: Lane<T>, bytes: number): void {
    this.#count(lane, -bytes);
    this.pool.release(bytes, lane);
  }

  markDue(lane: Lane<T>, trigger: FlushTrigger): void {
    if (lane.markDue(trigger)) this.lineUp(lane);
  }

  markAllDue(trigger: FlushTrigger): void {
    for (const lane of this.#openedSinceLast('due')) this.markDue(lane, trigger);
  }

  /** Closes the open batches. */
  flush(): void {
    for (const lane of this.#openedSinceLast('flush')) {
      lane.close('flush');
      this.#onCut(lane);
    }
  }

  /**
   * Whether a lane's own requests leave it room for another. One in back-off counts, which is how it
   * keeps its slot where there are no keys.
   */
  mayStart(lane: Lane<T>): boolean {
    return lane.requests < (this.sole ? this.settings.concurrency : 1);
  }

  /** Puts a lane in line for a turn, if it has something to write. */
  lineUp(lane: Lane<T>): void {
    if (!this.#hasWork(lane)) return;
    if (!lane.isInLine) this.turns.push(lane);
    lane.isInLine = true;
    this.stream.hasNews = true;
  }

  /** Charges a lane for what it keeps now, or forgets it if that is nothing. */
  review(lane: Lane<T>): void {
    const keyed = this.#keyed;
    const { tail } = lane;
    const isUnused = (lane.holdsNothing && !tail) || this.stream.isClosed;
    const batches = lane.closedBatches + (tail?.groups.size ?? 0);
    const ownBytes = BOOKKEEPING_BYTES.lane + (tail ? BOOKKEEPING_BYTES.tail : 0);
    const bytes = isUnused ? 0 : ownBytes + batches * BOOKKEEPING_BYTES.batch;
    this.pool.bookkeeping.used += bytes - lane.bookedBytes;
    lane.bookedBytes = bytes;
    if (!isUnused || !keyed) return;
    keyed.byKey.delete(lane.key);
    keyed.due?.delete(lane);
    keyed.flush?.delete(lane);
    if (lane.sizePlace) keyed.bySize?.delete(lane.sizePlace);
    this.overflow?.forget(lane.key);
  }

  #hasWork(lane: Lane<T>): boolean {
    return (lane.hasDueBatch && this.mayStart(lane)) || !!lane.retries?.size;
  }

  /** Returns whether the item is the pool's giant. */
  #hold(lane: Lane<T>, size: number): boolean {
    this.#count(lane, size);
    return this.pool.admitted.occupy(size, lane);
  }

  #count(lane: Lane<T>, bytes: number): void {
    lane.heldBytes += bytes;
    this.heldBytes += bytes;
    if (this.settings.isBounded) this.pool.boundedBytes += bytes;
  }

  /** A batch has opened or closed. */
  #onCut(lane: Lane<T>): void {
    const keyed = this.#keyed;
    this.lineUp(lane);
    this.review(lane);
    if (!lane.filling) return;
    keyed?.due?.add(lane);
    keyed?.flush?.add(lane);
    lane.ageTimer = keyed
      ? keyed.ages.start(lane)
      : this.stream.after(this.settings.maxAgeMs, () => this.markDue(lane, 'age'));
  }

  #onGrown(lane: Lane<T>, isGiant: boolean): void {
    if (isGiant) return this.markDue(lane, 'budget');
    if (this.#keyed?.bySize !== undefined) this.#rank(lane);
    this.pool.noteGrowth?.(this.stream);
  }

  #rank(lane: Lane<T>): void {
    if (lane.filling) this.#keyed?.bySize?.noteGrowth((lane.sizePlace ??= new Place(lane)));
  }

  /** At least the lanes that have opened a batch since the last sweep of this kind. */
  #openedSinceLast(sweep: Sweep): Iterable<Lane<T>> {
    const lanes = this.#keyed?.[sweep] ?? this.all();
    if (this.#keyed) this.#keyed[sweep] = new Set();
    return lanes;
  }
}
