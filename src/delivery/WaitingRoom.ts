import type { Subscription } from 'rxjs';
import { Place } from '../base/Heap';
import { Queue } from '../base/Queue';
import type { Claimant } from '../budget/Member';
import { Room } from '../budget/Room';
import type { Delivery } from './Delivery';
import type { Lane } from './Lane';

/** Items that began to wait at the same time. A timer each would outweigh a burst of small ones. */
interface Cohort<T> {
  readonly since: number;
  readonly lines: WaitingLine<T>[];
  count: number;
  timer: Subscription | undefined;
}

export interface Waiter<T> {
  readonly item: T;
  readonly size: number;
  readonly outsized: boolean;
  readonly cohort: Cohort<T>;
}

/** The items that wait for one lane. It exists only while there are any. */
export class WaitingLine<T> extends Queue<Waiter<T>> implements Claimant {
  bytes = 0;
  newest: Cohort<T> | undefined;
  /** How many of the items were here at the last flush, and so are due once admitted. */
  flushed = 0;
  /** Its places among those that wait for bytes, and those that wait for the queue to shorten. */
  readonly poolPlace: Place<Claimant> = new Place(this);
  readonly queuePlace: Place<WaitingLine<T>> = new Place(this);

  constructor(
    readonly holder: Delivery<T>,
    readonly lane: Lane<T>,
  ) {
    super();
  }

  wake(): void {
    this.holder.review(this.lane);
    this.holder.drain();
  }
}

/** Where a subscription's items wait to be admitted, each for `waitMs` at most. */
export class WaitingRoom<T> {
  readonly #seats: Room;
  #newest: Cohort<T> | undefined;

  constructor(
    private readonly delivery: Delivery<T>,
    /** Takes the items whose time is up. */
    private readonly onExpired: (items: T[], bytes: number) => void,
  ) {
    this.#seats = new Room(delivery.options.maxWaitingItems, !!delivery.options.key);
  }

  /** Puts an item at the back of its lane's line; false if there is no room for that either. */
  enter(lane: Lane<T>, item: T, size: number): boolean {
    const { options, pool } = this.delivery;
    const { waiting } = pool;
    if (!options.waitMs || this.#seats.need(lane.line?.size ?? 0, 1) > this.#seats.free)
      return false;
    if (waiting.used && waiting.need(lane.line?.bytes ?? 0, size) > waiting.free) return false;

    const line = (lane.line ??= new WaitingLine(this.delivery, lane));
    const cohort = this.#cohortOfNow();
    if (line.newest !== cohort) cohort.lines.push(line);
    line.newest = cohort;
    line.push({ item, size, outsized: waiting.take(size), cohort });
    line.bytes += size;
    cohort.count++;
    this.#seats.used++;
    return true;
  }

  /** Removes the first item of a line. */
  leave(line: WaitingLine<T>): void {
    const waiter = line.shift();
    if (!waiter) return;
    const { size, outsized, cohort } = waiter;
    this.delivery.pool.waiting.release(size, outsized);
    line.bytes -= size;
    if (line.flushed) line.flushed--;
    this.#seats.used--;
    if (--cohort.count) return;
    cohort.timer?.unsubscribe();
    if (cohort === this.#newest) this.#newest = undefined;
  }

  #cohortOfNow(): Cohort<T> {
    const since = this.delivery.scheduler.now();
    if (this.#newest?.since === since) return this.#newest;
    const cohort: Cohort<T> = { since, lines: [], count: 0, timer: undefined };
    cohort.timer = this.delivery.after(this.delivery.options.waitMs, () => this.#expire(cohort));
    return (this.#newest = cohort);
  }

  /** Timers of equal delay fire in order, so what is left of a cohort is at the front of its lines. */
  #expire(cohort: Cohort<T>): void {
    const items: T[] = [];
    let bytes = 0;
    for (const line of cohort.lines) {
      for (let waiter; (waiter = line.first) && waiter.cohort === cohort;) {
        items.push(waiter.item);
        bytes += waiter.size;
        this.leave(line);
        // The item behind it may be smaller, and fit.
        this.delivery.review(line.lane);
      }
    }
    this.onExpired(items, bytes);
  }
}
