import { BatchingError, RetryableError } from '../base/errors';
import { Queue } from '../base/Queue';
import type { Batch } from '../batching/Batcher';
import type { FlushOutcome } from '../metrics/reports';
import { Attempt } from './Attempt';
import type { Delivery } from './Delivery';
import type { Lane } from './Lane';
import { backoffMs } from './retry';

/** Sees batches through their attempts, within `concurrency`. */
export class Writer<T> {
  paused = false;
  private writes = 0;
  /** The end of a list with each unsettled batch's last attempt. A Set would double a write's cost. */
  private newest: Attempt<T> | undefined = undefined;

  constructor(private readonly delivery: Delivery<T>) {}

  get hasSlot(): boolean {
    return this.writes < this.delivery.options.concurrency && !this.paused;
  }

  /** Starts the next attempt of a lane that has work. This runs user code. */
  start(lane: Lane<T>): void {
    const { delivery } = this;
    const last = lane.retries?.shift();
    const attempt =
      last === undefined ? this.begin(lane, delivery.dequeue(lane)) : this.#repeat(last);
    delivery.review(lane);
    attempt.run();
  }

  /** Settles an attempt's batch. */
  finish(attempt: Attempt<T>, outcome: FlushOutcome, error?: unknown): void {
    this.halt(attempt, 'over');
    this.unlink(attempt);
    attempt.lane.jobs--;
    this.delivery.settle(attempt.lane, attempt.batch, outcome, error, attempt);
  }

  failed(attempt: Attempt<T>, error: unknown, reason: 'failed' | 'unconfirmed'): void {
    const indexes = error instanceof RetryableError ? error.indexes : undefined;
    if (indexes?.length === 0) return this.finish(attempt, 'processed');
    this.halt(attempt, reason);
    const { length } = attempt.batch.items;
    const stray = indexes?.find((index) => index >= length);
    if (stray !== undefined) {
      const { name } = this.delivery.settings;
      const message = `${name}: RetryableError has index ${stray} for a write of ${length} items`;
      error = new RangeError(message, { cause: error });
    } else if (indexes) {
      this.#narrow(attempt, new Set(indexes));
    }
    attempt.cause = error;
    // Calls come before steps, so no write starts until this one's fate is known.
    this.delivery.call(() => this.#retryOrGiveUp(attempt, reason));
  }

  /** Settles every batch, oldest first, as the stream closes. */
  abortAll(cause: unknown): void {
    const { delivery } = this;
    const attempts = [];
    for (let attempt = this.newest; attempt; attempt = attempt.older) attempts.push(attempt);
    for (const attempt of attempts.reverse()) {
      const { state, hasEmitted } = attempt;
      if (state === 'running') {
        delivery.call(() => attempt.abort(cause));
        this.finish(
          attempt,
          hasEmitted && delivery.subscriber.closed ? 'processed' : 'unconfirmed',
          cause,
        );
      } else {
        this.finish(attempt, state as FlushOutcome, attempt.cause);
      }
    }
  }

  /** Gives a slot to the first attempt at a batch, which the caller then runs. */
  begin(lane: Lane<T>, batch: Batch<T>): Attempt<T> {
    const { delivery } = this;
    const sentAt = delivery.settings.tally && delivery.scheduler.now();
    lane.jobs++;
    return this.seat(new Attempt(delivery, lane, batch, 1, sentAt, 0));
  }

  private seat(attempt: Attempt<T>): Attempt<T> {
    if ((attempt.older = this.newest) !== undefined) attempt.older.newer = attempt;
    this.newest = attempt;
    this.writes++;
    attempt.lane.writes++;
    if (this.delivery.options.timeoutMs < Infinity) this.#limitTime(attempt);
    return attempt;
  }

  #repeat(last: Attempt<T>): Attempt<T> {
    const { lane, batch, number, sentAt, acceptedItems } = last;
    const { tally } = this.delivery.settings;
    if (tally) tally.retried += batch.items.length;
    this.unlink(last);
    return this.seat(new Attempt(this.delivery, lane, batch, number + 1, sentAt, acceptedItems));
  }

  #limitTime(attempt: Attempt<T>): void {
    const { delivery } = this;
    const { timeoutMs } = delivery.options;
    attempt.timer = delivery.after(timeoutMs, () => {
      const message = `${delivery.settings.name}: a write took longer than ${timeoutMs} ms`;
      const error = new BatchingError('timeout', message);
      delivery.call(() => attempt.abort(error));
      this.failed(attempt, error, 'unconfirmed');
    });
  }

  /** Counts all but the items at `indexes` as processed, and leaves only those in the batch. */
  #narrow(attempt: Attempt<T>, indexes: Set<number>): void {
    const { batch, lane } = attempt;
    const accepted = batch.items.filter((_, index) => !indexes.has(index));
    if (!accepted.length) return;
    batch.items = batch.items.filter((_, index) => indexes.has(index));
    batch.sizes = batch.sizes?.filter((_, index) => indexes.has(index));
    const freedBytes = batch.heldBytes - (batch.sizes?.reduce((sum, size) => sum + size) ?? 0);
    batch.heldBytes -= freedBytes;
    attempt.acceptedItems += accepted.length;
    this.delivery.release(lane, freedBytes);
    this.delivery.account(accepted, freedBytes, 'processed');
  }

  #retryOrGiveUp(attempt: Attempt<T>, reason: FlushOutcome): void {
    const { delivery } = this;
    const { retry, whenFailed } = delivery.options;
    const { count, shouldRetry } = retry;
    const { cause, lane, number } = attempt;
    // The stream may close before `shouldRetry`, or because of it, and that settles the batch.
    const again = attempt.state === reason && number <= count && shouldRetry(cause);
    if (attempt.state !== reason) return;
    if (again) {
      attempt.timer = delivery.after(backoffMs(retry, number, cause), () => {
        (lane.retries ??= new Queue()).push(attempt);
        delivery.review(lane);
      });
      delivery.review(lane);
    } else {
      this.finish(attempt, reason, cause);
      if (whenFailed === 'error') delivery.abort(cause);
    }
  }

  /** Frees the attempt's slot if it has one, and stops its timer. */
  private halt(attempt: Attempt<T>, state: Attempt<T>['state']): void {
    if (attempt.state === 'running') {
      this.writes--;
      attempt.lane.writes--;
      // The write's teardown runs before the loop does, and what it pushes must wait its turn.
      this.delivery.stale = true;
    }
    attempt.state = state;
    attempt.timer?.unsubscribe();
  }

  private unlink(attempt: Attempt<T>): void {
    const { older, newer } = attempt;
    if (older !== undefined) older.newer = newer;
    if (newer !== undefined) newer.older = older;
    else this.newest = older;
    // A write that never settles keeps its attempt alive, which must not keep the others.
    attempt.older = attempt.newer = undefined;
  }
}
