import { defer, type Observable, type ObservableInput, type Unsubscribable } from 'rxjs';
import { resultsOf, type Failure } from '../base/Run';
import type { Watchdog } from '../core/Watchdog';

/** The outbox's loop. Every answer of a store and every timer comes through it, in order. */
export interface Loop {
  signal(task: () => void): void;
  after(delayMs: number, task: () => void): Unsubscribable;
  now(): number;
  readonly watchdog: Watchdog;
}

/**
 * Work with a store, written from top to bottom like an `async` function. It yields Observables
 * instead of awaiting promises, which would not resolve in virtual time.
 */
export type Job<R = void> = Generator<Observable<unknown>, R, unknown>;

/** Calls a store's method, and gives the last value of its answer. */
export function* ask<R>(call: () => ObservableInput<R>): Job<R | undefined> {
  return (yield defer(() => resultsOf(call(), 'Store'))) as R | undefined;
}

const FIRST_REST_MS = 100;
const MAX_REST_MS = 10_000;
/** So that a store which stays broken holds up a closing for 300 ms. */
const TRIES_WHEN_CLOSING = 3;

/** Runs jobs of one kind. After one has failed it rests, for longer each time. */
export class Worker {
  running = 0;
  /** Set from a job's failure until one succeeds. */
  failure: Failure | undefined;
  #failures = 0;
  #triesLeft = Infinity;
  #rest: Unsubscribable | undefined;

  /** `onError` returns false for an error that is no cause to rest. */
  constructor(
    private readonly loop: Loop,
    private readonly onError: (error: unknown) => boolean,
  ) {}

  /** Whether it may start another job beside those that run. */
  get isReady(): boolean {
    return !this.#rest && !this.hasGivenUp;
  }

  get isFree(): boolean {
    return this.running === 0 && this.isReady;
  }

  get hasGivenUp(): boolean {
    return this.#triesLeft <= 0;
  }

  start(job: Job): void {
    this.running++;
    this.#resume(job, () => job.next());
  }

  /** Ends a rest, and allows only so many more failures. */
  hurry(tries = TRIES_WHEN_CLOSING): void {
    this.#triesLeft = Math.min(this.#triesLeft, tries);
    this.#failures = 0;
    this.#endRest();
  }

  #resume(job: Job, proceed: () => IteratorResult<Observable<unknown>, void>): void {
    let next;
    try {
      next = proceed();
    } catch (error) {
      return this.#onFailed(error);
    }
    if (next.done) {
      this.running--;
      this.#failures = 0;
      this.failure = undefined;
      return;
    }
    const { loop } = this;
    const watch = loop.watchdog.watch('a call of its store');
    const resume = (withAnswer: typeof proceed) =>
      loop.signal(() => {
        loop.watchdog.unwatch(watch);
        this.#resume(job, withAnswer);
      });
    let last: unknown;
    next.value.subscribe({
      next: (value) => (last = value),
      complete: () => resume(() => job.next(last)),
      error: (error: unknown) => resume(() => job.throw(error)),
    });
  }

  #onFailed(error: unknown): void {
    this.running--;
    if (!this.onError(error)) return;
    this.failure = { error };
    if (this.#rest || --this.#triesLeft <= 0) return;
    const restMs = Math.min(MAX_REST_MS, FIRST_REST_MS * 2 ** this.#failures++);
    this.#rest = this.loop.after(restMs, () => this.#endRest());
  }

  #endRest(): void {
    this.#rest?.unsubscribe();
    this.#rest = undefined;
  }
}
