import { BatchingError, RetryableError } from '../base/errors';
import { Queue } from '../base/Queue';
import type { Failure } from '../base/Run';
import type { LimiterUser, Load } from '../delivery/Limiter';
import type { Permit, ReceiverSignal } from './Policy';
import type { Turns } from './Turns';

/** The permit of a write that has ended, and what its limiters are to hear when it is given back. */
interface Report {
  readonly request: object;
  readonly permit: Permit;
  signal: ReceiverSignal;
}

/** The permits that a subscription has from its limiters. */
export class Permits implements LimiterUser {
  readonly #running = new Map<Load, Permit>();
  readonly #ended = new Queue<Report>();
  /** Those of them whose error says nothing yet, by request. */
  readonly #unjudged = new Map<object, Report>();

  constructor(
    private readonly turns: Turns,
    private readonly maxHoldMs: number,
  ) {}

  get limit(): number {
    return this.turns.limit;
  }

  acquire(batch: Load): boolean {
    const permit = this.turns.ask(batch.count, batch.bytes);
    if (permit !== undefined) this.#running.set(batch, permit);
    return permit !== undefined;
  }

  onWriteEnded(request: { batch: Load }, failure: Failure | undefined, isCutOff: boolean): void {
    const { batch } = request;
    const signal = isCutOff ? 'none' : signalOf(failure, batch.count);
    const report = { request, permit: this.#running.get(batch) as Permit, signal };
    this.#running.delete(batch);
    this.#ended.push(report);
    if (signal === 'none') this.#unjudged.set(request, report);
    if (signal !== 'throttled') return;
    // Now, since the callbacks that this failure leads to may have other users write.
    const { afterMs = 0 } = failure?.error as RetryableError;
    this.turns.hold(Math.min(afterMs, this.maxHoldMs));
  }

  /** An error of any class counts as the receiver's failure once `shouldRetry` has accepted it. */
  onBackoff(request: object): void {
    const report = this.#unjudged.get(request);
    if (report) report.signal = 'failed';
  }

  release(): boolean {
    const report = this.#ended.shift();
    if (report === undefined) return false;
    if (this.#unjudged.size > 0) this.#unjudged.delete(report.request);
    report.permit.end(report.signal);
    return true;
  }

  passOn(): boolean {
    return this.turns.passOn();
  }

  endBackOff(): void {
    this.turns.endBackOff();
  }
}

function signalOf(failure: Failure | undefined, itemCount: number): ReceiverSignal {
  if (!failure) return 'succeeded';
  const { error } = failure;
  if (error instanceof BatchingError && error.code === 'timeout') return 'timedOut';
  if (!(error instanceof RetryableError) || error.split) return 'none';
  if (error.throttled) return 'throttled';
  // A receiver that stored part of the batch is up, and took its time over it.
  return error.indexes && new Set(error.indexes).size < itemCount ? 'succeeded' : 'failed';
}
