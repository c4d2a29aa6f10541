import { from, Subscription, type Observable, type ObservableInput, type Observer } from 'rxjs';
import { refusal } from '../base/options';
import type { Delivery } from './Delivery';
import type { Job } from './Job';
import type { WriteContext } from './options';

/** One call of the write, and the observer of what it returns. */
export class Attempt<T> extends Subscription implements Observer<unknown> {
  hasEmitted = false;
  #controller: AbortController | undefined;

  constructor(
    private readonly delivery: Delivery<T>,
    readonly job: Job<T>,
  ) {
    super();
  }

  /** Made only when it is asked for, since it costs more than all the rest of an attempt. */
  get controller(): AbortController {
    return (this.#controller ??= new AbortController());
  }

  get #isCurrent(): boolean {
    return this.job.attempt === this;
  }

  run(): void {
    const { write } = this.delivery.options;
    try {
      const result = write(this.job.batch.items, new Context(this));
      if (result instanceof Promise) {
        result.then(
          (value) => this.#resolve(value),
          (error: unknown) => this.error(error),
        );
      } else if (this.#isCurrent) {
        this.#observe(result).subscribe(this);
      }
    } catch (error) {
      this.error(error);
    }
  }

  /** Stops the write. This runs user code. */
  abort(reason: unknown): void {
    this.controller.abort(reason);
    this.unsubscribe();
  }

  next(value: unknown): void {
    if (this.#isCurrent) {
      this.hasEmitted = true;
      this.delivery.subscriber.next(value);
    }
    // `abort` waits for the loop, which a synchronous result would never give back.
    if (!this.#isCurrent) this.unsubscribe();
  }

  error(error: unknown): void {
    if (this.#isCurrent) this.delivery.writer.failed(this.job, error, 'failed');
    this.#leave();
  }

  complete(): void {
    if (this.#isCurrent) this.delivery.writer.succeeded(this.job);
    this.#leave();
  }

  /** A promise is over before its value is emitted, so a subscriber that then leaves aborts nothing. */
  #resolve(value: unknown): void {
    const { delivery } = this;
    if (!this.#isCurrent) return;
    delivery.call(() => delivery.subscriber.next(value));
    delivery.writer.succeeded(this.job);
    delivery.drain();
  }

  #leave(): void {
    try {
      this.unsubscribe();
    } finally {
      this.delivery.drain();
    }
  }

  #observe(result: unknown): Observable<unknown> {
    try {
      return from(result as ObservableInput<unknown>);
    } catch {
      const accepts = 'an Observable, a Promise or an iterable';
      throw refusal(this.delivery.settings.name, "the write's result", accepts, result);
    }
  }
}

class Context<T> implements WriteContext {
  readonly attempt: number;
  readonly #owner: Attempt<T>;

  constructor(owner: Attempt<T>) {
    this.attempt = owner.job.batch.attempts;
    this.#owner = owner;
  }

  get signal(): AbortSignal {
    return this.#owner.controller.signal;
  }

  get batchId(): string {
    return this.#owner.job.id;
  }
}
