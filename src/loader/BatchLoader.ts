import {
  asyncScheduler,
  Observable,
  type ObservableInput,
  type SchedulerLike,
  type Subscriber,
} from 'rxjs';
import { captureContext, type AsyncContext } from '../base/asyncContext';
import { BatchingError } from '../base/errors';
import {
  aFunction,
  aLimitFrom,
  aScheduler,
  check,
  checkOptions,
  isNumber,
  MAX_DELAY_MS,
  type Uninferred,
} from '../base/options';
import { Run, type Failure, type Finished } from '../base/Run';
import { reportUnhandled } from '../base/unhandled';

/** What `loadMany` is told about its request. */
export interface LoadContext {
  /** Aborted when the request's last caller leaves. */
  readonly signal: AbortSignal;
}

/** How a {@link BatchLoader} gathers ids, and answers each. */
export interface BatchLoaderOptions<Id, Response, Result> {
  /**
   * Picks one call's result out of the last value of `loadMany`. `index` is the id's place in the
   * array that `loadMany` was given.
   */
  readonly resultOf: (response: Response, id: Id, index: number) => Result;
  /** The most ids in one request. Default: 100. */
  readonly maxItems?: number | undefined;
  /** How long the first unsent id waits for others. Default: 0, the rest of its turn. */
  readonly maxAgeMs?: number | undefined;
  /** Ids with the same value are asked for once. Default: the id itself, as a `Map` compares it. */
  readonly collapseBy?: ((id: Id) => unknown) | undefined;
  /** Default: `asyncScheduler`, and in Node `setImmediate` for an age of 0. */
  readonly scheduler?: SchedulerLike | undefined;
}

/** One subscription to `load`. The first for an id also stands for those that join it. */
interface Call<Id, Result> {
  readonly id: Id;
  readonly subscriber: Subscriber<Result>;
  readonly context: AsyncContext;
  joined: Call<Id, Result>[] | undefined;
  /** How many of these calls have neither left nor been answered. */
  waiting: number;
  /** Tells the request that has the id, if one does, that nobody waits for it any more. */
  leave: (() => void) | undefined;
}

const NAME = 'BatchLoader';

/**
 * Gathers lookups into requests, with each id once, and answers every call by itself. It is for
 * reads: it has no cache, retry, order or limit on requests at once, so `loadMany` may call `load`.
 *
 * ```text
 * load       -(aba)--c--------     a request takes 6
 * requests   -x------y--------     x = [a, b]  y = [c]
 * answers    -------(aab)--c--
 * ```
 *
 * @example
 * ```ts
 * import type { Observable } from 'rxjs';
 * import { BatchLoader } from 'rxjs-batching';
 *
 * type User = { id: string; name: string };
 * declare function fetchUsers(ids: string[]): Observable<User[]>;
 *
 * const users = new BatchLoader(fetchUsers, {
 *   resultOf: (found, id) => found.find((user) => user.id === id),
 * });
 * users.load('7').subscribe((user) => console.log(user?.name));
 * ```
 *
 * @typeParam Id What is asked for.
 * @typeParam Response What `loadMany` gives.
 * @typeParam Result What a caller gets.
 */
export class BatchLoader<Id, Response, Result> {
  readonly #loadMany: (ids: Id[], context: LoadContext) => unknown;
  readonly #options: BatchLoaderOptions<Id, Finished<Response>, Result>;
  readonly #context = captureContext();
  #unsent = new Map<unknown, Call<Id, Result>>();
  #cancelTimer: (() => void) | undefined;

  /** @param loadMany Makes one request. Its result is read as a write's is. */
  constructor(
    loadMany: (ids: Id[], context: LoadContext) => ObservableInput<Response>,
    options: BatchLoaderOptions<Uninferred<Id>, Finished<Uninferred<Response>>, Result>,
  ) {
    check(NAME, 'loadMany', loadMany, aFunction);
    this.#loadMany = loadMany;
    this.#options = checkOptions(NAME, options, {
      resultOf: aFunction,
      maxItems: aLimitFrom(1),
      // Nothing but its age sends a request.
      maxAgeMs: {
        accepts: '0 to 2147483647 ms',
        test: (ms) => isNumber(ms) && ms >= 0 && ms <= MAX_DELAY_MS,
      },
      collapseBy: aFunction,
      scheduler: aScheduler,
    });
    check(NAME, 'resultOf', this.#options.resultOf, aFunction);
  }

  /**
   * Asks for the id for each subscription, and not without one. It emits the result and completes,
   * or errors with what `loadMany`, `resultOf` or `collapseBy` failed with. If `loadMany` gave no
   * value, the result is `undefined`.
   *
   * An id leaves an unsent request with its last caller, and a running request is aborted when its
   * last caller leaves.
   */
  load(id: Id): Observable<Result> {
    return new Observable((subscriber) => {
      const { collapseBy } = this.#options;
      const key = collapseBy ? collapseBy(id) : id;
      const unsent = this.#unsent;
      const context = captureContext();
      const call = { id, subscriber, context, joined: undefined, waiting: 0, leave: undefined };
      const first: Call<Id, Result> = unsent.get(key) ?? call;
      if (first.waiting++) (first.joined ??= []).push(call);
      else if (unsent.set(key, call).size === 1) this.#startTimer();
      return () => {
        if (--first.waiting) return;
        if (first.leave) return first.leave();
        unsent.delete(key);
        if (!this.#unsent.size) this.#cancelTimer?.();
      };
    });
  }

  #startTimer(): void {
    const { maxAgeMs, scheduler } = this.#options;
    const send = () => this.#context.runInAsyncScope(this.#sendAll, this);
    // Node's shortest timer takes as long as thousands of calls.
    if (!maxAgeMs && !scheduler && typeof setImmediate === 'function') {
      const immediate = setImmediate(send);
      this.#cancelTimer = () => clearImmediate(immediate);
    } else {
      const timer = (scheduler ?? asyncScheduler).schedule(send, maxAgeMs);
      this.#cancelTimer = () => timer.unsubscribe();
    }
  }

  /** A request runs user code, in which callers of the later ones may leave, and new ones come. */
  #sendAll(): void {
    const { maxItems = 100 } = this.#options;
    const due = this.#unsent;
    this.#unsent = new Map();
    const calls: Call<Id, Result>[] = [];
    for (const call of due.values()) {
      if (calls.push(call) === maxItems) this.#request(calls.splice(0));
    }
    if (calls.length) this.#request(calls);
  }

  #request(calls: Call<Id, Result>[]): void {
    const { resultOf, scheduler = asyncScheduler } = this.#options;
    const controller = new AbortController();
    let response: [Finished<Response>] | undefined;
    /** How many of the ids have a caller. Once the request is over it is 0 or less. */
    let wanted = calls.length;

    const onEnd = (failure: Failure | undefined) => {
      wanted = 0;
      run.tearDown();
      const answer = ({ id, subscriber }: Call<Id, Result>, index: number) => {
        try {
          if (failure) throw failure.error;
          subscriber.next((response && resultOf(response[0], id, index)) as Result);
        } catch (error) {
          subscriber.error(error);
        }
        subscriber.complete();
      };
      const visit = (call: Call<Id, Result>, index: number) => {
        try {
          if (!call.subscriber.closed) call.context.runInAsyncScope(answer, null, call, index);
        } catch (error) {
          // A caller's teardown runs as it is answered, and must not keep the others from theirs.
          reportUnhandled(error);
        }
        call.joined?.forEach((other) => visit(other, index));
      };
      calls.forEach(visit);
    };
    const abort = (error?: unknown) => {
      run.stop();
      onEnd({ error });
      controller.abort(error);
    };
    const leave = () => --wanted || this.#context.runInAsyncScope(abort);
    const run = new Run(NAME, { onValue: (value) => (response = [value as never]), onEnd });
    const limitTime = (ms: number) =>
      scheduler.schedule(abort, ms, new BatchingError('timeout', `${NAME}: no answer in ${ms} ms`));
    const ids = calls.map((call) => {
      call.leave = leave;
      return call.id;
    });
    try {
      // The controller serves as the context, since it makes its costly signal only when asked.
      run.start(this.#loadMany(ids, Object.assign(controller, { limitTime })));
    } catch (error) {
      run.error(error);
    }
  }
}
