import { BatchingError, RetryableError } from '../base/errors';
import { Queue } from '../base/Queue';
import type { FlushOutcome } from '../metrics/reports';
import { Attempt } from './Attempt';
import type { Delivery } from './Delivery';
import { Job } from './Job';
import type { Lane } from './Lane';
import { backoffMs } from './retry';

/** Sees batches through their attempts, within `concurrency`. */
export class Writer<T> {
  paused = false;
  #writes = 0;
  #jobs: Set<Job<T>> | undefined;

  constructor(private readonly delivery: Delivery<T>) {}

  get hasSlot(): boolean {
    return this.#writes < this.delivery.options.concurrency && !this.paused;
  }

  /** Starts the attempt whose turn it is; false if none can start. This runs user code. */
  startNext(): boolean {
    const { delivery } = this;
    const lane = delivery.lanes.turns.size && this.hasSlot ? delivery.lanes.nextTurn() : undefined;
    const job = lane && (lane.retries?.shift() ?? this.#newJob(lane));
    if (!job) return false;

    const { tally } = delivery.settings;
    if (job.batch.attempts++ && tally) tally.retried += job.batch.items.length;
    this.#writes++;
    lane.writes++;
    const attempt = (job.attempt = new Attempt(delivery, job));
    if (delivery.options.timeoutMs < Infinity) this.#limitTime(attempt);
    delivery.review(lane);
    attempt.run();
    return true;
  }

  succeeded(job: Job<T>): void {
    this.#halt(job);
    this.#finish(job, 'processed');
  }

  failed(job: Job<T>, error: unknown, reason: Job<T>['reason']): void {
    this.#halt(job);
    const indexes = error instanceof RetryableError ? error.indexes : undefined;
    const { length } = job.batch.items;
    const stray = indexes?.find((index) => index >= length);
    if (stray !== undefined) {
      const { name } = this.delivery.settings;
      const message = `${name}: RetryableError has index ${stray} for a write of ${length} items`;
      error = new RangeError(message, { cause: error });
    } else if (indexes?.length === 0) {
      return this.#finish(job, 'processed');
    } else if (indexes) {
      job = this.#narrow(job, new Set(indexes));
    }
    job.reason = reason;
    job.error = error;
    // Calls come before steps, so no write starts until this one's fate is known.
    this.delivery.call(() => this.#retryOrGiveUp(job));
  }

  /** Ends every job, as the stream closes. */
  abortAll(cause: unknown): void {
    const { delivery } = this;
    for (const job of this.#jobs ?? []) {
      const { attempt } = job;
      this.#halt(job);
      if (attempt) delivery.call(() => attempt.abort(cause));
      if (!attempt) this.#finish(job, job.reason, job.error);
      else if (attempt.hasEmitted && delivery.phase === 'unsubscribed')
        this.#finish(job, 'processed');
      else this.#finish(job, 'unconfirmed', cause);
    }
  }

  #newJob(lane: Lane<T>): Job<T> | undefined {
    const { scheduler, settings } = this.delivery;
    const batch = this.delivery.dequeue(lane);
    if (!batch) return undefined;
    if (settings.tally) batch.sentAt = scheduler.now();
    const job = new Job(lane, batch);
    (this.#jobs ??= new Set()).add(job);
    lane.jobs++;
    return job;
  }

  #limitTime(attempt: Attempt<T>): void {
    const { delivery } = this;
    const { timeoutMs } = delivery.options;
    attempt.job.timer = delivery.after(timeoutMs, () => {
      const message = `${delivery.settings.name}: a write took longer than ${timeoutMs} ms`;
      const error = new BatchingError('timeout', message);
      delivery.call(() => attempt.abort(error));
      this.failed(attempt.job, error, 'unconfirmed');
    });
  }

  /** Counts all but the items at `indexes` as processed, and returns the job for those. */
  #narrow(job: Job<T>, indexes: Set<number>): Job<T> {
    const { batch, lane } = job;
    if (indexes.size === batch.items.length) return job;
    const accepted = batch.items.filter((_, index) => !indexes.has(index));
    batch.items = batch.items.filter((_, index) => indexes.has(index));
    batch.sizes = batch.sizes?.filter((_, index) => indexes.has(index));
    const freedBytes = batch.heldBytes - (batch.sizes?.reduce((sum, size) => sum + size) ?? 0);
    batch.heldBytes -= freedBytes;
    batch.acceptedItems += accepted.length;
    this.delivery.release(lane, freedBytes);
    this.delivery.account(accepted, freedBytes, 'processed');

    const rest = new Job(lane, batch);
    this.#jobs?.add(rest).delete(job);
    return rest;
  }

  #retryOrGiveUp(job: Job<T>): void {
    const { delivery } = this;
    const { retry, whenFailed } = delivery.options;
    const { count, shouldRetry } = retry;
    const { batch, error, lane } = job;
    // If the stream closes, before `shouldRetry` or because of it, that ends the job.
    const again = !delivery.isClosed && batch.attempts <= count && shouldRetry(error);
    if (delivery.isClosed) return;
    if (again) {
      job.timer = delivery.after(backoffMs(retry, batch.attempts, error), () => {
        (lane.retries ??= new Queue()).push(job);
        delivery.review(lane);
      });
      delivery.review(lane);
    } else {
      this.#finish(job, job.reason, error);
      if (whenFailed === 'error') delivery.close({ error });
    }
  }

  /** Frees the job's slot if it has one, and stops its timer. */
  #halt(job: Job<T>): void {
    if (job.attempt) {
      this.#writes--;
      job.lane.writes--;
    }
    job.timer?.unsubscribe();
    job.attempt = job.timer = undefined;
  }

  #finish(job: Job<T>, outcome: FlushOutcome, error?: unknown): void {
    this.#jobs?.delete(job);
    job.lane.jobs--;
    this.delivery.finish(job.lane, job.batch, outcome, error);
  }
}
