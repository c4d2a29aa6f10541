import type { Subscription } from 'rxjs';
import type { DrainLoop } from '../base/DrainLoop';
import { Queue } from '../base/Queue';
import type { FlushTrigger } from '../metrics/reports';
import type { BatchSettings } from './options';

/** Items that travel together, from the first one's arrival until they settle. */
export interface Batch<T> {
  items: T[];
  /** Each item's size, where part of a batch can be freed before the rest. */
  sizes: number[] | undefined;
  /** The sum of the sizes: what it takes from a budget. */
  heldBytes: number;
  /** The same with framing: what `maxBytes` limits. */
  bytes: number;
  /** Set once it is due. An open batch that is due can still fill while it waits for a write. */
  trigger: FlushTrigger | undefined;
  /** The clock is read for metrics alone. */
  readonly openedAt: number | undefined;
}

/** Cuts one run of items into batches. It is the queue of those that are closed. */
export class Batcher<T> extends Queue<Batch<T>> {
  open: Batch<T> | undefined = undefined;
  #ageTimer: Subscription | undefined;

  constructor(
    private readonly loop: DrainLoop,
    private readonly settings: BatchSettings<T>,
    private readonly keepsSizes?: boolean,
  ) {
    super();
  }

  /** Adds an item under the byte limit of the moment. One that passes it by itself goes alone. */
  add(item: T, size: number, limitBytes: number): void {
    const open = this.open;
    const settings = this.settings;
    const bytes = size + settings.itemOverheadBytes;
    // Everywhere on an item's path, objects are compared with `undefined`: a truth test costs more.
    if (open === undefined || open.bytes + bytes > limitBytes)
      return this.begin(item, size, limitBytes);
    const count = open.items.push(item);
    open.sizes?.push(size);
    open.heldBytes += size;
    if ((open.bytes += bytes) >= limitBytes) this.close('bytes');
    else if (count >= settings.maxItems) this.close('items');
  }

  /** Makes the open batch due. It goes on filling until it is taken. */
  hurry(trigger: FlushTrigger): void {
    if (!this.open || this.open.trigger) return;
    this.open.trigger = trigger;
    this.#ageTimer?.unsubscribe();
    this.onDue();
  }

  /** Makes the open batch due, and keeps later items out of it. */
  close(trigger: FlushTrigger): void {
    const open = this.open;
    if (!open) return;
    this.hurry(trigger);
    open.trigger = trigger;
    this.open = undefined;
    this.push(open);
  }

  /** Removes the oldest batch that is due. */
  take(): Batch<T> | undefined {
    const open = this.open;
    if (this.size || !open?.trigger) return this.shift();
    this.open = undefined;
    return open;
  }

  /** A batch of one item, which is due if that alone reaches a limit. */
  batchOf(item: T, size: number, limitBytes: number): Batch<T> {
    const settings = this.settings;
    const bytes = size + settings.itemOverheadBytes + settings.batchOverheadBytes;
    return {
      items: [item],
      sizes: this.keepsSizes ? [size] : undefined,
      heldBytes: size,
      bytes,
      trigger: bytes >= limitBytes ? 'bytes' : settings.maxItems > 1 ? undefined : 'items',
      openedAt: settings.tally && settings.scheduler.now(),
    };
  }

  /** A batch has become due. */
  protected onDue(): void {
    this.loop.stale = true;
  }

  private begin(item: T, size: number, limitBytes: number): void {
    const batch = this.batchOf(item, size, limitBytes);
    this.close('bytes');
    if (batch.trigger) {
      this.push(batch);
      this.onDue();
    } else {
      this.open = batch;
      this.#ageTimer = this.loop.after(this.settings.maxAgeMs, () => this.hurry('age'));
    }
  }
}

/** The size of a batcher's open batch, unless it is already due. */
export const openBytesOf = <T>({ open }: Batcher<T>): number | undefined =>
  open?.trigger ? undefined : open?.bytes;
