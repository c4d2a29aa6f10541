import type { Ack, Leaving } from '../core/Ack';
import type { FlushTrigger } from '../metrics/reports';

/** What a batch needs of its operator's settings. */
export interface BatchRules {
  readonly itemOverheadBytes: number;
  readonly batchOverheadBytes: number;
  /** Whether part of a batch can leave before the rest, so that each item's size is needed. */
  readonly keepsSizes: boolean;
}

/** For items that are kept together, but not to be written so. */
export const UNFRAMED: BatchRules = {
  itemOverheadBytes: 0,
  batchOverheadBytes: 0,
  keepsSizes: true,
};

/** One item, out of its batch. */
export interface Entry<T> {
  readonly item: T;
  readonly size: number;
  readonly ack: Ack | undefined;
}

const NO_ITEMS: never[] = [];

/**
 * Items that travel together, from the first one's arrival until they settle. They lie in parallel
 * arrays, so an item costs no object.
 *
 * An unsent item can be removed. That leaves a gap, which has no size, and the gaps are closed when
 * they outnumber the items.
 */
export class Batch<T> implements Leaving<T> {
  items: T[] = NO_ITEMS;
  acks: (Ack | undefined)[] | undefined = undefined;
  count = 0;
  /** The sum of the sizes: what it takes from a budget. */
  heldBytes = 0;
  /** The same with framing: what `maxBytes` limits. */
  bytes: number;
  /** Set once it is due. An open batch that is due can still fill while it waits for a write. */
  trigger: FlushTrigger | undefined = undefined;
  /** The clock is read for metrics alone. */
  openedAt: number | undefined = undefined;
  /** There are none but gaps before this. */
  firstIndex = 0;
  /** Whether it has room that later items may take, though it is closed. */
  isShort = false;
  /** Made for the second item, as many batches never get one. Until then `heldBytes` tells. */
  private sizes: (number | undefined)[] | undefined = undefined;

  constructor(private readonly rules: BatchRules) {
    this.bytes = rules.batchOverheadBytes;
  }

  /** What `bytes` would be with one more item. */
  bytesWith(size: number): number {
    return this.bytes + (size + this.rules.itemOverheadBytes);
  }

  add(item: T, size: number, ack: Ack | undefined): void {
    const index = this.items.length;
    if (index === 0) {
      // A literal has no spare room, which a first push would make.
      this.items = [item];
    } else {
      this.items.push(item);
      if (this.rules.keepsSizes) (this.sizes ??= [this.heldBytes]).push(size);
    }
    this.count++;
    this.heldBytes += size;
    this.bytes = this.bytesWith(size);
    if (ack !== undefined) this.setAck(index, ack);
  }

  addEntry({ item, size, ack }: Entry<T>): void {
    this.add(item, size, ack);
  }

  at(index: number): Entry<T> {
    const size = this.sizes?.[index] ?? this.heldBytes;
    return { item: this.items[index] as T, size, ack: this.acks?.[index] };
  }

  replace(index: number, item: T, size: number | undefined): void {
    const growth = (size ?? 0) - this.at(index).size;
    this.items[index] = item;
    (this.sizes ??= [0])[index] = size;
    this.heldBytes += growth;
    this.bytes += growth;
  }

  remove(index: number): Entry<T> {
    const entry = this.at(index);
    this.replace(index, undefined as T, undefined);
    if (this.acks) this.acks[index] = undefined;
    this.count--;
    this.bytes -= this.rules.itemOverheadBytes;
    this.isShort = true;
    if (this.items.length > 2 * this.count) this.closeGaps();
    else while (this.sizes?.[this.firstIndex] === undefined) this.firstIndex++;
    return entry;
  }

  /** After this, `items` and `acks` have only what the batch holds. */
  closeGaps(): void {
    if (this.items.length === this.count) return;
    const kept = this.pick([...this.items.keys()].filter((at) => this.sizes?.[at] !== undefined));
    this.items = kept.items;
    this.sizes = kept.sizes;
    this.acks = kept.acks;
    this.acks?.forEach((ack, index) => ack?.moveTo?.(this, index));
    this.firstIndex = 0;
  }

  /** A batch of the items at these indexes. */
  pick(indexes: readonly number[]): Batch<T> {
    const part = new Batch<T>(this.rules);
    part.trigger = this.trigger;
    part.openedAt = this.openedAt;
    for (const index of indexes) part.addEntry(this.at(index));
    return part;
  }

  private setAck(index: number, ack: Ack): void {
    if (index === 0) this.acks = [ack];
    else (this.acks ??= [])[index] = ack;
    ack.moveTo?.(this, index);
  }
}
