import { ItemLane } from './ItemLane';
import type { Lane } from './Lane';
import { PushDelivery } from './PushDelivery';

/** Pushed delivery of one item a write. Such an item has no batch to wait for. */
export class ItemDelivery<T> extends PushDelivery<T> {
  override newLane(key: unknown): Lane<T> {
    return new ItemLane(this, this.settings, this.lanes, key);
  }

  /**
   * An item that would leave the queue as soon as it joined skips it, which saves a sixth of the
   * time of a synchronous write. While the loop is stale, something else may be due before it.
   */
  protected override enter(lane: Lane<T>, item: T, size: number): void {
    const { pool } = this;
    const { tally } = this.settings;
    if (
      this.stale ||
      lane.line !== undefined ||
      !lane.isReady ||
      !this.hasSpareSlot ||
      !pool.admitted.hasPlenty(size)
    ) {
      return super.enter(lane, item, size);
    }
    tally?.enqueue(size);
    tally?.dequeue(1);
    pool.admitted.used += size;
    lane.heldBytes += size;
    this.writer.begin(lane, lane.batchOf(item, size, pool.streamBytes)).run();
  }
}
