import type { Subscriber } from 'rxjs';
import { Queue } from '../base/Queue';
import type { Receiver } from '../batching/Inlet';
import { drop, measure, type Measure } from '../batching/screen';
import type { Ack } from '../core/Ack';
import { Admission } from '../delivery/Admission';
import { BOOKKEEPING_BYTES } from '../delivery/bookkeeping';
import type { Lane } from '../delivery/Lane';
import { Ticket } from '../delivery/Overflow';
import { Sender, type Client } from '../delivery/Sender';
import type { SenderSettings } from '../delivery/settings';
import { WaitingRoom } from './WaitingRoom';

/** An item that was pushed from one of the stream's own callbacks. */
interface Deferred<T> {
  readonly item: T;
  readonly ack: Ack | undefined;
  /** Whether it is part of an earlier stage's result that must be admitted. */
  readonly isOwed: boolean;
  /** Undefined while it is not yet measured. */
  size: Measure | undefined;
}

/** Takes items from a source that cannot be slowed: each is admitted, or waits, or is dropped. */
export class Pusher<T> implements Receiver<T>, Client<T> {
  readonly stream: Sender<T>;
  readonly #admission: Admission<T>;
  #room: WaitingRoom<T> | undefined;
  /** Whether an item is on its way in, which no other may overtake. */
  #isReceiving = false;
  #deferred: Queue<Deferred<T>> | undefined;
  #deferredBytes = 0;
  /** How many of the loop's signals are for deferred items that have gone in already. */
  #spentSignals = 0;
  /** `sizeOf` and `onDrop` can push too, and deferring must not recurse. */
  #isDeferring = false;

  constructor(subscriber: Subscriber<unknown> | undefined, settings: SenderSettings<T>) {
    this.stream = new Sender(subscriber, settings, this);
    this.#admission = new Admission(this.stream, (...merge) =>
      this.#waitingRoom.makeRoomToMerge(...merge),
    );
  }

  connect(): void {
    this.stream.connect();
  }

  push(item: T, ack = this.#newAck()): void {
    const { stream } = this;
    stream.submit();
    stream.hold(1);
    const isOwed = stream.link?.isOwed === true;
    if (!stream.tryEnter()) return this.#defer({ item, ack, isOwed, size: undefined });
    this.#receive(item, undefined, ack, isOwed, true);
    stream.leave();
  }

  step(): boolean {
    return this.#room?.step() ?? false;
  }

  onLaneChanged(lane: Lane<T>): void {
    if (lane.tail !== undefined) this.#room?.admitFor(lane);
  }

  hasRoom(readsAhead: boolean): boolean {
    if (!this.stream.isPressed) return this.#admission.hasRoom(readsAhead);
    this.stream.lanes.markAllDue('pressure');
    return false;
  }

  onFlush(): void {
    if (this.#room) this.#room.flushes++;
  }

  onClose(): void {
    this.#room?.cancelAll(this.stream.failure?.error);
  }

  get #waitingRoom(): WaitingRoom<T> {
    return (this.#room ??= new WaitingRoom(this.stream));
  }

  #newAck(): Ack | undefined {
    const { ackSource, settings } = this.stream;
    const ack = ackSource?.newAck?.();
    return settings.hasTickets ? new Ticket(ack) : ack;
  }

  #receive(
    item: T,
    known: Measure | undefined,
    ack: Ack | undefined,
    isOwed: boolean,
    mayWrite: boolean,
  ): void {
    const { stream } = this;
    const admission = this.#admission;
    this.#isReceiving = true;
    const measured = known ?? measure(stream, item);
    const lane = admission.laneFor(item, measured, ack);
    if (lane !== undefined) {
      const size = measured as number;
      // None overtakes another.
      if (isOwed) this.#room?.admitFor(lane, true);
      if (isOwed || (lane.tail === undefined && admission.hasPlenty(size)))
        admission.admit(lane, item, size, ack);
      else this.#waitingRoom.receive(lane, { item, size, ack }, mayWrite);
    }
    this.#isReceiving = false;
  }

  /**
   * Puts an item aside until the callback that pushed it has returned. A burst that could not all be
   * held is not left to pile up: it is taken in on the spot, where the limits apply as to any other.
   */
  #defer(deferred: Deferred<T>): void {
    const { stream } = this;
    const { item, ack, isOwed } = deferred;
    const queue = (this.#deferred ??= new Queue());
    const isNested = this.#isDeferring;
    const isFull = !isNested && !isOwed && this.#isFull(queue.size);
    this.#isDeferring = true;
    if (isFull && this.#isReceiving) {
      stream.runAtOnce(() => drop(stream, item, this.#waitingRoom.overload(), ack));
    } else {
      queue.push(deferred);
      stream.pool.bookkeeping.used += BOOKKEEPING_BYTES.deferred;
      // Spent signals are used again, or they would pile up in place of the items.
      if (this.#spentSignals > 0) this.#spentSignals--;
      else stream.signal(this.#onSignal);
      for (let left = isFull ? queue.size : 0; left > 0; left--, this.#spentSignals++) {
        stream.runAtOnce(() => this.#receiveDeferred(false));
      }
    }
    if (!isFull && !isNested) {
      deferred.size = measure(stream, item);
      this.#deferredBytes += bytesOf(deferred);
      this.#admission.weigh(item, deferred.size);
    }
    this.#isDeferring = isNested;
  }

  #isFull(count: number): boolean {
    const { pool, settings, hasWrittenAsync } = this.stream;
    // Writes that end at once would take any number of items, as they do from outside.
    if (hasWrittenAsync && count >= settings.queueCapacity + settings.concurrency) return true;
    const freeBytes = Math.max(0, pool.admitted.free) + Math.max(0, pool.waiting.free);
    return this.#deferredBytes > freeBytes || pool.bookkeeping.free < 0;
  }

  readonly #onSignal = (): void => {
    if (this.#spentSignals > 0) this.#spentSignals--;
    else this.#receiveDeferred(true);
  };

  #receiveDeferred(mayWrite: boolean): void {
    const deferred = this.#deferred?.shift() as Deferred<T>;
    this.#deferredBytes -= bytesOf(deferred);
    this.stream.pool.bookkeeping.used -= BOOKKEEPING_BYTES.deferred;
    this.#receive(deferred.item, deferred.size, deferred.ack, deferred.isOwed, mayWrite);
  }
}

const bytesOf = ({ size }: Deferred<unknown>) => (typeof size === 'number' ? size : 0);
