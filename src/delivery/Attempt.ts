import { from, Subscription, type Observable, type ObservableInput, type Observer } from 'rxjs';
import { anObservableInput, describe } from '../base/options';
import type { Batch } from '../batching/Batcher';
import { Context } from './Context';
import type { Delivery } from './Delivery';
import type { Lane } from './Lane';

/** One call of the write, the observer of what it returns, and the back-off if that fails. */
export class Attempt<T> extends Subscription implements Observer<unknown> {
  /** Once it is not `running` it is not listened to. The last two are the reason for a drop. */
  state: 'running' | 'over' | 'failed' | 'unconfirmed' = 'running';
  hasEmitted = false;
  cause: unknown = undefined;
  /** The timeout while it runs, and after that the back-off. */
  timer: Subscription | undefined = undefined;
  controller: AbortController | undefined = undefined;
  /** Its neighbours among the attempts whose batches have not settled. */
  older: Attempt<T> | undefined = undefined;
  newer: Attempt<T> | undefined = undefined;

  constructor(
    private readonly delivery: Delivery<T>,
    readonly lane: Lane<T>,
    readonly batch: Batch<T>,
    /** 1 for the first. */
    readonly number: number,
    /** When the first began. */
    readonly sentAt: number | undefined,
    /** How many of the batch's items are already through. */
    public acceptedItems: number,
  ) {
    super();
  }

  run(): void {
    const { items } = this.batch;
    const { write } = this.delivery.options;
    try {
      const result = write(
        this.delivery.inputOf(items) as never,
        new Context(this.number, this, items),
      );
      if (result instanceof Promise) result.then(this.resolve.bind(this), this.error.bind(this));
      else if (this.state === 'running') this.observe(result).subscribe(this);
    } catch (error) {
      this.error(error);
    }
  }

  /** Stops the write. This runs user code. */
  abort(reason: unknown): void {
    (this.controller ??= new AbortController()).abort(reason);
    this.unsubscribe();
  }

  next(value: unknown): void {
    if (this.state === 'running') {
      this.hasEmitted = true;
      this.delivery.subscriber.next(value);
    }
    // `abort` waits for the loop, which a synchronous result would never give back.
    if (this.state !== 'running') this.unsubscribe();
  }

  error(error: unknown): void {
    if (this.state === 'running') this.delivery.writer.failed(this, error, 'failed');
    this.leave();
  }

  complete(): void {
    if (this.state === 'running') this.delivery.writer.finish(this, 'processed');
    this.leave();
  }

  /** A promise is over before its value is emitted, so a subscriber that then leaves aborts nothing. */
  private resolve(value: unknown): void {
    const { delivery } = this;
    if (this.state !== 'running') return;
    delivery.call(() => delivery.subscriber.next(value));
    delivery.writer.finish(this, 'processed');
    delivery.drain();
  }

  private leave(): void {
    try {
      this.unsubscribe();
    } finally {
      this.delivery.drain();
    }
  }

  private observe(result: unknown): Observable<unknown> {
    try {
      return from(result as ObservableInput<unknown>);
    } catch {
      const { name } = this.delivery.settings;
      throw new TypeError(
        `${name}: the write's result must be ${anObservableInput[0]}; got ${describe(result)}`,
      );
    }
  }
}
