import { from, type Observable, type ObservableInput, type Subscriber } from 'rxjs';
import { DrainLoop } from '../base/DrainLoop';
import { BatchingError } from '../base/errors';
import { reportUnhandled } from '../base/unhandled';
import type { DropReason, FlushOutcome } from '../metrics/reports';
import { Warnings } from '../metrics/Warnings';
import type { Batch } from './Batch';
import { Inlet } from './Inlet';
import { checkedSize } from './measure';
import type { BatchSettings } from './options';

/** Boxed, because `undefined` can be thrown too. */
export interface Failure {
  readonly error: unknown;
}

/**
 * What one subscription to any operator does: it measures items on their way in, accounts for them
 * on their way out, and ends. What happens in between is up to the subclass.
 */
export abstract class Stage<T, R> extends DrainLoop {
  /** When `ending` it takes no more items but still sends what it holds. */
  phase: 'open' | 'ending' | 'closed' | 'unsubscribed' = 'open';
  protected failure: Failure | undefined;
  /** Whether the drops that unsubscribing causes are worth a warning. */
  protected warnsOnUnsubscribe = false;
  readonly #inlet = new Inlet(this);
  #warnings: Warnings | undefined;

  constructor(
    readonly subscriber: Subscriber<R>,
    readonly settings: BatchSettings<T>,
  ) {
    super(settings.scheduler);
  }

  /** Holds an item. */
  protected abstract accept(item: T, size: number): void;
  /** Closes the open batches. */
  protected abstract flush(): void;
  /** No more items will come. */
  protected abstract onEnd(): void;
  /** Gives up all that is held. */
  protected abstract onClose(error: unknown): void;

  get isClosed(): boolean {
    return this.phase === 'closed' || this.phase === 'unsubscribed';
  }

  start(source?: Observable<T>): void {
    this.subscriber.add(this.#inlet);
    this.subscriber.add(() => {
      this.close(undefined, 'unsubscribed');
      this.drain();
    });
    this.signal(() => {
      if (!this.isClosed) this.connect();
    });
    if (this.phase === 'open') source?.subscribe(this.#inlet);
  }

  /** Subscribes to all inputs but the source. */
  protected connect(): void {
    this.listen(this.settings.flushOn, () => this.signal(() => this.flush()));
  }

  /** Follows an input until teardown. Its error counts as the source's. */
  protected listen<V>(
    input: ObservableInput<V> | undefined,
    next: (value: V) => void,
    complete?: () => void,
  ): void {
    const error = (cause: unknown) => {
      this.fail(cause);
      complete?.();
    };
    if (input) this.subscriber.add(from(input).subscribe({ next, error, complete }));
  }

  push(item: T): void {
    const { tally } = this.settings;
    if (tally) tally.submitted++;
    if (this.busy) return this.#pushLater(item);
    // An item that simply joins a batch leaves nothing stale, and never enters the loop.
    this.busy = true;
    this.take(item);
    this.busy = false;
    if (this.stale) this.drain();
  }

  /** Apart from `push`, which would otherwise allocate a closure's scope for every item. */
  #pushLater(item: T): void {
    this.signal(() => this.take(item));
  }

  complete(): void {
    this.signal(() => this.end());
  }

  fail(error: unknown): void {
    this.signal(() => this.end({ error }));
  }

  /** Measures a submitted item and passes it on, or drops it. Returns its size. */
  protected take(item: T): number {
    const { name, sizeOf, whenOversize } = this.settings;
    let size = 0;
    if (sizeOf && this.phase === 'open') {
      try {
        size = checkedSize(name, sizeOf(item));
      } catch (error) {
        this.reject(item, 'failed', { error });
        return 0;
      }
    }
    if (this.phase !== 'open') this.reject(item, 'cancelled');
    else if (whenOversize === 'alone' || !this.#rejectOversize(item, size)) this.accept(item, size);
    return size;
  }

  #rejectOversize(item: T, size: number): boolean {
    const { name, maxBytes, itemOverheadBytes, batchOverheadBytes, whenOversize } = this.settings;
    const bytes = size + itemOverheadBytes + batchOverheadBytes;
    if (bytes <= maxBytes) return false;
    const message = `${name}: an item takes ${bytes} bytes, and maxBytes is ${maxBytes}`;
    const fatal = whenOversize === 'error';
    this.reject(
      item,
      'oversize',
      fatal ? { error: new BatchingError('oversize', message) } : undefined,
    );
    return true;
  }

  /** Drops an item that was never held. With a `failure`, the stream then ends. */
  protected reject(item: T, reason: DropReason, failure?: Failure): void {
    if (failure) this.end(failure);
    this.account([item], 0, reason, failure?.error);
  }

  /** The one way out for items: counts them, and reports them if they are dropped. */
  account(items: T[], heldBytes: number, outcome: FlushOutcome, error?: unknown): void {
    const { onDrop, tally } = this.settings;
    tally?.count(outcome, items.length, heldBytes);
    if (outcome === 'processed') return;
    this.stale = true;
    if (onDrop) this.call(() => onDrop({ items, reason: outcome, error }));
    if (this.phase === 'unsubscribed' && !this.warnsOnUnsubscribe) return;
    (this.#warnings ??= new Warnings(this, this.settings)).add(outcome, items.length);
    if (this.isClosed) this.#warnings.flush();
  }

  /** Accounts for a whole batch. */
  protected settle(batch: Batch<T>, outcome: FlushOutcome, error?: unknown): void {
    this.settings.tally?.flushed(batch, outcome, this.scheduler);
    this.account(batch.items, batch.heldBytes, outcome, error);
  }

  /** Stops taking items. The stream ends when all that is held has gone; the first error wins. */
  end(failure?: Failure): void {
    this.failure ??= failure;
    if (this.phase !== 'open') return;
    this.phase = 'ending';
    this.call(() => this.#inlet.unsubscribe());
    this.onEnd();
  }

  /** Ends the stream now, dropping what is held. */
  close(failure = this.failure, phase: 'closed' | 'unsubscribed' = 'closed'): void {
    if (this.isClosed) return;
    this.phase = phase;
    this.failure = failure;
    this.call(() => this.#inlet.unsubscribe());
    this.onClose(failure?.error);
    this.#warnings?.flush();
  }

  /** The subscriber hears of the end last: after every report, and every item pushed meanwhile. */
  protected onIdle(): void {
    const { failure, subscriber } = this;
    if (this.phase !== 'closed' || subscriber.closed) return;
    if (failure) subscriber.error(failure.error);
    else subscriber.complete();
  }

  protected raise(error: unknown): void {
    if (this.failure || this.subscriber.closed) reportUnhandled(error);
    this.end({ error });
  }
}
