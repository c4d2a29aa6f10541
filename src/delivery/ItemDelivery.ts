import { ItemLane } from './ItemLane';
import type { Lane } from './Lane';
import { PushDelivery } from './PushDelivery';

/** Pushed delivery of one item a write. Such an item has no batch to wait for. */
export class ItemDelivery<T> extends PushDelivery<T> {
  override newLane(key: unknown): Lane<T> {
    return new ItemLane(this, this.settings, this.lanes, key);
  }

  override inputOf(items: readonly T[]): unknown {
    return items[0];
  }

  /**
   * An item that would leave the queue as soon as it joined skips it, which saves a tenth of the
   * time of a synchronous write.
   */
  protected override enter(lane: Lane<T>, item: T, size: number): void {
    if (!this.wouldStartAtOnce(lane, size)) return super.enter(lane, item, size);
    const { pool } = this;
    const { tally } = this.settings;
    tally?.enqueue(size);
    tally?.dequeue(1);
    pool.admitted.used += size;
    lane.heldBytes += size;
    this.writer.begin(lane, lane.batchOf(item, size, pool.streamBytes)).run();
  }

  private wouldStartAtOnce(lane: Lane<T>, size: number): boolean {
    // Else the loop has something to do first, such as admitting another key's item, or closing.
    const isCalm = !this.stale && !this.subscriber.closed;
    const isNext = lane.line === undefined && lane.isReady;
    return isCalm && isNext && this.hasSpareSlot && this.pool.admitted.hasPlenty(size);
  }
}
