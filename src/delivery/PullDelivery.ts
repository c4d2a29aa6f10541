import {
  from,
  fromEvent,
  of,
  take,
  type ObservableInput,
  type SchedulerLike,
  type Subscriber,
} from 'rxjs';
import { Place } from '../base/Heap';
import { hasMethod } from '../base/options';
import { LEAST_FUEL_BYTES, type Puller } from '../budget/Fuel';
import type { Claimant, Member } from '../budget/Member';
import { Delivery } from './Delivery';
import type { Lane } from './Lane';
import type { DeliverySettings } from './options';
import { openReader, type PullSource, type Reader } from './Reader';

export interface PullSettings<T> {
  readonly source: PullSource<T>;
  readonly stopOn: AbortSignal | ObservableInput<unknown> | undefined;
  readonly scheduler: SchedulerLike | undefined;
}

export const isAbortSignal = (value: unknown): value is AbortSignal =>
  hasMethod(value, 'addEventListener') && typeof (value as AbortSignal).aborted === 'boolean';

/** Delivery from a source that can wait: it reads only while there is room, and admits all it reads. */
export class PullDelivery<T> extends Delivery<T> implements Claimant, Puller {
  readonly member: Member = this;
  readonly #poolPlace: Place<Claimant> = new Place(this);
  /** Absent while a read is pending, and once the source is released. */
  #ready: Reader | undefined;
  #reader: Reader | undefined;
  #controller: AbortController | undefined;
  #heldBytes = 0;
  /** The best guess at the size of the next item. */
  #lastSize = 0;

  constructor(
    subscriber: Subscriber<unknown>,
    options: DeliverySettings<T>,
    private readonly pull: PullSettings<T>,
  ) {
    super(subscriber, options);
  }

  get turnScheduler(): SchedulerLike | undefined {
    return this.pull.scheduler;
  }

  wake(): void {
    this.drain();
  }

  protected override connect(): void {
    super.connect();
    const { source, stopOn } = this.pull;
    if (stopOn) this.listen(firstOf(stopOn), () => this.complete());
    try {
      const opened =
        typeof source === 'function'
          ? source((this.#controller = new AbortController()).signal)
          : source;
      this.#ready = this.#reader = openReader(this.settings.name, opened);
    } catch (error) {
      this.end({ error });
    }
  }

  protected override onIdle(): void {
    if (this.phase === 'open') this.#pullWhileRoom();
    else super.onIdle();
  }

  #pullWhileRoom(): void {
    const { fuel } = this.pool;
    while (this.#ready && !this.stale && this.phase === 'open' && this.#hasRoom()) {
      if (fuel.leftBytes <= 0) return fuel.stall(this);
      // Paid in advance by the guess, or any number of sources could each start a read on one drop.
      fuel.leftBytes -= Math.max(LEAST_FUEL_BYTES, this.#lastSize);
      this.#read(this.#ready);
    }
  }

  protected enter(lane: Lane<T>, item: T, size: number): void {
    this.settings.tally?.enqueue(size);
    this.#hold(size);
    this.admit(lane, item, size);
    // Its read began before the pressure did, and nothing will follow it for a while.
    if (this.pool.underPressure) lane.hurry('pressure');
  }

  override release(lane: Lane<T>, bytes: number): void {
    this.#hold(-bytes);
    super.release(lane, bytes);
  }

  protected override onEnd(): void {
    this.#stopPulling();
    super.onEnd();
  }

  protected override onClose(error: unknown): void {
    this.#stopPulling();
    super.onClose(error);
  }

  #hold(bytes: number): void {
    this.#heldBytes += bytes;
    if (!this.options.key) this.pool.boundedBytes += bytes;
  }

  /** Whether to read now. If not, it sees to it that something will make room. */
  #hasRoom(): boolean {
    const { lanes, pool, queue } = this;
    if (pool.underPressure) return false;
    const sole = this.options.key ? undefined : lanes.of(undefined);
    if (sole && sole.jobs + sole.closed.size >= this.slots) return false;

    if (queue.free < 1 && (queue.used || !this.hasSpareSlot) && !lanes.areEmpty) {
      this.#sendEarly();
      return false;
    }
    const size = this.#lastSize;
    const need = pool.admitted.need(this.#heldBytes, size);
    const { free } = pool.admitted;
    if (need <= free || lanes.areEmpty) return true;
    if (sole && size <= free && this.#heldBytes + size <= pool.boundedShare(this.slots))
      return true;

    pool.block(this.#poolPlace, need, false);
    if (!sole?.writes) this.#sendEarly();
    return false;
  }

  /** Puts a spare slot to use with the largest open batch that can take it. */
  #sendEarly(): void {
    for (let lane; this.hasSpareSlot && (lane = this.lanes.openBatches.find());) {
      lane.hurry('budget');
    }
  }

  #read(reader: Reader): void {
    try {
      const result = reader.iterator.next();
      if (!reader.isAsync) return this.#receive(result);
      this.#ready = undefined;
      Promise.resolve(result).then(this.#onRead, this.#onReadFailed);
    } catch (error) {
      this.end({ error });
    }
  }

  #receive(result: unknown): void {
    const { done, value } = result as IteratorResult<T, undefined>;
    if (done) return this.end();
    const { tally } = this.settings;
    if (tally) tally.submitted++;
    const size = this.take(value);
    this.pool.fuel.leftBytes +=
      Math.max(LEAST_FUEL_BYTES, this.#lastSize) - Math.max(LEAST_FUEL_BYTES, size);
    this.#lastSize = size;
  }

  /** It runs as a microtask, so never inside the loop. */
  readonly #onRead = (result: unknown) => {
    this.#ready = this.#reader;
    this.busy = true;
    try {
      this.#receive(result);
      this.#pullWhileRoom();
    } catch (error) {
      this.end({ error });
    }
    this.busy = false;
    if (this.stale) this.drain();
  };

  /** Releasing a source often fails its pending read, which is no news. */
  readonly #onReadFailed = (error: unknown) => {
    if (this.phase === 'open') this.fail(error);
  };

  #stopPulling(): void {
    this.pool.unblock(this.#poolPlace);
    this.pool.fuel.leave(this);
    this.call(() => {
      const reader = this.#reader;
      this.#ready = this.#reader = undefined;
      reader?.release();
    });
    this.call(() => this.#controller?.abort());
  }
}

function firstOf(stopOn: AbortSignal | ObservableInput<unknown>): ObservableInput<unknown> {
  if (!isAbortSignal(stopOn)) return from(stopOn).pipe(take(1));
  return stopOn.aborted ? of(true) : fromEvent(stopOn, 'abort');
}
