import { ItemLane } from './ItemLane';
import type { Lane } from './Lane';
import { PushDelivery } from './PushDelivery';

/** Pushed delivery of one item a write. Such an item has no batch to wait for. */
export class ItemDelivery<T> extends PushDelivery<T> {
  override newLane(key: unknown): Lane<T> {
    return new ItemLane(this, this.settings, this.lanes, key);
  }

  /** An item that would leave the queue as soon as it joined skips it, which saves a third of its time. */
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
    const batch = lane.batchOf(item, size, pool.streamBytes);
    this.writer.begin(lane, batch, batch.openedAt).run();
  }
}
