import type { Batch } from '../batching/Batcher';
import { Lane } from './Lane';

/**
 * A lane whose batches have one item each. All but the first are kept unpacked, as four values in
 * an array: that takes a fifth of the memory, and leaves the collector no objects to move.
 */
export class ItemLane<T> extends Lane<T> {
  /** Two stacks make a queue: values are pushed on one, and popped off the other. */
  #newer: unknown[] = [];
  #older: unknown[] = [];

  override add(item: T, size: number, limitBytes: number): void {
    if (!this.size) return super.add(item, size, limitBytes);
    const { trigger, openedAt } = this.batchOf(item, size, limitBytes);
    this.#newer.push(item, size, trigger, openedAt);
  }

  override take(): Batch<T> | undefined {
    const batch = this.shift();
    if (!this.#older.length) {
      if (!this.#newer.length) return batch;
      [this.#older, this.#newer] = [this.#newer.reverse(), this.#older];
    }
    const older = this.#older;
    const items = [older.pop()];
    const size = older.pop();
    this.push({
      items,
      sizes: undefined,
      heldBytes: size,
      bytes: size,
      trigger: older.pop(),
      openedAt: older.pop(),
    } as Batch<T>);
    return batch;
  }
}
