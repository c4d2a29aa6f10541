import type { Subscriber } from 'rxjs';
import { Drain } from '../core/Drain';
import type { FlushOutcome, FlushTrigger } from '../metrics/reports';
import { Accumulator } from './Accumulator';
import type { Receiver } from './Inlet';
import type { BatchSettings } from './options';
import { measure, passes } from './screen';

/** The part of a shared budget that a buffer's open batch takes. */
export interface Share {
  /** Returns the limit to add the item under. */
  hold(size: number): number;
  release(bytes: number): void;
  /** Lets the budget's other members act on that; false if there was no need. */
  tellOthers(): boolean;
  leave(): void;
}

/** One subscription to a buffer: it emits each batch as soon as it is due. */
export class Buffer<T> extends Drain<T, BatchSettings<T>> implements Receiver<T> {
  readonly batches: Accumulator<T>;
  limitBytes: number;
  share: Share | undefined = undefined;

  /** `followLimit` is for a limit that is not `maxBytes` for good. */
  constructor(
    subscriber: Subscriber<T[]>,
    settings: BatchSettings<T>,
    private readonly followLimit?: (buffer: Buffer<T>) => void,
  ) {
    super(subscriber, settings);
    this.batches = new Accumulator(settings);
    this.limitBytes = settings.maxBytes;
  }

  get stream(): this {
    return this;
  }

  connect(): void {
    if (this.isOpen) this.followLimit?.(this);
    const { flushOn } = this.settings;
    if (!flushOn || !this.isOpen) return;
    const flush = () => this.markDue('flush');
    this.signal(() => this.listen(flushOn, () => this.signal(flush)));
  }

  push(item: T): void {
    this.submit();
    if (!this.tryEnter()) return this.receiveLater(item);
    this.receive(item);
    this.leave();
  }

  /** Has the open batch emitted at the loop's next step. */
  markDue(trigger: FlushTrigger): void {
    if (this.batches.markDue(trigger)) this.hasNews = true;
  }

  protected step(): boolean {
    if (this.batches.hasDueBatch) {
      const items = this.shift('processed');
      this.subscriber?.next(items);
    } else if (!this.isOpen && !this.isClosed) {
      this.close();
    } else {
      return this.share?.tellOthers() ?? false;
    }
    return true;
  }

  protected onEnd(): void {
    this.markDue('end');
  }

  protected onClose(): void {
    this.share?.leave();
    while (this.batches.hasDueBatch) this.shift('cancelled');
  }

  /** Apart from `push`, which would otherwise allocate the closure's scope for every item. */
  private receiveLater(item: T): void {
    this.signal(() => this.receive(item));
  }

  private receive(item: T): void {
    const size = measure(this, item);
    if (!passes(this, item, size)) return;
    this.settings.tally?.enqueue(size);
    if (this.batches.add(item, size, this.share?.hold(size) ?? this.limitBytes)) this.onCut();
  }

  private onCut(): void {
    const { batches } = this;
    if (batches.hasDueBatch) this.hasNews = true;
    if (!batches.filling) return;
    batches.ageTimer = this.after(this.settings.maxAgeMs, () => this.markDue('age'));
  }

  private shift(outcome: FlushOutcome): T[] {
    const batch = this.batches.shift();
    const { tally, scheduler } = this.settings;
    this.share?.release(batch.heldBytes);
    tally?.dequeue(batch.count);
    tally?.reportFlush(batch, outcome, scheduler);
    this.settle(batch, { outcome });
    return batch.items;
  }
}
