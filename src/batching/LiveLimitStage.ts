import type { Observable, Subscriber } from 'rxjs';
import { aSize, refusal } from '../base/options';
import { BufferStage } from './BufferStage';
import type { BatchSettings } from './options';

/** A buffer whose byte limit follows an Observable. */
export class LiveLimitStage<T> extends BufferStage<T> {
  constructor(
    subscriber: Subscriber<T[]>,
    settings: BatchSettings<T>,
    private readonly limit$: Observable<number>,
    private limitBytes: number,
  ) {
    super(subscriber, settings);
  }

  protected override connect(): void {
    // As a signal, a value keeps its place among items that are pushed from a callback.
    this.listen(this.limit$, (bytes) => this.signal(() => this.#setLimit(bytes)));
    super.connect();
  }

  protected override accept(item: T, size: number): void {
    super.accept(item, size, this.limitBytes);
  }

  #setLimit(bytes: number): void {
    const { name, maxBytes } = this.settings;
    if (!aSize[1](bytes)) {
      return this.end({ error: refusal(name, 'each value of budget', aSize[0], bytes) });
    }
    this.limitBytes = Math.min(bytes, maxBytes);
    if ((this.batcher.openBytes ?? 0) >= this.limitBytes) this.batcher.hurry('budget');
  }
}
