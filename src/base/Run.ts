import {
  catchError,
  defaultIfEmpty,
  EMPTY,
  filter,
  forkJoin,
  from,
  isObservable,
  mergeAll,
  mergeMap,
  Observable,
  of,
  Subscription,
  takeWhile,
  type ObservableInput,
  type ObservedValueOf,
  type Observer,
  type TeardownLogic,
} from 'rxjs';
import { describe, hasMethod, isThenable } from './options';
import { warnOfTeardown } from './quote';

type Work = PromiseLike<unknown> | Observable<unknown>;

/**
 * What takes the place of a value once it has been run: the values of a promise or an Observable,
 * and in an array the last value of each.
 */
export type Finished<V> = 0 extends 1 & V
  ? V
  : V extends Observable<infer Inner> | PromiseLike<infer Inner>
    ? Finished<Inner>
    : V extends readonly unknown[]
      ? [Extract<V[number], Work>] extends [never]
        ? V
        : { [At in keyof V]: Member<V[At]> }
      : V;

/** An Observable may complete with no value. */
type Member<V> =
  V extends Observable<unknown> ? Finished<V> | undefined : V extends Work ? Finished<V> : V;

/** What is emitted for a write that returns `O`. */
export type ResultOf<O> = O extends readonly (infer V)[]
  ? Finished<Member<V>>
  : Finished<ObservedValueOf<O>>;

/** Boxed, because `undefined` can be thrown too. */
export interface Failure {
  readonly error: unknown;
}

export interface RunListener {
  /** `isLast` is true of a promise's value: the work is over, and `onEnd` follows. */
  onValue?(value: unknown, isLast: boolean): void;
  onEnd(failure: Failure | undefined): void;
}

/**
 * Runs what a user's function gave to its end. A value that is itself unfinished work is run too,
 * and its values take its place. The first error counts, once all the rest has settled.
 *
 * RxJS hands an observer that is also a Subscription to the source as it is, so a plain value
 * passes no wrapper.
 */
export class Run extends Subscription implements Observer<unknown> {
  private isResultDone = false;
  /** How many of the result's values are being run. */
  private nested = 0;
  private failure: Failure | undefined = undefined;

  constructor(
    private readonly name: string,
    /** Unset at the end, so that work which goes on is not heard, and keeps nothing alive. */
    private listener: RunListener | undefined,
  ) {
    super();
  }

  start(result: unknown): void {
    if (isThenable(result) && !isObservable(result)) {
      result.then(this.resolve.bind(this), this.error.bind(this));
    } else if (this.listener) {
      this.toObservable(result).subscribe(this);
    }
  }

  /** The listener hears no more. */
  stop(): void {
    this.listener = undefined;
  }

  /** Unsubscribes from work whose outcome stands, whatever its teardown throws. */
  tearDown(): void {
    try {
      this.unsubscribe();
    } catch (error) {
      warnOfTeardown(this.name, 'write', error);
    }
  }

  next(value: unknown): void {
    if (this.isResultDone) return;
    if (isPlain(value)) this.listener?.onValue?.(value, false);
    else if (this.listener) this.runNested(value);
    // Synchronous work would never give whoever stopped it the chance to unsubscribe.
    if (!this.listener) this.tearDown();
  }

  error(error: unknown): void {
    if (!this.isResultDone) this.failure ??= { error };
    this.complete();
  }

  complete(): void {
    this.isResultDone = true;
    this.endIfDone();
  }

  /** Synchronous work is over by the time it gives its teardown, which then runs here. */
  override add(teardown: TeardownLogic): void {
    try {
      super.add(teardown);
    } catch (error) {
      warnOfTeardown(this.name, 'write', error);
    }
  }

  private resolve(value: unknown): void {
    if (isPlain(value)) this.listener?.onValue?.(value, true);
    else this.next(value);
    this.complete();
  }

  private endIfDone(): void {
    if (!this.isResultDone || this.nested) return;
    const { listener } = this;
    this.stop();
    if (listener) listener.onEnd(this.failure);
    else this.tearDown();
  }

  private toObservable(result: unknown): Observable<unknown> {
    if (Array.isArray(result) && result.some(isWork)) {
      return (this.finish(result) as Observable<unknown[]>).pipe(mergeAll());
    }
    try {
      return from(result as ObservableInput<unknown>);
    } catch {
      throw new TypeError(
        `${this.name}: the write's result must be an Observable, a Promise or an iterable; got ${describe(result)}`,
      );
    }
  }

  private runNested(value: unknown): void {
    this.nested++;
    const complete = () => {
      this.nested--;
      this.endIfDone();
    };
    const handOn = (finished: unknown) => {
      this.listener?.onValue?.(finished, false);
      return this.listener !== undefined;
    };
    this.add(this.finish(value).pipe(takeWhile(handOn)).subscribe({ complete }));
  }

  /** The values that take the place of `value`. It never errors, but notes the failure. */
  private finish(value: unknown): Observable<unknown> {
    if (isWork(value)) {
      return from(isObservable(value) ? value : Promise.resolve(value)).pipe(
        catchError((error: unknown) => this.note(error)),
        mergeMap((inner) => this.finish(inner)),
      );
    }
    if (isRefusal(value)) {
      const { status } = value;
      const message = `${this.name}: got a Response with HTTP status ${status}; use httpWrite`;
      return this.note(Object.assign(new Error(message), { status }));
    }
    if (isPlain(value)) return of(value);
    const members = Array.from(value as unknown[], (member) =>
      isDone(member) ? of(member) : this.finish(member).pipe(defaultIfEmpty(undefined)),
    );
    return forkJoin(members).pipe(filter(() => !this.failure));
  }

  private note(error: unknown): Observable<never> {
    this.failure ??= { error };
    return EMPTY;
  }
}

/** What to run for a function that may give a plain value, as a write may not. */
export const asResult = (value: unknown): unknown => (value instanceof Promise ? value : [value]);

/** The values of what a user's function gave, by the rules of {@link Run}. */
export function resultsOf(result: unknown, name = 'rxjs-batching'): Observable<unknown> {
  return new Observable((subscriber) => {
    const run = new Run(name, {
      onValue: (value) => subscriber.next(value),
      onEnd: (failure) => (failure ? subscriber.error(failure.error) : subscriber.complete()),
    });
    subscriber.add(run);
    run.start(result);
  });
}

const isWork = (value: unknown): value is Work => isThenable(value) || isObservable(value);

/** A `Response` of any `fetch` that is not `ok`. */
const isRefusal = (value: unknown): value is Response =>
  (value as Response | null | undefined)?.ok === false && hasMethod(value, 'arrayBuffer');

const isDone = (value: unknown): boolean =>
  Object(value) !== value || !(isWork(value) || isRefusal(value));

/** Whether a value is a result as it stands. */
export const isPlain = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(isDone) : isDone(value);
