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
import { fuelFor, type Puller } from '../budget/Fuel';
import type { Claimant, Holder } from '../budget/Member';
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
  readonly holder: Holder = this;
  readonly #poolPlace: Place<Claimant> = new Place(this);
  readonly #fuel = this.pool.fuel;
  /** The one lane, if there are no keys. Its batches are counted, which bounds this member. */
  readonly #sole = this.options.key ? undefined : this.lanes.of(undefined);
  #reader: Reader | undefined;
  #isReading = false;
  #isDone = false;
  #controller: AbortController | undefined;
  #heldBytes = 0;
  /** The size of the last item admitted, which is the best guess at the next. */
  #lastSize = 0;
  /** The same for fuel, which a dropped item burns too. */
  #lastFuel = fuelFor(0);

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
      this.#reader = openReader(this.settings.name, opened);
    } catch (error) {
      this.end({ error });
    }
  }

  protected override onIdle(): void {
    const reader = this.#reader;
    if (!reader || this.phase !== 'open') return super.onIdle();
    if (!reader.isAsync) this.#readSync(reader);
    else if (!this.#isReading && this.#mayRead()) this.#readAsync();
  }

  protected override take(item: T): number {
    const size = super.take(item);
    const burnt = fuelFor(size);
    this.#fuel.leftBytes += this.#lastFuel - burnt;
    this.#lastFuel = burnt;
    return size;
  }

  protected enter(lane: Lane<T>, item: T, size: number): void {
    this.#lastSize = size;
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
    this.pool.unblock(this.#poolPlace);
    this.#fuel.leave(this);
    this.call(() => this.#reader?.release(this.#isDone));
    this.call(() => this.#controller?.abort());
    super.onEnd();
  }

  #onDone(): void {
    this.#isDone = true;
    this.end();
  }

  #hold(bytes: number): void {
    this.#heldBytes += bytes;
    if (this.#sole !== undefined) this.pool.boundedBytes += bytes;
  }

  #readSync({ iterator }: Reader): void {
    try {
      while (!this.stale && this.#mayRead()) {
        const { done, value } = iterator.next() as IteratorResult<T, undefined>;
        if (done) return this.#onDone();
        this.settings.tally?.submit();
        this.take(value);
      }
    } catch (error) {
      this.end({ error });
    }
  }

  /** With callbacks, because resuming an async function would add a tenth to each item's time. */
  #readAsync(): void {
    this.#isReading = true;
    try {
      Promise.resolve(this.#reader?.iterator.next()).then(this.#onRead, this.#onReadFailed);
    } catch (error) {
      this.#onReadFailed(error);
    }
  }

  /** This runs in a microtask, and so outside the loop. */
  readonly #onRead = (result: unknown): void => {
    try {
      const { done, value } = result as IteratorResult<T, undefined>;
      if (done) this.signal(() => this.#onDone());
      else this.push(value);
      if (this.phase === 'open' && this.#mayRead()) this.#readAsync();
      else this.#stopReading();
    } catch (error) {
      this.#onReadFailed(error);
    }
  };

  readonly #onReadFailed = (error: unknown): void => {
    // Releasing a source often fails its pending read, which is no news.
    if (this.phase === 'open') this.fail(error);
    this.#stopReading();
  };

  #stopReading(): void {
    this.#isReading = false;
    this.drain();
  }

  /** Whether to read an item now. If so it pays the fuel, and if not it sees to being woken. */
  #mayRead(): boolean {
    const { pool, queue } = this;
    const fuel = this.#fuel;
    const sole = this.#sole;
    if (pool.underPressure || (sole !== undefined && sole.jobs + sole.size >= this.slots))
      return false;
    const hasPlenty = pool.admitted.hasPlenty(this.#lastSize) && queue.hasPlenty(1);
    if (!hasPlenty && !this.#hasRoom()) return false;
    if (fuel.leftBytes <= 0) {
      fuel.stall(this);
      return false;
    }
    // Paid in advance by the guess, or any number of sources could each start a read on one drop.
    fuel.leftBytes -= this.#lastFuel;
    return true;
  }

  #hasRoom(): boolean {
    const { lanes, pool, queue } = this;
    const sole = this.#sole;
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
}

function firstOf(stopOn: AbortSignal | ObservableInput<unknown>): ObservableInput<unknown> {
  if (!isAbortSignal(stopOn)) return from(stopOn).pipe(take(1));
  return stopOn.aborted ? of(true) : fromEvent(stopOn, 'abort');
}
