import { noop, type Observable } from 'rxjs';
import { BatchingError } from '../base/errors';

type Read<T> = IteratorResult<T, undefined>;

/** The sink of a `WritableStream`. It hands each item that is written to a stream that pulls it. */
export class Sink<T> {
  /** The stream's read, while it waits for an item. */
  #resolveRead: ((read: Read<T>) => void) | undefined;
  /** An item or the end, while it waits for a read. A `WritableStream` gives one at a time. */
  #offer: { readonly read: Read<T>; resolve(refusal?: Promise<never>): void } | undefined;
  #isReleased = false;
  /** Settles as the stream ends. */
  #ended!: Promise<void>;

  constructor(private readonly pullFrom: (source: AsyncIterable<T>) => Observable<unknown>) {}

  start(controller: WritableStreamDefaultController): void {
    const { signal } = controller;
    const iterator: AsyncIterator<T> = {
      next: () => this.#read(),
      return: () => Promise.resolve(this.#release()),
    };
    const stream$ = this.pullFrom({ [Symbol.asyncIterator]: () => iterator });
    this.#ended = new Promise((resolve, reject) => {
      const subscription = stream$.subscribe({ complete: resolve, error: reject });
      // A sink's `abort` would be called only after a write that waits for room, or `close`.
      signal.addEventListener('abort', () => {
        subscription.unsubscribe();
        reject(signal.reason as Error);
      });
    });
    this.#ended.catch((error: unknown) => controller.error(error));
  }

  write(value: T): Promise<void> | undefined {
    return this.#give({ done: false, value });
  }

  close(): Promise<void> {
    this.#give({ done: true, value: undefined })?.catch(noop);
    return this.#ended;
  }

  #give(read: Read<T>): Promise<void> | undefined {
    const resolveRead = this.#resolveRead;
    this.#resolveRead = undefined;
    if (this.#isReleased) return this.#refuse();
    if (!resolveRead) return new Promise((resolve) => (this.#offer = { read, resolve }));
    resolveRead(read);
    return undefined;
  }

  #read(): Promise<Read<T>> {
    const offer = this.#offer;
    if (!offer) return new Promise((resolve) => (this.#resolveRead = resolve));
    this.#offer = undefined;
    offer.resolve();
    return Promise.resolve(offer.read);
  }

  #release(): Read<T> {
    this.#isReleased = true;
    this.#offer?.resolve(this.#refuse());
    this.#offer = undefined;
    return { done: true, value: undefined };
  }

  /** An item that comes too late fails with the stream's error, once what was held has been sent. */
  async #refuse(): Promise<never> {
    await this.#ended;
    throw new BatchingError('closed', 'batchWritable: an item was written after stopOn');
  }
}
