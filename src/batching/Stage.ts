import { from, type ObservableInput, type Subscriber, type Unsubscribable } from 'rxjs';
import { DrainLoop } from '../base/DrainLoop';
import { BatchingError } from '../base/errors';
import { aSize, check } from '../base/options';
import { reportUnhandled } from '../base/unhandled';
import type { DropReason, FlushOutcome } from '../metrics/reports';
import { Warnings } from '../metrics/Warnings';
import type { BatchSettings } from './options';

/** Boxed, because `undefined` can be thrown too. */
interface Failure {
  readonly error: unknown;
}

/**
 * What one subscription to any operator does: it measures items on their way in, accounts for them
 * on their way out, and ends. What happens in between is up to the subclass.
 */
export abstract class Stage<T, R> extends DrainLoop {
  /** When `ending` it takes no more items but still sends what it holds. */
  phase: 'open' | 'ending' | 'closed' = 'open';
  protected failure: Failure | undefined = undefined;
  /** Set once drops are the subscriber's own doing, and so no cause for a warning. */
  protected quiet = false;
  /** Unsubscribed when the stage stops taking items. */
  source: Unsubscribable | undefined = undefined;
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
  protected abstract onClose(): void;

  /** Begins to follow the other inputs. A stage that has none need not be started. */
  start(): void {
    this.signal(() => this.phase === 'open' && this.connect());
  }

  /**
   * Closes the stage first if its subscriber has left. Teardown calls this, but other teardown can
   * come first, and must not send items to no one.
   */
  override drain(): void {
    if (this.subscriber.closed) {
      this.quiet ||= this.phase !== 'closed';
      this.close();
    }
    super.drain();
  }

  /** Subscribes to all inputs but the source. */
  protected connect(): void {
    this.listen(this.settings.flushOn, () => this.signal(() => this.flush()));
  }

  /** Follows an input until teardown. Its error counts as the source's. */
  protected listen<V>(input: ObservableInput<V> | undefined, next: (value: V) => void): void {
    const error = (error: unknown) => this.fail(error);
    if (input) this.subscriber.add(from(input).subscribe({ next, error }));
  }

  push(item: T): void {
    this.settings.tally?.submit();
    // `bind`, because a closure here would have its scope allocated for every item.
    if (this.busy) return this.signal(this.take.bind(this, item));
    // An item that simply joins a batch leaves nothing stale, and never enters the loop.
    this.busy = true;
    this.take(item);
    this.busy = false;
    if (this.stale) this.drain();
  }

  complete(): void {
    this.signal(() => this.end());
  }

  fail(error: unknown): void {
    this.signal(() => this.end({ error }));
  }

  /** Measures a submitted item and passes it on, or drops it. Returns its size. */
  protected take(item: T): number {
    const { sizeOf, maxItemBytes } = this.settings;
    let size = 0;
    try {
      if (sizeOf !== undefined && this.phase === 'open') size = sizeOf(item);
      if (typeof size !== 'number' || size >>> 0 !== size) size = this.#exact(size);
    } catch (error) {
      this.reject(item, 'failed', { error });
      return 0;
    }
    if (this.phase === 'open' && size <= maxItemBytes) this.accept(item, size);
    else this.#turnAway(item, size);
    return size;
  }

  /**
   * Sums of sizes must be exact, or a budget would not come back to 0. So a fraction is rounded up
   * to 1/1024 of a byte, and a size past 4 TB counts as that.
   */
  #exact(size: number): number {
    check(this.settings.name, 'the result of sizeOf', size, aSize);
    return Math.ceil(Math.min(size, 4e12) * 1024) / 1024;
  }

  #turnAway(item: T, size: number): void {
    if (this.phase !== 'open') return this.reject(item, 'cancelled');
    if (this.settings.whenOversize === 'drop') return this.reject(item, 'oversize');
    const message = `${this.settings.name}: an item of ${size} bytes does not fit maxBytes ${this.settings.maxBytes}`;
    this.reject(item, 'oversize', { error: new BatchingError('oversize', message) });
  }

  /** Drops an item that was never held. With a `failure`, the stream then ends. */
  protected reject(item: T, reason: DropReason, failure?: Failure): void {
    if (failure) this.end(failure);
    this.account([item], 0, reason, failure?.error);
  }

  /** The one way out for items: counts them, and reports them if they are dropped. */
  account(items: T[], heldBytes: number, outcome: FlushOutcome, error?: unknown): void {
    this.settings.tally?.count(outcome, items.length, heldBytes);
    if (outcome !== 'processed') this.#report(items, outcome, error);
  }

  #report(items: T[], reason: DropReason, error: unknown): void {
    const onDrop = this.settings.onDrop;
    this.call(() => onDrop?.({ items, reason, error }));
    if (this.quiet) return;
    (this.#warnings ??= new Warnings(this, this.settings)).add(reason, items.length);
    if (this.phase === 'closed') this.#warnings.flush();
  }

  /** Stops taking items. The stream ends when all that is held has gone; the first error wins. */
  end(failure?: Failure): void {
    this.failure ??= failure;
    if (this.phase !== 'open') return;
    this.phase = 'ending';
    this.call(() => this.source?.unsubscribe());
    this.onEnd();
  }

  /** Ends the stream now, dropping what is held. */
  close(): void {
    if (this.phase === 'closed') return;
    this.end();
    this.phase = 'closed';
    this.onClose();
    this.#warnings?.flush();
  }

  /** The subscriber hears of the end last: after every report, and every item pushed meanwhile. */
  protected onIdle(): void {
    if (this.phase !== 'closed' || this.subscriber.closed) return;
    if (this.failure) this.subscriber.error(this.failure.error);
    else this.subscriber.complete();
  }

  protected raise(error: unknown): void {
    if (this.failure || this.subscriber.closed) reportUnhandled(error);
    this.end({ error });
  }
}
