import { dropUnheld } from './dropUnheld';
import type { Sender } from '../delivery/Sender';
import type { Backlog } from './Backlog';
import type { Courier } from './Courier';
import type { StoredRecord } from './StoredRecord';

/** Makes room for `'dropOldest'`, a record at a time. Each is read first, for `onDrop`. */
export class Eviction<T> {
  #isReading = false;

  constructor(
    private readonly stage: Sender<T>,
    private readonly backlog: Backlog<T>,
    private readonly courier: Courier<T>,
  ) {}

  /** Whether the oldest record is on its way from the store, and must be waited for. */
  get isPending(): boolean {
    return this.#isReading || this.courier.isReading;
  }

  /** Sets about dropping the oldest record that no write has; false if it cannot now. */
  dropOldest(): boolean {
    if (this.isPending) return false;
    const loaded = this.courier.surrenderOldest();
    if (loaded) {
      this.#drop(loaded.record, loaded.lines);
      return true;
    }
    const record = this.backlog.takeOldestUnread();
    if (!record) return false;
    this.#isReading = true;
    this.backlog.read(record, (lines) => {
      this.#isReading = false;
      this.#drop(record, lines);
    });
    return true;
  }

  #drop(record: StoredRecord, lines: readonly string[]): void {
    const { backlog, stage } = this;
    const items: T[] = [];
    for (const line of lines) {
      try {
        items.push(backlog.itemOf(line));
        backlog.finishItem(record);
      } catch (error) {
        backlog.lose(record, 1, error);
      }
    }
    if (items.length === 0) return;
    backlog.onCountedOut(items.length);
    dropUnheld(stage, items, { outcome: 'overload' });
  }
}
