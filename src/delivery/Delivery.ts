import { finalize, type Subscriber, type Subscription } from 'rxjs';
import { BatchingError } from '../base/errors';
import type { Batch } from '../batching/Batcher';
import { Stage } from '../batching/Stage';
import { OpenPlace } from '../budget/Largest';
import type { Holder, Member } from '../budget/Member';
import { Pool } from '../budget/Pool';
import { Room } from '../budget/Room';
import type { FlushOutcome, FlushTrigger } from '../metrics/reports';
import type { Attempt } from './Attempt';
import { Lane } from './Lane';
import { Lanes } from './Lanes';
import type { DeliverySettings } from './options';
import { Writer } from './Writer';

/**
 * One subscription to a delivery operator, from an item's admission until its write settles. How
 * items come to be admitted is up to the subclass.
 */
export abstract class Delivery<T> extends Stage<T, unknown> implements Member, Holder {
  readonly lanes: Lanes<T>;
  readonly writer: Writer<T> = new Writer(this);
  readonly pool: Pool;
  readonly #openPlace: OpenPlace<Holder> = new OpenPlace(this);
  /** Counts the items admitted and not yet handed to a write. */
  protected readonly queue: Room;
  #graceTimer: Subscription | undefined;

  constructor(
    subscriber: Subscriber<unknown>,
    readonly options: DeliverySettings<T>,
  ) {
    super(subscriber, options.batch);
    this.lanes = new Lanes(this, options);
    this.pool = options.shares?.pool ?? new Pool(options.privateBytes);
    this.queue = new Room(options.maxQueuedItems, !!options.key);
  }

  /** Holds an item that has its lane. */
  protected abstract enter(lane: Lane<T>, item: T, size: number): void;

  newLane(key: unknown): Lane<T> {
    return new Lane(this, this.settings, this.lanes, key);
  }

  /** What a write is given: a copy, so that nothing it does to the array can lose an item. */
  inputOf(items: readonly T[]): unknown {
    return items.slice();
  }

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
    if (shares) shares.enter(this.slots, this);
    else this.pool.slots = this.slots;
    const pause = (paused = false) => {
      this.writer.paused = paused;
      this.drain();
    };
    this.listen(pauseWhen?.pipe(finalize(pause)), pause);
    super.connect();
  }

  protected accept(item: T, size: number): void {
    const { key } = this.options;
    if (key === undefined) this.enter(this.lanes.of(undefined), item, size);
    else this.#acceptByKey(item, size, key);
  }

  #acceptByKey(item: T, size: number, keyOf: (item: T) => unknown): void {
    let key;
    try {
      key = keyOf(item);
    } catch (error) {
      return this.reject(item, 'failed', { error });
    }
    if (this.phase === 'closed') this.reject(item, 'cancelled');
    else this.enter(this.lanes.of(key), item, size);
  }

  /** Puts an item in its lane's open batch, room or no room. */
  protected admit(lane: Lane<T>, item: T, size: number): void {
    const { pool } = this;
    const outsized = pool.admitted.take(size);
    this.queue.used++;
    lane.queuedItems++;
    lane.heldBytes += size;
    lane.add(item, size, pool.capOn(this.settings.maxBytes));
    if (outsized || (!lane.openPlace.isLoose && lane.open)) this.#takeNote(lane, outsized);
  }

  #takeNote(lane: Lane<T>, outsized: boolean): void {
    if (outsized) {
      lane.holdsOutsized = true;
      lane.hurry('budget');
    } else {
      // The pool ranks this subscription by ranking its lanes, so while one is loose, so is it.
      this.lanes.openBatches.loosen(lane.openPlace);
      this.pool.openBatches.loosen(this.#openPlace);
    }
  }

  /** Takes the oldest batch out of the queue, from a lane that has one due. */
  dequeue(lane: Lane<T>): Batch<T> {
    const batch = lane.take() as Batch<T>;
    const count = batch.items.length;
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

  settle(
    lane: Lane<T>,
    batch: Batch<T>,
    outcome: FlushOutcome,
    error: unknown,
    last?: Attempt<T>,
  ): void {
    this.release(lane, batch.heldBytes);
    this.settings.tally?.flushed(batch, outcome, this.scheduler, last);
    this.account(batch.items, batch.heldBytes, outcome, error);
    if (this.phase !== 'closed') this.review(lane);
  }

  /** Follows up on a change in what a lane holds or does. */
  review(lane: Lane<T>): void {
    this.lanes.review(lane);
  }

  protected step(): boolean {
    if (this.settings.tally?.announce() || this.pool.settle()) return true;
    const { lanes, phase, writer } = this;
    if (phase === 'closed') return false;
    if (lanes.turns.size && writer.hasSlot) writer.start(lanes.nextTurn());
    else if (phase === 'ending' && lanes.areEmpty) this.close();
    else return false;
    return true;
  }

  get openBytes(): number | undefined {
    return this.lanes.openBatches.find()?.openBytes;
  }

  sendLargest(asker?: Holder): number {
    const lane = this.lanes.openBatches.find() as Lane<T>;
    // An asker that has no slot gains nothing from having more of its own batches wait for one.
    const helps = lane.mayStartJob && (this.writer.hasSlot || asker === this);
    const bytes = helps ? (lane.open as Batch<T>).heldBytes : 0;
    lane.hurry('budget');
    this.drain();
    return bytes;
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

  protected onClose(): void {
    const error = this.failure?.error;
    // Items in flight may be lost, and without `onDrop` nothing else would say so.
    this.quiet &&= !!this.settings.onDrop;
    this.pool.openBatches.delete(this.#openPlace);
    this.call(() => this.options.shares?.leave(this.slots, this));
    this.#graceTimer?.unsubscribe();
    this.writer.abortAll(error);
    for (const lane of this.lanes.all()) {
      while (lane.hasDueBatch) this.settle(lane, this.dequeue(lane), 'cancelled', error);
    }
  }

  /** Errors the stream at once. */
  abort(error: unknown): void {
    this.failure = { error };
    this.close();
  }

  /** Delivering what is held could take for ever, and the callback is needed to account for it. */
  protected override raise(error: unknown): void {
    super.raise(error);
    this.close();
  }
}
