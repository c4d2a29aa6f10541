import { Fuel, fuelFor, type Puller } from '../budget/Fuel';
import type { Admission } from '../delivery/Admission';
import type { Sender } from '../delivery/Sender';

/** Says when a pull source may read, and sees to it that the loop runs again when it next may. */
export class Pace<T> implements Puller {
  readonly turnScheduler;
  readonly #fuel: Fuel;
  /** Marks the writes that were running on the budget when it began. */
  readonly #writesBegun: number;
  /** The fuel for the last item, which is the best guess at the next. */
  #lastFuel = fuelFor(0);

  constructor(
    private readonly sender: Sender<T>,
    private readonly admission: Admission<T>,
  ) {
    const { pool, settings } = sender;
    this.turnScheduler = settings.givenScheduler;
    this.#fuel = pool.fuel ??= new Fuel(settings.pool?.options.yieldEveryBytes);
    this.#writesBegun = pool.writes?.begun ?? 0;
  }

  /** Whether to read an item now. If so, its fuel is paid. */
  mayRead(): boolean {
    const { sender } = this;
    const fuel = this.#fuel;
    const hasRoom = sender.pool.underPressure
      ? this.#mayReadUnderPressure()
      : this.admission.hasRoom(true);
    if (!hasRoom) return false;
    if (fuel.isEmpty) {
      fuel.stall(this);
      return false;
    }
    // Paid in advance by the guess, or any number of sources could each start a read on one drop.
    fuel.burn(this.#lastFuel);
    return true;
  }

  /** Corrects the fuel that was paid for an item. */
  onRead(size: number): void {
    const fuel = fuelFor(size);
    this.#fuel.burn(fuel - this.#lastFuel);
    this.#lastFuel = fuel;
  }

  wake(): void {
    this.sender.drain();
  }

  stop(): void {
    this.#fuel.leave(this);
  }

  /**
   * Pressure pauses a source, unless it may be running inside another's write, which could then
   * never settle and free its memory. Such a source goes on, a batch at a time.
   */
  #mayReadUnderPressure(): boolean {
    const { lanes, pool, isQuiet } = this.sender;
    const isFilling =
      isQuiet &&
      lanes.heldBytes < lanes.limitBytes &&
      lanes.queue.free >= 1 &&
      pool.bookkeeping.free > 0;
    const mayBeInsideWrite = pool.writes?.hasOneFromBefore(this.#writesBegun);
    if (mayBeInsideWrite && (lanes.isEmpty || isFilling)) return true;
    lanes.markAllDue('pressure');
    return false;
  }
}
