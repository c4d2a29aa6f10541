import type { OperatorFunction } from 'rxjs';
import type { FlushOutcome } from '../metrics/reports';
import { Batcher, type Batch } from './Batcher';
import { Inlet, operator } from './Inlet';
import type { BatchSettings } from './options';
import { Stage } from './Stage';

/** One subscription to a buffer: it emits each batch as soon as it is due. */
export class BufferStage<T> extends Stage<T, T[]> {
  protected readonly batcher: Batcher<T> = new Batcher(this, this.settings);
  protected limitBytes = this.settings.maxBytes;

  protected accept(item: T, size: number): void {
    this.settings.tally?.enqueue(size);
    this.batcher.add(item, size, this.limitBytes);
  }

  protected step(): boolean {
    if (this.settings.tally?.announce()) return true;
    const batch = this.batcher.take();
    if (batch) {
      this.settle(batch, 'processed');
      this.subscriber.next(batch.items);
    } else if (this.phase === 'ending') {
      this.close();
    } else {
      return false;
    }
    return true;
  }

  protected settle(batch: Batch<T>, outcome: FlushOutcome): void {
    this.settings.tally?.dequeue(batch.items.length);
    this.settings.tally?.flushed(batch, outcome, this.scheduler);
    this.account(batch.items, batch.heldBytes, outcome);
  }

  protected flush(): void {
    this.batcher.hurry('flush');
  }

  protected onEnd(): void {
    this.batcher.hurry('end');
  }

  protected onClose(): void {
    for (let batch; (batch = this.batcher.take());) this.settle(batch, 'cancelled');
  }
}

/** The operator for a buffer whose limits are fixed. */
export const buffering = <T>(settings: BatchSettings<T>): OperatorFunction<T, T[]> =>
  operator((subscriber) => new Inlet(subscriber, BufferStage<T>, settings), settings.flushOn);
