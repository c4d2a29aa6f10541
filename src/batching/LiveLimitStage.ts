import type { Observable, Subscriber } from 'rxjs';
import { aSize, refusal } from '../base/options';
import { DEFAULT_STREAM_BYTES } from '../budget/Pool';
import { openBytesOf } from './Batcher';
import { BufferStage } from './BufferStage';
import type { BatchSettings } from './options';

/** A buffer whose byte limit follows an Observable. */
export class LiveLimitStage<T> extends BufferStage<T> {
  constructor(
    subscriber: Subscriber<T[]>,
    settings: BatchSettings<T>,
    private readonly limit$: Observable<number>,
  ) {
    super(subscriber, settings);
    if (this.limitBytes === Infinity) this.limitBytes = DEFAULT_STREAM_BYTES;
  }

  protected override connect(): void {
    // As a signal, a value keeps its place among items that are pushed from a callback.
    this.listen(this.limit$, (bytes) => this.signal(() => this.#setLimit(bytes)));
    super.connect();
  }

  #setLimit(bytes: number): void {
    const { name, maxBytes } = this.settings;
    if (!aSize[1](bytes)) {
      return this.end({ error: refusal(name, 'each value of budget', aSize[0], bytes) });
    }
    this.limitBytes = Math.min(bytes, maxBytes);
    if ((openBytesOf(this.batcher) ?? 0) >= this.limitBytes) this.batcher.hurry('budget');
  }
}
