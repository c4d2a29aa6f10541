import { Subscription, type Unsubscribable } from 'rxjs';
import { BatchingError } from '../base/errors';
import type { Listed } from '../base/List';
import { refusal } from '../base/options';
import { Queue } from '../base/Queue';
import { Run, type Failure, type RunListener } from '../base/Run';
import type { Batch } from '../batching/Batch';
import { PROCESSED, type Leaving, type Settlement } from '../core/Ack';
import type { Drain } from '../core/Drain';
import type { Watch, Watchdog } from '../core/Watchdog';
import type { FlushOutcome } from '../metrics/reports';
import { afterBackoff, NO_RETRIES, stallIn, type Backoff } from './backoff';
import { BatchId, Context, type ContextOwner } from './Context';
import type { Link } from './Link';
import type { SenderSettings } from './settings';
import type { SpentErrors } from './spentErrors';
import {
  afterSplit,
  unrejected,
  verdict,
  type Evidence,
  type Sequel,
  type Verdict,
  type WriteFailure,
} from './verdict';

/** What a request needs of the subscription that it works for. */
export interface RequestHost<T> extends Drain<T, SenderSettings<T>> {
  readonly watchdog: Watchdog;
  readonly spentErrors: SpentErrors;
  readonly later: Link | undefined;
  /** How many items splitting has rejected since one was accepted. */
  rejectedInARow: number;
  warn(what: string, error: unknown): void;
  /** Passes on what a write gave. This runs user code. */
  emit(value: unknown, isFirst: boolean): void;
  /** Some of its items have settled. */
  onSettled(request: Request<T>, leaving: Leaving<T>, settlement: Settlement): void;
  /** Its attempt is over, so its slot is free. */
  onWriteEnded(request: Request<T>, failure: WriteFailure | undefined): void;
  onBackoff(request: Request<T>, backoff: Backoff): void;
  /** It is ready for another attempt: after a back-off, or at the next half of a split. */
  onReady(request: Request<T>): void;
  /** It has no items left. */
  onDone(request: Request<T>): void;
}

/** One call of the write. */
interface Attempt {
  readonly run: Run;
  readonly context: Context;
  /** When it began, as `SpentErrors` counts. */
  readonly moment: number;
  rejections: Map<number, unknown> | undefined;
  timeLimits: Subscription | undefined;
  watch: Watch | undefined;
}

/** What must wait for a request's turn. It is told if the stream has closed before that came. */
type Outcome = (lost?: WriteFailure) => void;

/** One batch through its attempts, and through those of its halves if it is split. */
export class Request<T> implements RunListener, ContextOwner, Listed<Request<T>> {
  previous: Request<T> | undefined = undefined;
  next: Request<T> | undefined = undefined;
  /** The items that have not settled. */
  batch: Batch<T>;
  private attempts = 0;
  private id = new BatchId();
  private history = NO_RETRIES;
  /** The batch as it was first handed on, for the metrics. */
  private sent: { count: number; bytes: number; sentAt: number } | undefined = undefined;
  /** Set while it is being written. */
  private attempt: Attempt | undefined = undefined;
  /** The last value of that attempt. */
  private response: Settlement['response'] = undefined;
  private isEmitting = false;
  /** Set from a failed attempt until the next, or until the batch settles. */
  private failure: WriteFailure | undefined = undefined;
  private wait: { backoff: Backoff; since: number; timer: Unsubscribable } | undefined = undefined;
  /** The halves that are still to be written, the next one last, with the failure that made each. */
  private halves: [Batch<T>, WriteFailure][] | undefined = undefined;
  /** Set while results must wait for those of an earlier request. */
  private outcomes: Queue<Outcome> | undefined;

  constructor(
    private readonly host: RequestHost<T>,
    readonly key: unknown,
    batch: Batch<T>,
    mustWaitItsTurn: boolean,
  ) {
    this.batch = batch;
    this.outcomes = mustWaitItsTurn ? new Queue() : undefined;
  }

  get isWriting(): boolean {
    return this.attempt !== undefined;
  }

  /** Whether its results wait for those of an earlier request. */
  get isEarly(): boolean {
    return this.outcomes !== undefined;
  }

  /** Begins an attempt, whose write the caller then runs. */
  begin(): void {
    const { host, batch } = this;
    const { name, tally, timeoutMs } = host.settings;
    if (this.attempts > 0) tally?.retry(batch.count);
    else this.sent = tally && { count: batch.count, bytes: batch.bytes, sentAt: host.now() };
    this.failure = undefined;
    this.response = undefined;
    this.attempt = {
      run: new Run(name, this),
      context: new Context(++this.attempts, this.id, this),
      moment: host.spentErrors.moment,
      rejections: undefined,
      timeLimits: undefined,
      watch: undefined,
    };
    if (timeoutMs !== undefined && timeoutMs < Infinity) this.timeOutAfter(timeoutMs);
  }

  /** This runs user code. */
  write(): void {
    const { settings, watchdog } = this.host;
    const attempt = this.attempt as Attempt;
    try {
      attempt.run.start(settings.write(this.batch.items, attempt.context));
    } catch (error) {
      attempt.run.error(error);
    }
    if (this.attempt && settings.timeoutMs === undefined) attempt.watch = watchdog.watch('a write');
  }

  /** Ends its back-off now. */
  wake(): void {
    if (this.wait) this.endBackoff(this.host.now() - this.wait.since);
  }

  /** The requests before it have given all their results. */
  takeTurn(lost?: WriteFailure): void {
    const { outcomes } = this;
    this.outcomes = undefined;
    while (outcomes?.size) outcomes.shift()?.(lost);
  }

  /** Settles its batch, and turns to the next half if it has one, as the stream closes with `error`. */
  abort(error: unknown): void {
    const { attempt, host } = this;
    const failure: WriteFailure = { outcome: 'unconfirmed', error, isFatal: true };
    // A subscriber that leaves on a value, as `firstValueFrom` does, cuts off the completion behind it.
    const hasSucceeded = this.isEmitting && host.lifetime.closed;
    if (!attempt) return this.settle({ ...(this.failure as WriteFailure), isFatal: true });
    this.stopWrite(failure);
    const unstored = unrejected(this.batch.count, attempt.rejections);
    if (this.sortOut({ stored: [], unstored }, attempt))
      this.settle(hasSucceeded ? PROCESSED : failure);
  }

  reject(index: number, error: unknown): void {
    const { count } = this.batch;
    if (!Number.isInteger(index) || index < 0 || index >= count) {
      const accepts = `an integer from 0 to ${count - 1}`;
      throw refusal(this.host.settings.name, 'the index given to reject', accepts, index);
    }
    const rejections = ((this.attempt as Attempt).rejections ??= new Map());
    if (!rejections.has(index)) rejections.set(index, error);
  }

  limitTime(ms: number): Unsubscribable {
    return this.host.settings.timeoutMs === undefined ? this.timeOutAfter(ms) : Subscription.EMPTY;
  }

  /** A promise is over before its value is emitted, so a subscriber that then leaves aborts nothing. */
  onValue(value: unknown, isLast: boolean): void {
    const { host } = this;
    const isFirst = this.response === undefined;
    this.response = { value };
    const emit = () => {
      this.isEmitting = true;
      host.emit(value, isFirst);
      this.isEmitting = false;
    };
    // A linked stage must have all of one result before the next begins, and before any is done.
    if (!isLast && !host.settings.ordered && !host.later) return host.inContext(emit);
    if (this.outcomes) this.outcomes.push((lost) => lost ?? host.call(emit));
    else host.call(emit);
    if (!isLast) host.drain();
  }

  onEnd(failure: Failure | undefined): void {
    const writeFailure = failure && ({ outcome: 'failed', error: failure.error } as const);
    const attempt = this.endWrite(writeFailure);
    if (failure || attempt.rejections) this.judge(attempt, writeFailure);
    else this.settle({ outcome: 'processed', response: this.response });
    attempt.run.tearDown();
    this.host.drain();
  }

  /**
   * A timer that fires very late shows that the process was blocked or frozen, and the answer may
   * be waiting right behind it. So the write gets its time once more.
   */
  private timeOutAfter(ms: number): Unsubscribable {
    const { host } = this;
    const since = host.now();
    const limit = new Subscription();
    const timeOut = () => {
      const message = `${host.settings.name}: a write took longer than ${ms} ms`;
      const failure = {
        outcome: 'unconfirmed',
        error: new BatchingError('timeout', message),
      } as const;
      this.judge(this.stopWrite(failure), failure);
    };
    const onTimer = () =>
      host.now() - since > 1.5 * ms ? limit.add(host.after(ms, timeOut)) : timeOut();
    limit.add(host.after(ms, onTimer));
    ((this.attempt as Attempt).timeLimits ??= new Subscription()).add(limit);
    return limit;
  }

  /** Ends the attempt, and has the loop stop its write. */
  private stopWrite(failure: WriteFailure): Attempt {
    const { host } = this;
    const { run, context } = this.attempt as Attempt;
    run.stop();
    host.call(() => {
      context.abort(failure.error);
      // A teardown that throws ends an operator's stream, but nothing that a write does ends a queue.
      if (host.settings.hasCallers) run.tearDown();
      else run.unsubscribe();
    });
    return this.endWrite(failure);
  }

  private endWrite(failure: WriteFailure | undefined): Attempt {
    const attempt = this.attempt as Attempt;
    this.attempt = undefined;
    attempt.context.end();
    attempt.timeLimits?.unsubscribe();
    this.host.watchdog.unwatch(attempt.watch);
    this.host.onWriteEnded(this, failure);
    return attempt;
  }

  private judge(attempt: Attempt, failure: WriteFailure | undefined): void {
    const { host } = this;
    this.history = host.spentErrors.withInner(this.history, failure?.error, attempt.moment);
    const evidence: Evidence = {
      name: host.settings.name,
      policy: host.settings.retry,
      history: this.history,
      itemCount: this.batch.count,
      rejections: attempt.rejections,
      failure,
      isAnothers: host.spentErrors.isAnothers(failure?.error),
      rejectedInARow: host.rejectedInARow,
      random: Math.random(),
    };
    const { sequel, ...items } = verdict(evidence);
    if (!this.sortOut(items, attempt) || !sequel) return;
    if (sequel.step === 'split' || sequel.step === 'reject') return this.follow(sequel);
    this.failure = sequel.failure;
    // Calls come before steps, so no write starts until this one's fate is known.
    host.call(() => this.consult(sequel, evidence));
  }

  /** Gives the user's functions their word. The stream may close before them, or because of them. */
  private consult(sequel: Sequel, evidence: Evidence): void {
    const { host } = this;
    const { shouldSplit, shouldRetry } = host.settings.retry;
    const { failure } = sequel;
    const isUnsettled = () => this.failure === failure;
    if (isUnsettled() && shouldSplit?.(failure.error)) {
      sequel = afterSplit({ ...evidence, rejectedInARow: host.rejectedInARow });
    } else if (isUnsettled() && sequel.step === 'retry' && !shouldRetry(failure.error)) {
      sequel = { step: 'fail', failure };
    }
    if (isUnsettled()) this.follow(sequel);
  }

  private follow(sequel: Sequel): void {
    const { failure } = sequel;
    if (sequel.step === 'retry') this.backOff(sequel.backoff, failure.error);
    else if (sequel.step === 'split') this.split(failure);
    else if (sequel.step === 'reject') this.settle({ ...failure, rejected: 'isolated' });
    else this.fail(failure);
  }

  /** Settles the rejected and the stored items. Returns whether the batch has any left. */
  private sortOut({ stored, unstored }: Verdict, { rejections }: Attempt): boolean {
    const { batch, response } = this;
    const settleAt = (indexes: readonly number[], settlement: Settlement) => {
      const { items, heldBytes, acks } = batch.pick(indexes);
      this.settleItems({ items, heldBytes, acks, indexes }, settlement);
    };
    for (const [index, error] of rejections ?? []) {
      settleAt([index], { outcome: 'failed', error, rejected: 'named' });
    }
    if (stored.length > 0) settleAt(stored, { outcome: 'processed', response });
    if (unstored.length === 0) {
      this.finish(stored.length > 0 ? 'processed' : 'failed');
    } else if (unstored.length < batch.count) {
      this.batch = batch.pick(unstored);
      this.id = new BatchId();
    }
    return unstored.length > 0;
  }

  private split(failure: WriteFailure): void {
    const { batch, sent } = this;
    const indexes = [...batch.items.keys()];
    const middle = Math.ceil(batch.count / 2);
    for (const half of [indexes.slice(middle), indexes.slice(0, middle)]) {
      if (half.length > 0) (this.halves ??= []).push([batch.pick(half), failure]);
    }
    // The halves are reported as batches of their own, so this report is for the other items.
    if (sent) sent.count -= batch.count;
    this.finish('processed');
  }

  private fail(failure: WriteFailure): void {
    const { host } = this;
    const isFatal = host.settings.whenFailed === 'error';
    // A queue hands the error to its callers, one of which may be an outer write.
    if (isFatal || host.settings.hasCallers) host.spentErrors.add(failure.error, this.history);
    this.settle({ ...failure, isFatal });
    if (isFatal) host.abort(failure.error);
  }

  private backOff(backoff: Backoff, error: unknown): void {
    const { host } = this;
    const { onRetry } = host.settings.retry;
    const { count, bytes } = this.batch;
    const { delayMs } = backoff;
    const timer = host.after(delayMs, () => this.endBackoff());
    this.wait = { backoff, timer, since: backoff.isThrottled ? host.now() : 0 };
    host.onBackoff(this, backoff);
    const stall = stallIn(backoff);
    if (stall) host.warn(`a batch of ${count} items (${bytes} bytes) ${stall}`, error);
    onRetry?.({ error, attempt: this.attempts, delayMs, itemCount: count });
  }

  private endBackoff(wokenAfterMs?: number): void {
    const { backoff, timer } = this.wait as NonNullable<typeof this.wait>;
    timer.unsubscribe();
    this.wait = undefined;
    this.history = afterBackoff(backoff, wokenAfterMs);
    this.host.settings.tally?.load.addThrottled(
      this.history.throttledMs - backoff.before.throttledMs,
    );
    this.host.onReady(this);
  }

  private settle(settlement: Settlement): void {
    this.failure = undefined;
    this.wait?.timer.unsubscribe();
    this.wait = undefined;
    this.settleItems(this.batch, settlement);
    this.finish(settlement.outcome);
  }

  /** Items are not done until their results have been emitted. */
  private settleItems(leaving: Leaving<T>, settlement: Settlement): void {
    const { host, outcomes } = this;
    const isProcessed = settlement.outcome === 'processed';
    if (isProcessed) host.rejectedInARow = 0;
    else if (settlement.rejected === 'isolated') host.rejectedInARow++;
    if (!outcomes || !isProcessed) host.onSettled(this, leaving, settlement);
    else outcomes.push((lost) => host.onSettled(this, leaving, lost ?? settlement));
  }

  /** Goes on to the next half, which is a batch of its own, or is done. */
  private finish(outcome: FlushOutcome): void {
    const { host } = this;
    if (host.settings.tally) this.report(outcome);
    const half = this.halves?.pop();
    if (!half) {
      if (this.outcomes) this.outcomes.push(() => host.onDone(this));
      else host.onDone(this);
      return;
    }
    [this.batch, this.failure] = half;
    this.attempts = 0;
    this.id = new BatchId();
    this.history = NO_RETRIES;
    this.sent = undefined;
    host.onReady(this);
  }

  private report(outcome: FlushOutcome): void {
    const { tally, scheduler } = this.host.settings;
    const { count, bytes, trigger, openedAt } = this.batch;
    const flushed = { count, bytes, trigger, openedAt, attempts: this.attempts, ...this.sent };
    if (flushed.count > 0) tally?.reportFlush(flushed, outcome, scheduler);
  }
}
