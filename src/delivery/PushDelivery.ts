import type { OperatorFunction } from 'rxjs';
import { BatchingError } from '../base/errors';
import { Heap, type Place } from '../base/Heap';
import { Inlet, operator } from '../batching/Inlet';
import type { DropReason } from '../metrics/reports';
import { Delivery } from './Delivery';
import type { Lane } from './Lane';
import type { DeliverySettings } from './options';
import { WaitingRoom, type WaitingLine } from './WaitingRoom';

/**
 * The rank of a line whose first item could start a write at once. It lies between 0 and 1 because
 * either will do for it: a place in the queue, or a spare slot.
 */
const PLACE_OR_SLOT = 0.5;

/** Delivery from a source that cannot be slowed: an item is admitted, or waits, or is dropped. */
export class PushDelivery<T> extends Delivery<T> {
  #waitingRoom: WaitingRoom<T> | undefined;
  /** The lines that `maxQueuedItems` holds up, by how many places must be free for them. */
  readonly #behindQueue = new Heap<Place<WaitingLine<T>>>();

  protected enter(lane: Lane<T>, item: T, size: number): void {
    if (
      lane.line !== undefined ||
      !this.pool.admitted.hasPlenty(size) ||
      !this.queue.hasPlenty(1)
    ) {
      return this.#squeeze(lane, item, size);
    }
    this.settings.tally?.enqueue(size);
    this.admit(lane, item, size);
  }

  override review(lane: Lane<T>): void {
    if (lane.line !== undefined) this.#admitWaiting(lane.line);
    super.review(lane);
  }

  protected override step(): boolean {
    if (super.step()) return true;
    const place = this.#behindQueue.first;
    if (
      place === undefined ||
      place.rank > this.queue.free + (this.hasSpareSlot ? PLACE_OR_SLOT : 0)
    )
      return false;
    this.review(place.owner.lane);
    return true;
  }

  protected override flush(): void {
    super.flush();
    for (const { line } of this.lanes.all()) if (line) line.flushed = line.size;
  }

  protected override onClose(): void {
    super.onClose();
    const items: T[] = [];
    let bytes = 0;
    for (const { line } of this.lanes.all()) {
      if (!line) continue;
      bytes += line.bytes;
      for (let waiter; (waiter = line.first); this.#waitingRoom?.leave(line))
        items.push(waiter.item);
      this.#dissolve(line);
    }
    if (items.length) this.#dropWaiting(items, bytes, 'cancelled', this.failure?.error);
  }

  #bytesNeeded(lane: Lane<T>, size: number): number {
    return this.pool.need(lane.heldBytes, size, lane.isFilling);
  }

  #hasBytes(lane: Lane<T>, size: number): boolean {
    return this.#bytesNeeded(lane, size) <= this.pool.admitted.free;
  }

  #hasPlace(lane: Lane<T>): boolean {
    return this.queue.need(lane.queuedItems, 1) <= this.queue.free;
  }

  /** Whether the lane's next item may go in, if need be past a full queue straight to a write. */
  #mayAdmit(lane: Lane<T>, size: number): boolean {
    return (
      this.#hasBytes(lane, size) && (this.#hasPlace(lane) || (lane.isReady && this.hasSpareSlot))
    );
  }

  #admitLate(lane: Lane<T>, item: T, size: number): void {
    const hadPlace = this.#hasPlace(lane);
    this.admit(lane, item, size);
    if (this.phase === 'ending') lane.hurry('end');
    else if (!hadPlace) lane.hurry('budget');
  }

  /** Room is scarce. What can be freed at once is freed, before the item has to wait. */
  #squeeze(lane: Lane<T>, item: T, size: number): void {
    if (lane.line) return this.#wait(lane, item, size);
    for (const makeRoom of [this.#sendOwn, this.#sendOthers]) {
      makeRoom.call(this, lane, size);
      this.work();
      if (this.phase === 'closed') return this.reject(item, 'cancelled');
      // That may have emptied the lane, and an empty lane is forgotten.
      lane = this.lanes.of(lane.key);
    }
    if (!this.#mayAdmit(lane, size)) return this.#wait(lane, item, size);
    this.settings.tally?.enqueue(size);
    this.#admitLate(lane, item, size);
  }

  /** Sends a short lane's open batch early, unless a write of its own is about to make room. */
  #sendOwn(lane: Lane<T>, size: number): void {
    if (lane.hasDueBatch) return;
    const lacksBytes = !lane.writes && !this.#hasBytes(lane, size);
    if (lacksBytes || (lane.mayStartJob && !this.#hasPlace(lane))) lane.hurry('budget');
  }

  #sendOthers(lane: Lane<T>, size: number): void {
    if (this.#starves(lane, size)) this.pool.relieve(this, size - this.pool.admitted.free);
  }

  /** Whether only others can free the bytes that the lane lacks. */
  #starves(lane: Lane<T>, size: number): boolean {
    return lane.holdsNothing && !this.#hasBytes(lane, size) && size <= this.pool.admitted.capacity;
  }

  #wait(lane: Lane<T>, item: T, size: number): void {
    this.#waitingRoom ??= new WaitingRoom(this, (items, bytes) =>
      this.#dropWaiting(items, bytes, 'overload', this.#overloaded()),
    );
    if (this.#waitingRoom.enter(lane, item, size)) {
      this.settings.tally?.enqueue(size);
      if (lane.line?.size === 1) {
        this.#block(lane.line, size);
        // So that the pool is settled, now that it knows who waits.
        this.stale = true;
      }
    } else {
      this.lanes.review(lane);
      this.account([item], 0, 'overload', this.#overloaded());
    }
  }

  #admitWaiting(line: WaitingLine<T>): void {
    const { lane } = line;
    for (let waiter; (waiter = line.first);) {
      const { item, size } = waiter;
      if (!this.#mayAdmit(lane, size)) {
        this.#sendOwn(lane, size);
        this.#sendOthers(lane, size);
        return this.#block(line, size);
      }
      const { flushed } = line;
      this.#waitingRoom?.leave(line);
      this.#admitLate(lane, item, size);
      if (flushed) lane.hurry('flush');
    }
    this.#dissolve(line);
  }

  /** Has the line reviewed when there is enough of what its first item lacks. */
  #block(line: WaitingLine<T>, size: number): void {
    const { lane, poolPlace, queuePlace } = line;
    if (this.#hasBytes(lane, size)) {
      const places = lane.isReady ? PLACE_OR_SLOT : Math.ceil(this.queue.need(lane.queuedItems, 1));
      this.#behindQueue.set(queuePlace, places);
      this.pool.unblock(poolPlace);
    } else {
      this.#behindQueue.delete(queuePlace);
      this.pool.block(poolPlace, this.#bytesNeeded(lane, size), this.#starves(lane, size));
    }
  }

  #dissolve(line: WaitingLine<T>): void {
    line.lane.line = undefined;
    this.#behindQueue.delete(line.queuePlace);
    this.pool.unblock(line.poolPlace);
  }

  #dropWaiting(items: T[], bytes: number, reason: DropReason, error: unknown): void {
    this.settings.tally?.dequeue(items.length);
    this.account(items, bytes, reason, error);
  }

  /** Applies `whenOverloaded`, and returns the error if there is one. */
  #overloaded(): BatchingError | undefined {
    const { waitMs, whenOverloaded } = this.options;
    if (whenOverloaded === 'drop') return undefined;
    const message = `${this.settings.name}: no room for an item within ${waitMs} ms; writes are behind`;
    const error = new BatchingError('overload', message);
    this.end({ error });
    return error;
  }
}

/** The operator for a kind of pushed delivery. */
export function pushing<T, R>(
  Kind: typeof PushDelivery,
  settings: DeliverySettings<T>,
): OperatorFunction<T, R> {
  const { batch, shares, pauseWhen } = settings;
  const otherInputs = batch.flushOn ?? shares ?? pauseWhen;
  return operator((subscriber) => new Inlet(subscriber, Kind<T>, settings), otherInputs);
}
