import type { Subscription } from 'rxjs';
import type { DrainLoop } from '../base/DrainLoop';
import { Queue } from '../base/Queue';
import type { FlushTrigger } from '../metrics/reports';
import { Batch } from './Batch';
import type { BatchSettings } from './options';

/** Cuts one run of items into batches, and keeps them in order until they are taken. */
export class Batcher<T> {
  open: Batch<T> | undefined = undefined;
  readonly closed = new Queue<Batch<T>>();
  #ageTimer: Subscription | undefined;

  constructor(
    protected readonly loop: DrainLoop,
    private readonly settings: BatchSettings<T>,
    private readonly keepsSizes = false,
  ) {}

  /** The size of the open batch, unless it is already due. */
  get openBytes(): number | undefined {
    return this.open?.trigger ? undefined : this.open?.bytes;
  }

  /** Adds an item under the byte limit of the moment. One that passes it by itself goes alone. */
  add(item: T, size: number, limitBytes: number): void {
    const { open, settings } = this;
    const bytes = size + settings.itemOverheadBytes;
    if (open && open.bytes + bytes <= limitBytes) {
      open.items.push(item);
      open.sizes?.push(size);
      open.heldBytes += size;
      open.bytes += bytes;
      this.#closeIfFull(open, limitBytes);
    } else {
      this.#begin(item, size, bytes, limitBytes);
    }
  }

  /** Makes the open batch due. It goes on filling until it is taken. */
  hurry(trigger: FlushTrigger): void {
    if (this.open && !this.open.trigger) this.#due(this.open, trigger);
  }

  /** Makes the open batch due, and keeps later items out of it. */
  close(trigger: FlushTrigger): void {
    const { open } = this;
    if (!open) return;
    this.open = undefined;
    this.closed.push(open);
    this.#due(open, trigger);
  }

  /** Removes the oldest batch that is due. */
  take(): Batch<T> | undefined {
    const { open } = this;
    if (this.closed.size || !open?.trigger) return this.closed.shift();
    this.open = undefined;
    return open;
  }

  /** A batch has become due. */
  protected onDue(): void {
    this.loop.stale = true;
  }

  #begin(item: T, size: number, bytes: number, limitBytes: number): void {
    const { settings } = this;
    this.close('bytes');
    const sizes = this.keepsSizes ? [size] : undefined;
    const batch = (this.open = new Batch([item], sizes, size, bytes + settings.batchOverheadBytes));
    if (settings.tally) batch.openedAt = settings.scheduler.now();
    this.#closeIfFull(batch, limitBytes);
    if (!batch.trigger)
      this.#ageTimer = this.loop.after(settings.maxAgeMs, () => this.hurry('age'));
  }

  #closeIfFull(open: Batch<T>, limitBytes: number): void {
    if (open.bytes >= limitBytes) this.close('bytes');
    else if (open.items.length >= this.settings.maxItems) this.close('items');
  }

  #due(batch: Batch<T>, trigger: FlushTrigger): void {
    batch.trigger = trigger;
    this.#ageTimer?.unsubscribe();
    this.#ageTimer = undefined;
    this.onDue();
  }
}
