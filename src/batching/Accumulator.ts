import type { SchedulerLike, Unsubscribable } from 'rxjs';
import { Queue } from '../base/Queue';
import type { Ack } from '../core/Ack';
import type { FlushTrigger } from '../metrics/reports';
import { Batch, type BatchRules } from './Batch';

/** The byte limit can change, so it is not here. */
export interface AccumulatorRules extends BatchRules {
  readonly maxItems: number;
  readonly scheduler: SchedulerLike;
  /** With metrics, a batch notes when it opened. */
  readonly tally: object | undefined;
}

/** Cuts one run of items into batches, and queues those that are closed. It calls nobody. */
export class Accumulator<T> {
  /** Set by the owner for a batch that is filling, and stopped here once that is due. */
  ageTimer: Unsubscribable | undefined = undefined;
  protected open: Batch<T> | undefined = undefined;
  protected closed: Queue<Batch<T>> | undefined = undefined;

  constructor(protected readonly rules: AccumulatorRules) {}

  /** The open batch, unless it is already due. */
  get filling(): Batch<T> | undefined {
    return this.open?.trigger === undefined ? this.open : undefined;
  }

  get hasDueBatch(): boolean {
    return this.open?.trigger !== undefined || !!this.closed?.size;
  }

  /**
   * Adds an item under the byte limit of the moment. One that passes it by itself goes alone.
   * Returns whether a batch has opened or closed, and so may need a timer or be due.
   */
  add(item: T, size: number, limitBytes: number, ack?: Ack): boolean {
    const open = this.open;
    const batch = open !== undefined && open.bytesWith(size) <= limitBytes ? open : this.begin();
    batch.add(item, size, ack);
    return this.closeIfFull(batch, limitBytes) || batch !== open;
  }

  /** Makes the open batch due; false if it was, or there is none. It goes on filling. */
  markDue(trigger: FlushTrigger): boolean {
    const { filling } = this;
    if (filling === undefined) return false;
    filling.trigger = trigger;
    this.stopAgeTimer();
    return true;
  }

  /** Makes the open batch due, and keeps later items out of it. */
  close(trigger: FlushTrigger): void {
    const open = this.open;
    if (open === undefined) return;
    open.trigger = trigger;
    this.stopAgeTimer();
    this.open = undefined;
    (this.closed ??= new Queue()).push(open);
  }

  /** Removes the oldest batch that is due, which must exist. */
  shift(): Batch<T> {
    const batch = (this.closed?.shift() ?? this.open) as Batch<T>;
    if (batch === this.open) this.open = undefined;
    return batch;
  }

  protected isFull(batch: Batch<T>, limitBytes: number): boolean {
    return batch.bytes >= limitBytes || batch.count >= this.rules.maxItems;
  }

  protected closeIfFull(open: Batch<T>, limitBytes: number): boolean {
    if (!this.isFull(open, limitBytes)) return false;
    this.close(open.bytes >= limitBytes ? 'bytes' : 'items');
    return true;
  }

  protected stopAgeTimer(): void {
    this.ageTimer?.unsubscribe();
    this.ageTimer = undefined;
  }

  private begin(): Batch<T> {
    const { rules } = this;
    this.close('bytes');
    this.open = new Batch(rules);
    if (rules.tally) this.open.openedAt = rules.scheduler.now();
    return this.open;
  }
}
