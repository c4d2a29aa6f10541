import type { Subscriber, Subscription } from 'rxjs';
import { OpenPlace } from '../budget/Largest';
import type { Member } from '../budget/Member';
import type { Shares } from '../budget/Shares';
import type { FlushOutcome, FlushTrigger } from '../metrics/reports';
import { openBytesOf, type Batch } from './Batcher';
import { BufferStage } from './BufferStage';
import type { BatchSettings } from './options';

/** A buffer that is a member of a `MemoryBudget`. Its open batch takes room, but is never refused. */
export class PooledStage<T> extends BufferStage<T> implements Member {
  readonly openPlace: OpenPlace<Member> = new OpenPlace(this);
  #membership: Subscription | undefined;

  constructor(
    subscriber: Subscriber<T[]>,
    settings: BatchSettings<T>,
    private readonly shares: Shares,
  ) {
    super(subscriber, settings);
  }

  get openBytes(): number | undefined {
    return openBytesOf(this.batcher);
  }

  sendLargest(): boolean {
    this.#send('budget');
    return true;
  }

  onPressure(underPressure: boolean): void {
    if (underPressure) this.#send('pressure');
  }

  protected override connect(): void {
    this.#membership = this.shares.join(1, this);
    super.connect();
  }

  protected override accept(item: T, size: number): void {
    const { pool } = this.shares;
    pool.admitted.used += size;
    if (!this.openPlace.isLoose) pool.openBatches.loosen(this.openPlace);
    // Not through `super.accept`, which would cost each item a call and a store of the limit.
    this.settings.tally?.enqueue(size);
    this.batcher.add(item, size, pool.capOn(this.settings.maxBytes));
  }

  protected override step(): boolean {
    return super.step() || this.shares.pool.settle();
  }

  protected override settle(batch: Batch<T>, outcome: FlushOutcome): void {
    this.shares.pool.release(batch.heldBytes, false);
    super.settle(batch, outcome);
  }

  protected override onClose(): void {
    this.call(() => this.#membership?.unsubscribe());
    super.onClose();
  }

  #send(trigger: FlushTrigger): void {
    this.batcher.hurry(trigger);
    this.drain();
  }
}
