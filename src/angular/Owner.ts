import {
  assertInInjectionContext,
  computed,
  DestroyRef,
  effect,
  inject,
  InjectionToken,
  Injector,
  NgZone,
  PendingTasks,
  PLATFORM_ID,
  signal,
  untracked,
  type Signal,
} from '@angular/core';
import {
  asyncScheduler,
  noop,
  type Observable,
  type SchedulerLike,
  type Subscriber,
  type TeardownLogic,
} from 'rxjs';
import { Awaitable } from '../base/Awaitable';
import { anObject, aScheduler, check } from '../base/options';
import { scheduleOutside } from '../browser/outsideZone';

/**
 * The root injector. It is marked as destroyed before any of its services and components is.
 * Angular 19 has that mark too, though not in its types.
 */
const APPLICATION = /* @__PURE__ */ new InjectionToken('rxjs-batching', {
  providedIn: 'root',
  factory: () => inject(Injector) as Injector & { readonly destroyed: boolean },
});

/** The component or service that a loader or a queue belongs to, and the way in and out of its zone. */
export class Owner {
  readonly isOnServer: boolean;
  private readonly application;
  private readonly destroyRef;
  private readonly injector;
  private readonly zone;

  /** @param caller The function that needs an injection context. */
  constructor(
    private readonly name: string,
    caller: (...args: never[]) => unknown,
  ) {
    assertInInjectionContext(caller);
    this.isOnServer = inject<unknown>(PLATFORM_ID) === 'server';
    this.application = inject(APPLICATION);
    this.destroyRef = inject(DestroyRef);
    this.injector = inject(Injector);
    this.zone = inject(NgZone);
  }

  get hasApplicationEnded(): boolean {
    return this.application.destroyed;
  }

  onDestroy(close: () => unknown): void {
    this.destroyRef.onDestroy(() => this.outside(close));
  }

  /** Runs `task` as an effect of `source` would: soon, and after each change, while the owner lives. */
  onChange(source: Signal<unknown>, task: () => unknown): void {
    let isAlive = true;
    this.destroyRef.onDestroy(() => (isAlive = false));
    const run = () => {
      source();
      this.outside(task);
    };
    // Not yet: an effect needs the application's ErrorHandler, which may be what is being made.
    void Promise.resolve().then(
      () => isAlive && !this.hasApplicationEnded && effect(run, { injector: this.injector }),
    );
  }

  /** Runs `task` outside the zone, and outside any effect or template that made the call. */
  outside<Result>(task: () => Result): Result {
    return this.zone.runOutsideAngular(() => untracked(task));
  }

  /** A copy of the user's options, with timers that run outside the zone. */
  options<Options extends { readonly scheduler?: SchedulerLike | undefined }>(
    given: Options,
  ): Options {
    check(this.name, 'options', given, anObject);
    const { scheduler = asyncScheduler } = given;
    check(this.name, 'scheduler', scheduler, aScheduler);
    return overridden(given, { scheduler: scheduleOutside(this.zone, scheduler) });
  }

  /** Makes the subscriber a pending task until `answer$` ends, and answers it inside the zone. */
  wait<Answer>(answer$: Observable<Answer>, subscriber: Subscriber<Answer>): TeardownLogic {
    // Asked for only now, since an ErrorHandler that owns a queue is made before PendingTasks can be.
    if (!this.hasApplicationEnded) subscriber.add(this.application.get(PendingTasks).add());
    return this.outside(() =>
      answer$.subscribe({
        next: (answer) => this.inside(() => subscriber.next(answer)),
        error: (error: unknown) => this.inside(() => subscriber.error(error)),
        complete: () => this.inside(() => subscriber.complete()),
      }),
    );
  }

  /** Calls a queue's method now, and gives its answer as `wait` does. */
  call<Answer>(method: () => Observable<Answer>): Awaitable<Answer> {
    const answer$ = this.outside(method);
    return new Awaitable((subscriber) => this.wait(answer$, subscriber));
  }

  /** The latest of `values$`, which is subscribed to when the signal is first read. */
  signalOf<Value>(values$: Observable<Value>, initial: Value): Signal<Value> {
    const latest = signal(initial);
    const set = (value: Value) => untracked(() => latest.set(value));
    let isFollowed = false;
    return computed(() => {
      if (!isFollowed) this.outside(() => values$.subscribe(set));
      isFollowed = true;
      return latest();
    });
  }

  private inside(task: () => void): void {
    this.zone.run(() => {
      // zone.js detects changes once no microtask is left: so once for a batch, not for each caller.
      void Promise.resolve().then(noop);
      task();
    });
  }
}

/** Like `{ ...options, ...changes }`, but an instance of a class keeps its inherited methods. */
export function overridden<Options extends object>(options: Options, changes: object): Options {
  const copy = Object.create(Object.getPrototypeOf(options) as object | null) as Options;
  return Object.assign(copy, options, changes);
}
