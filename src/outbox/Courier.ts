import { measure } from '../batching/screen';
import type { Settlement } from '../core/Ack';
import { Ticket } from '../delivery/Overflow';
import type { Sender } from '../delivery/Sender';
import { Pace } from '../intake/Pace';
import type { Backlog } from './Backlog';
import type { StoredRecord } from './StoredRecord';

/** A record that was read and is not yet done. */
interface Load {
  readonly record: StoredRecord;
  /** The lines that are still to be admitted, the next one last. */
  readonly lines: string[];
  /** Those of the items that were admitted. */
  readonly tickets: Ticket[];
}

/** Reads records, oldest first, and admits their items to the delivery as a pull source would. */
export class Courier<T> {
  readonly #pace: Pace<T>;
  readonly #loads = new Set<Load>();
  #newest: Load | undefined;
  #isReading = false;

  constructor(
    private readonly delivery: Sender<T>,
    private readonly backlog: Backlog<T>,
    private readonly isKept: (settlement: Settlement) => boolean,
  ) {
    this.#pace = new Pace(delivery);
  }

  get isReading(): boolean {
    return this.#isReading;
  }

  /** Whether every stored item has been admitted. */
  get hasCaughtUp(): boolean {
    return !this.#isReading && !this.#newest?.lines.length && !this.backlog.hasUnread;
  }

  /** Admits items while there is room and no news, or else reads the next record. */
  advance(): void {
    const stage = this.delivery;
    const { lanes } = stage;
    const load = this.#newest;
    if (!load?.lines.length) return this.#readNext();
    while (load.lines.length > 0) {
      if (stage.hasNews || !this.#pace.mayRead()) return;
      this.#admit(load, load.lines.pop() as string);
    }
    if (load.record.trigger) lanes.markAllDue(load.record.trigger);
    stage.hasNews = true;
  }

  stop(): void {
    this.#pace.stop();
  }

  /**
   * Gives up the oldest record that no write holds an item of. Its admitted items are dropped, and
   * the rest is returned for the caller to drop.
   */
  surrenderOldest(): { record: StoredRecord; lines: string[] } | undefined {
    for (const load of this.#loads) {
      const unsent = load.tickets.filter((ticket) => ticket.shelf);
      const own = new Set(unsent);
      const ownItems = load.tickets.filter(({ survivor }) => own.has(survivor)).length;
      if (ownItems + load.lines.length < load.record.openItems) continue;
      this.#loads.delete(load);
      this.#dropUnsent(unsent);
      return { record: load.record, lines: load.lines.splice(0).reverse() };
    }
    return undefined;
  }

  #readNext(): void {
    const record = this.#isReading ? undefined : this.backlog.takeOldestUnread();
    if (!record) return;
    this.#isReading = true;
    this.backlog.read(record, (lines) => {
      this.#isReading = false;
      this.#newest = { record, lines: lines.reverse(), tickets: [] };
      if (lines.length > 0) this.#loads.add(this.#newest);
    });
  }

  #admit(load: Load, line: string): void {
    const stage = this.delivery;
    let item;
    try {
      item = this.backlog.itemOf(line);
    } catch (error) {
      return this.#onUnreadable(load, error);
    }
    const settle = (settlement: Settlement) => {
      if (this.isKept(settlement)) return;
      if (ticket.survivor === ticket) this.backlog.onCountedOut(1);
      this.#finishItem(load);
    };
    const ticket: Ticket = new Ticket({ settle });
    stage.hold(1);
    const measured = measure(stage, item);
    const size = typeof measured === 'number' ? measured : 0;
    const lane = stage.laneFor(item, measured, ticket);
    this.#pace.onRead(size);
    load.tickets.push(ticket);
    if (lane !== undefined) stage.admit(lane, item, size, ticket);
    // A merged item counts as processed now, but its record waits for the one that stands for it.
    if (ticket.survivor !== ticket) this.backlog.onCountedOut(1);
  }

  /** The fault may be `deserialize`'s own, so `'error'` keeps the item for a mended one. */
  #onUnreadable(load: Load, error: unknown): void {
    const stage = this.delivery;
    if (stage.settings.whenFailed === 'error') return stage.end({ error });
    this.backlog.lose(load.record, 1, error);
    this.#forgetIfDone(load);
  }

  #dropUnsent(tickets: readonly Ticket[]): void {
    for (const ticket of tickets) {
      const lane = this.delivery.lanes.of(ticket.key);
      this.delivery.takeOut(lane, [ticket], () => ({ outcome: 'overload' }));
      this.delivery.onLaneChanged(lane);
    }
  }

  #finishItem(load: Load): void {
    this.backlog.finishItem(load.record);
    this.#forgetIfDone(load);
  }

  #forgetIfDone(load: Load): void {
    if (load.record.openItems === 0) this.#loads.delete(load);
  }
}
