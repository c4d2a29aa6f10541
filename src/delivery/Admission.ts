import { Place } from '../base/Heap';
import { check, isNumber, type Rule } from '../base/options';
import { drop, measure, passes, refuse, type Measure } from '../batching/screen';
import { PROCESSED, type Ack, type Settlement } from '../core/Ack';
import { BOOKKEEPING_BYTES, excessBytes } from './bookkeeping';
import type { Lane } from './Lane';
import { batchOf, Ticket } from './Overflow';
import type { Sender } from './Sender';

/** Makes room for a merged item. If there is none, it says how the newcomer is dropped. */
type MergeRoom<T> = (
  lane: Lane<T>,
  older: Ticket,
  newer: Ticket,
  size: number,
) => Settlement | undefined;

const aPriority: Rule = {
  accepts: 'a number',
  test: (value) => isNumber(value) && !Number.isNaN(value),
};

/** Each running `onDrop` holds its items, outside the budget. */
const MOST_DROP_REPORTS = 16;

const SAMPLE_EVERY_ITEMS = 1024;

/** The way into a sender's lanes: whether there is room, and which lane or older item takes a newcomer. */
export class Admission<T> {
  /** The size of the last item admitted, which is the best guess at the next. */
  private lastSize = 0;
  private itemsUntilSample = SAMPLE_EVERY_ITEMS;

  constructor(
    private readonly sender: Sender<T>,
    private readonly makeRoomToMerge?: MergeRoom<T>,
  ) {}

  /** Admits an item, room or no room, from within the loop. Returns its size. */
  offer(item: T, ownAck?: Ack): number {
    const { sender } = this;
    const ack = sender.settings.hasTickets ? new Ticket(ownAck) : ownAck;
    sender.hold(1);
    const size = measure(sender, item);
    const lane = this.laneFor(item, size, ack);
    if (lane !== undefined) this.admit(lane, item, size as number, ack);
    return isNumber(size) ? size : 0;
  }

  /** Asks the user's functions about an item; undefined if it was dropped, or merged into another. */
  laneFor(item: T, size: Measure, ack: Ack | undefined): Lane<T> | undefined {
    const { sender } = this;
    const { sole, overflow } = sender.lanes;
    this.weigh(item, size);
    if (overflow !== undefined) return this.#laneForTicket(item, size, ack as Ticket);
    if (!passes(sender, item, size, ack)) return undefined;
    if (sole !== undefined) return sole;
    try {
      const { key } = sender.settings;
      const itsKey = key?.(item);
      return passes(sender, item, size, ack) ? sender.lanes.of(itsKey) : undefined;
    } catch (error) {
      refuse(sender, item, { error }, ack);
      return undefined;
    }
  }

  admit(lane: Lane<T>, item: T, size: number, ack: Ack | undefined): void {
    const { settings, lanes } = this.sender;
    this.lastSize = size;
    settings.tally?.enqueue(size);
    lanes.add(lane, item, size, ack);
  }

  /** Now and then, learns from an item how much heap the held ones take. */
  weigh(item: T, size: Measure): void {
    if (--this.itemsUntilSample === 0) this.#sampleHeap(item, size);
  }

  /** Whether an item of `size` fits, whoever asks. */
  hasPlenty(size: number): boolean {
    const { pool, lanes } = this.sender;
    const { admitted, bookkeeping } = pool;
    return admitted.hasPlenty(size) && lanes.queue.hasPlenty(1) && bookkeeping.hasPlenty(0);
  }

  /**
   * Whether a client that can wait should bring another item. If not, this sets about making room.
   * One that `readsAhead` gets a batch for each write and one more, however much room there is.
   */
  hasRoom(readsAhead: boolean): boolean {
    const { sender } = this;
    const { sole } = sender.lanes;
    if ((sender.dropReports?.size ?? 0) >= MOST_DROP_REPORTS) return false;
    if (readsAhead && sole !== undefined) {
      const batches = sole.requests + sole.closedBatches;
      // The limit is at least 1, so need not always be read.
      if (batches > 1 && batches > sender.writeLimit) return false;
    }
    return this.hasPlenty(this.lastSize) || sender.lanes.isEmpty || this.#findRoom();
  }

  /** Whether there is room, though it is scarce. */
  #findRoom(): boolean {
    const { sender } = this;
    const { lanes, pool } = sender;
    const { queue, heldBytes, sole } = lanes;
    const { free } = pool.admitted;
    const size = this.lastSize;
    if (!sender.hasBookkeepingRoom(sole)) {
      lanes.markAllDue('budget');
      return false;
    }
    if (queue.free >= 1 || (queue.used === 0 && sender.hasSpareSlot)) {
      // One that holds a batch for each slot may have its slots' part of all that the unbounded
      // leave, even in the reserve. Among their own kind those parts add up to the whole pool.
      const shareBytes = ((free + pool.boundedBytes) * sender.slots) / pool.slots;
      const isWithinShare =
        sender.settings.isBounded && size <= free && heldBytes + size <= shareBytes;
      const need = pool.admitted.need(heldBytes, size);
      if (need <= free || isWithinShare) return true;
      pool.block((sender.poolPlace ??= new Place(sender)), need, false);
      if (sole?.writes) return false;
    }
    // A spare slot is put to use with the largest open batch that can take it.
    while (sender.hasSpareSlot && lanes.fullest) lanes.markDue(lanes.fullest, 'budget');
    return false;
  }

  /** An item is merged before any limit applies, so here its size is judged last. */
  #laneForTicket(item: T, size: Measure, ticket: Ticket): Lane<T> | undefined {
    const { sender } = this;
    const { name, key, collapseBy, priorityOf } = sender.settings;
    if (ticket.claims === 0) {
      drop(sender, item, { outcome: 'cancelled' }, ticket);
      return undefined;
    }
    try {
      if (isNumber(size) && sender.isOpen) {
        ticket.key = key?.(item);
        ticket.id = collapseBy?.(item);
        if (priorityOf)
          check(name, 'the result of priorityOf', (ticket.rank = priorityOf(item)), aPriority);
        if (this.#tryMerge(item, size, ticket)) return undefined;
      }
    } catch (error) {
      size = { error };
    }
    return passes(sender, item, size, ticket) ? sender.lanes.of(ticket.key) : undefined;
  }

  /** Returns whether the newcomer is dealt with: merged, or dropped. This runs user code. */
  #tryMerge(newcomer: T, newSize: number, newer: Ticket): boolean {
    const { sender } = this;
    const { lanes } = sender;
    const { combine, tally, hasCallers } = sender.settings;
    const older = lanes.overflow?.olderLike(newer);
    if (!older) return false;
    const item = combine ? combine(batchOf<T>(older).at(older.index).item, newcomer) : newcomer;
    // Whichever of the two `combine` returns, it may have changed it.
    const size = combine ? measure(sender, item) : newSize;
    if (!passes(sender, newcomer, size, newer)) return true;
    // The user's code may have had the older item withdrawn meanwhile.
    if (!older.shelf) return false;

    const lane = lanes.of(older.key);
    const refusal = this.makeRoomToMerge?.(lane, older, newer, size);
    if (refusal) {
      drop(sender, newcomer, refusal, newer);
      return true;
    }
    // A caller keeps its own item, for `resultOf`.
    const ackBytes = hasCallers ? sender.itemBytes + newSize : BOOKKEEPING_BYTES.ack;
    if (newer.ack) sender.pool.bookkeeping.used += ackBytes;
    lanes.overflow?.absorb(older, newer, ackBytes);
    tally?.collapse(size - older.bytes);
    sender.settle(
      { items: [newcomer], heldBytes: 0, acks: hasCallers ? [] : undefined },
      PROCESSED,
    );
    lanes.replace(lane, older, item, size);
    sender.onLaneChanged(lane);
    sender.hasNews = true;
    return true;
  }

  /** An item takes more heap than it measures. A moving average of that is charged for each. */
  #sampleHeap(item: T, size: Measure): void {
    const { sender } = this;
    this.itemsUntilSample = SAMPLE_EVERY_ITEMS;
    if (sender.heldItems < SAMPLE_EVERY_ITEMS || !isNumber(size)) return;
    const change = Math.round(
      (sender.settings.itemBookkeepingBytes + excessBytes(item, size) - sender.itemBytes) / 8,
    );
    sender.itemBytes += change;
    sender.pool.bookkeeping.used += change * sender.heldItems;
  }
}
