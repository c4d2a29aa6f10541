import type { Batch } from '../batching/Batcher';
import { Lane } from './Lane';

/**
 * A lane whose batches have one item each. Only the first is kept as a batch, and each of the rest
 * as four values in an array: that takes a quarter of the memory, and is no work for the collector.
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
    // An emptied array is replaced, since it keeps the capacity that it once needed.
    if (!this.#older.length) [this.#older, this.#newer] = [this.#newer.reverse(), []];
    const older = this.#older;
    if (!older.length) return batch;
    const items = [older.pop()];
    const size = older.pop();
    const trigger = older.pop();
    const openedAt = older.pop();
    // Single items have no framing, so their two sizes are the same.
    this.push({
      items,
      sizes: undefined,
      heldBytes: size,
      bytes: size,
      trigger,
      openedAt,
    } as Batch<T>);
    return batch;
  }
}
