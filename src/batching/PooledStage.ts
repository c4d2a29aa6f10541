import type { Subscriber } from 'rxjs';
import { OpenPlace } from '../budget/Largest';
import type { Holder } from '../budget/Member';
import type { Pool } from '../budget/Pool';
import type { FlushOutcome, FlushTrigger } from '../metrics/reports';
import { openBytesOf, type Batch } from './Batcher';
import { BufferStage } from './BufferStage';
import type { Membership } from './Membership';

/** A buffer in a budget's pool. Its open batch takes room, but is never refused. */
export class PooledStage<T> extends BufferStage<T> implements Holder {
  readonly #openPlace: OpenPlace<Holder> = new OpenPlace(this);
  readonly #pool: Pool;

  constructor(
    subscriber: Subscriber<T[]>,
    private readonly membership: Membership<T>,
  ) {
    super(subscriber, membership.settings);
    this.#pool = membership.shares.pool;
  }

  get openBytes(): number | undefined {
    return openBytesOf(this.batcher);
  }

  sendLargest(): number {
    const { heldBytes } = this.batcher.open as Batch<T>;
    this.send('budget');
    return heldBytes;
  }

  send(trigger: FlushTrigger): void {
    this.batcher.hurry(trigger);
    this.drain();
  }

  protected override accept(item: T, size: number): void {
    const pool = this.#pool;
    pool.admitted.used += size;
    if (!this.#openPlace.isLoose) pool.openBatches.loosen(this.#openPlace);
    // Not through `super.accept`, which would cost each item a call and a store of the limit.
    this.settings.tally?.enqueue(size);
    this.batcher.add(item, size, pool.capOn(this.settings.maxBytes));
  }

  protected override step(): boolean {
    return super.step() || this.#pool.settle();
  }

  protected override settle(batch: Batch<T>, outcome: FlushOutcome): void {
    this.#pool.release(batch.heldBytes, false);
    super.settle(batch, outcome);
  }

  protected override onClose(): void {
    this.#pool.openBatches.delete(this.#openPlace);
    this.call(() => this.membership.shares.leave(1, this.membership));
    super.onClose();
  }
}
