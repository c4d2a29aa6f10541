import type { Place } from '../base/Heap';
import { Queue } from '../base/Queue';
import { Accumulator, type AccumulatorRules } from '../batching/Accumulator';
import type { Batch, Entry } from '../batching/Batch';
import type { Request } from './Request';
import type { Tail } from './Tail';

/** One key's batches and its waiting tail; without keys, all of them. It calls nobody. */
export class Lane<T> extends Accumulator<T> {
  /** Admitted and not yet settled. */
  heldBytes = 0;
  /** Admitted and not yet handed to a write. */
  queuedItems = 0;
  /** Batches that were handed to a write and have not settled. */
  requests = 0;
  /** How many of those are being written, and not in back-off. */
  writes = 0;
  /** Those whose back-off is over. They go before its newer batches. */
  retries: Queue<Request<T>> | undefined = undefined;
  tail: Tail<T> | undefined = undefined;
  /** Whether it stands in line for a turn. */
  isInLine = false;
  /** What it has been charged for its bookkeeping. */
  bookedBytes = 0;
  /** Its place among the open batches. Most lanes are never ranked, and so never get one. */
  sizePlace: Place<Lane<T>> | undefined = undefined;

  constructor(
    readonly key: unknown,
    rules: AccumulatorRules,
  ) {
    super(rules);
  }

  get closedBatches(): number {
    return this.closed?.size ?? 0;
  }

  /** The size of its open batch, unless that is already due. */
  get openBytes(): number | undefined {
    return this.filling?.bytes;
  }

  /** Whether it has nothing that was admitted. */
  get holdsNothing(): boolean {
    return this.queuedItems === 0 && this.requests === 0;
  }

  /**
   * The oldest batch that is due. If it is short, it is first topped up from the later ones, so that
   * what is left after removals is written in full batches.
   */
  peek(limitBytes: number): Batch<T> | undefined {
    const closed = this.closed;
    if (closed?.first === undefined) return this.hasDueBatch ? this.open : undefined;
    const batch = closed.first;
    if (batch.isShort) {
      this.shift();
      this.topUp(batch, limitBytes);
      closed.unshift(batch);
    }
    return batch;
  }

  /** Puts a batch that is due before all others. Later items may fill it up. */
  putFirst(batch: Batch<T>): void {
    batch.isShort = true;
    (this.closed ??= new Queue()).unshift(batch);
  }

  override shift(): Batch<T> {
    const batch = super.shift();
    if (this.closed?.first?.count === 0) this.discardEmpty();
    return batch;
  }

  remove(batch: Batch<T>, index: number): Entry<T> {
    const entry = batch.remove(index);
    if (batch.count === 0) this.discardEmpty();
    return entry;
  }

  /** Puts another item in a queued one's place. */
  replace(batch: Batch<T>, index: number, item: T, size: number, limitBytes: number): void {
    batch.replace(index, item, size);
    if (this.open) this.closeIfFull(this.open, limitBytes);
  }

  private topUp(batch: Batch<T>, limitBytes: number): void {
    while (!this.isFull(batch, limitBytes)) {
      const later = this.closed?.first ?? this.open;
      if (!later || batch.bytesWith(later.at(later.firstIndex).size) > limitBytes) return;
      batch.addEntry(this.remove(later, later.firstIndex));
    }
  }

  private discardEmpty(): void {
    this.closed?.prune(({ count }) => count > 0);
    if (this.open?.count !== 0) return;
    this.open = undefined;
    this.stopAgeTimer();
  }
}
