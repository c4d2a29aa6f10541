import type { Subscriber, Subscription } from 'rxjs';
import { BatchingError } from '../base/errors';
import { Place } from '../base/Heap';
import type { Batch } from '../batching/Batch';
import { Stage } from '../batching/Stage';
import type { Member } from '../budget/Member';
import { Pool } from '../budget/Pool';
import { Room } from '../budget/Room';
import type { FlushOutcome, FlushTrigger } from '../metrics/reports';
import type { Lane } from './Lane';
import { Lanes } from './Lanes';
import type { DeliverySettings } from './options';
import { Writer } from './Writer';

/**
 * One subscription to a delivery operator, from an item's admission until its write settles. How
 * items come to be admitted is up to the subclass.
 */
export abstract class Delivery<T> extends Stage<T, unknown> implements Member {
  readonly lanes: Lanes<T>;
  readonly writer: Writer<T> = new Writer(this);
  readonly pool: Pool;
  readonly openPlace: Place<Member> = new Place(this);
  /** Counts the items admitted and not yet handed to a write. */
  protected readonly queue: Room;
  #membership: Subscription | undefined;
  #graceTimer: Subscription | undefined;

  constructor(
    subscriber: Subscriber<unknown>,
    readonly options: DeliverySettings<T>,
  ) {
    super(subscriber, options.batch);
    this.lanes = new Lanes(this, options);
    this.pool = options.shares?.pool ?? new Pool(options.privateBytes);
    this.queue = new Room(options.maxQueuedItems, !!options.key);
    // Items in flight may be lost, and nothing else would say so.
    this.warnsOnUnsubscribe = !this.settings.onDrop;
  }

  /** Holds an item that has its lane. */
  protected abstract enter(lane: Lane<T>, item: T, size: number): void;

  /** A share for each write, and one for the batch that fills meanwhile. */
  protected get slots(): number {
    return this.options.concurrency + 1;
  }

  /** Whether a batch that became due now would be the next to start, and start at once. */
  protected get hasSpareSlot(): boolean {
    return this.writer.hasSlot && !this.lanes.turns.size;
  }

  protected override connect(): void {
    const { shares, pauseWhen } = this.options;
    if (shares) this.#membership = shares.join(this.slots, this);
    else this.pool.slots = this.slots;
    const pause = (paused = false) => {
      this.writer.paused = paused;
      this.drain();
    };
    this.listen(pauseWhen, pause, pause);
    super.connect();
  }

  protected accept(item: T, size: number): void {
    const { key } = this.options;
    let laneKey;
    if (key) {
      try {
        laneKey = key(item);
      } catch (error) {
        return this.reject(item, 'failed', { error });
      }
      if (this.isClosed) return this.reject(item, 'cancelled');
    }
    this.enter(this.lanes.of(laneKey), item, size);
  }

  /** Puts an item in its lane's open batch, room or no room. */
  protected admit(lane: Lane<T>, item: T, size: number): void {
    const { pool } = this;
    const outsized = pool.admitted.take(size);
    this.queue.used++;
    lane.queuedItems++;
    lane.heldBytes += size;
    lane.add(item, size, Math.min(pool.streamBytes, this.settings.maxBytes));
    if (outsized) {
      lane.holdsOutsized = true;
      lane.hurry('budget');
    }
    // The pool makes this subscription's rank exact by making its lanes' exact. So while a lane's
    // is only a bound, the subscription's is too.
    if (lane.open && lane.openPlace.rank !== -Infinity) {
      this.lanes.openBatches.grew(lane.openPlace);
      pool.openBatches.grew(this.openPlace);
    }
  }

  /** Takes a lane's oldest due batch out of the queue. */
  dequeue(lane: Lane<T>): Batch<T> | undefined {
    const batch = lane.take();
    const count = batch?.items.length ?? 0;
    this.queue.used -= count;
    lane.queuedItems -= count;
    this.settings.tally?.dequeue(count);
    return batch;
  }

  /** Gives bytes back to the pool. */
  release(lane: Lane<T>, bytes: number): void {
    const outsized = lane.holdsOutsized && bytes >= this.pool.admitted.outsized;
    if (outsized) lane.holdsOutsized = false;
    lane.heldBytes -= bytes;
    this.pool.release(bytes, outsized);
  }

  finish(lane: Lane<T>, batch: Batch<T>, outcome: FlushOutcome, error: unknown): void {
    this.release(lane, batch.heldBytes);
    this.settle(batch, outcome, error);
    if (!this.isClosed) this.review(lane);
  }

  /** Follows up on a change in what a lane holds or does. */
  review(lane: Lane<T>): void {
    this.lanes.review(lane);
  }

  protected step(): boolean {
    if (this.settings.tally?.announce() || this.pool.settle()) return true;
    if (this.isClosed) return false;
    if (this.writer.startNext()) return true;
    if (this.phase === 'open' || !this.lanes.areEmpty) return false;
    this.close();
    return true;
  }

  get openBytes(): number | undefined {
    return this.lanes.openBatches.find()?.openBytes;
  }

  sendLargest(asker?: Member): boolean {
    const lane = this.lanes.openBatches.find();
    // An asker that has no slot gains nothing from having more of its own batches wait for one.
    const helps = !!lane?.mayStartJob && (this.writer.hasSlot || asker === this);
    lane?.hurry('budget');
    this.drain();
    return helps;
  }

  onPressure(underPressure: boolean): void {
    if (underPressure) this.hurryAll('pressure');
    this.drain();
  }

  protected hurryAll(trigger: FlushTrigger): void {
    for (const lane of this.lanes.all()) lane.hurry(trigger);
  }

  protected flush(): void {
    for (const lane of this.lanes.all()) lane.close('flush');
  }

  protected onEnd(): void {
    const { graceMs, whenFailed } = this.options;
    this.hurryAll('end');
    if (this.lanes.areEmpty) return;
    this.#graceTimer = this.after(graceMs, () => {
      const message = `${this.settings.name}: items were still held ${graceMs} ms after the source ended`;
      if (whenFailed === 'error') this.failure ??= { error: new BatchingError('grace', message) };
      this.close();
    });
  }

  protected onClose(error: unknown): void {
    this.call(() => this.#membership?.unsubscribe());
    this.#graceTimer?.unsubscribe();
    this.writer.abortAll(error);
    for (const lane of this.lanes.all()) {
      lane.hurry('end');
      for (let batch; (batch = this.dequeue(lane));) this.finish(lane, batch, 'cancelled', error);
    }
  }

  /** Delivering what is held could take for ever, and the callback is needed to account for it. */
  protected override raise(error: unknown): void {
    super.raise(error);
    this.close();
  }
}
