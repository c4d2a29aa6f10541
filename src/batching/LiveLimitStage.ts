import type { Subscriber } from 'rxjs';
import { aSize, refusal } from '../base/options';
import { DEFAULT_STREAM_BYTES } from '../budget/Pool';
import { openBytesOf } from './Batcher';
import { BufferStage } from './BufferStage';
import type { LiveLimit } from './LiveLimit';

/** A buffer whose byte limit follows an Observable. */
export class LiveLimitStage<T> extends BufferStage<T> {
  constructor(subscriber: Subscriber<T[]>, { settings, bytes }: LiveLimit<T>) {
    super(subscriber, settings);
    if (bytes !== undefined) this.#setLimit(bytes);
    else if (this.limitBytes === Infinity) this.limitBytes = DEFAULT_STREAM_BYTES;
  }

  follow(bytes: number): void {
    // As a signal, a value keeps its place among items that are pushed from a callback.
    this.signal(() => this.#setLimit(bytes));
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
