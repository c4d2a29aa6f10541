import { Observable, type OperatorFunction } from 'rxjs';
import type { FlushOutcome } from '../metrics/reports';
import type { Batch } from './Batch';
import { Batcher } from './Batcher';
import type { BatchSettings } from './options';
import { Stage } from './Stage';

/** One subscription to a buffer: it emits each batch as soon as it is due. */
export class BufferStage<T> extends Stage<T, T[]> {
  protected readonly batcher: Batcher<T> = new Batcher(this, this.settings);

  protected accept(item: T, size: number, limitBytes = this.settings.maxBytes): void {
    this.settings.tally?.enqueue(size);
    this.batcher.add(item, size, limitBytes);
  }

  protected step(): boolean {
    if (this.settings.tally?.announce()) return true;
    const batch = this.batcher.take();
    if (batch) {
      batch.attempts = 1;
      this.settle(batch, 'processed');
      this.subscriber.next(batch.items);
    } else if (this.phase === 'ending') {
      this.close();
    } else {
      return false;
    }
    return true;
  }

  protected override settle(batch: Batch<T>, outcome: FlushOutcome): void {
    this.settings.tally?.dequeue(batch.items.length);
    super.settle(batch, outcome);
  }

  protected flush(): void {
    this.batcher.hurry('flush');
  }

  protected onEnd(): void {
    this.batcher.hurry('end');
  }

  protected onClose(): void {
    this.onEnd();
    for (let batch; (batch = this.batcher.take());) this.settle(batch, 'cancelled');
  }
}

/** The operator for a buffer whose limits are fixed. */
export function buffering<T>(settings: BatchSettings<T>): OperatorFunction<T, T[]> {
  return (source) => new Observable((out) => new BufferStage(out, settings).start(source));
}
