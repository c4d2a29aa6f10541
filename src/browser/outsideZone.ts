import { asyncScheduler, type SchedulerAction, type SchedulerLike } from 'rxjs';
import { check, hasMethod } from '../base/options';

/** The part of Angular's `NgZone` that {@link outsideZone} needs. */
export interface ZoneLike {
  /** Calls `work` at once, outside Angular's zone, and returns its result. */
  runOutsideAngular<Result>(work: () => Result): Result;
}

/**
 * A scheduler like `asyncScheduler` whose timers run outside Angular's zone, so that a pending
 * batch neither keeps the app from becoming stable nor causes a change detection when it is due.
 *
 * Subscribing outside the zone is not enough: a batch's timer is started by its first item, and
 * would inherit that item's zone.
 *
 * What a timer emits is outside the zone too. To update a view from there, set a signal or call
 * `ngZone.run`. In a zoneless app this scheduler is the same as `asyncScheduler`.
 *
 * @param ngZone Angular's `NgZone`, as given by `inject(NgZone)`.
 *
 * @example
 * ```ts
 * import type { Observable } from 'rxjs';
 * import { bufferTimeOrSize } from 'rxjs-batching';
 * import { outsideZone, type ZoneLike } from 'rxjs-batching/browser';
 *
 * const inBatches = (clicks$: Observable<string>, ngZone: ZoneLike) =>
 *   clicks$.pipe(bufferTimeOrSize({ maxAgeMs: 5000, scheduler: outsideZone(ngZone) }));
 * ```
 */
export function outsideZone(ngZone: ZoneLike): SchedulerLike {
  check('outsideZone', 'ngZone', ngZone, {
    accepts: 'an NgZone',
    test: (value) => hasMethod(value, 'runOutsideAngular'),
  });
  return scheduleOutside(ngZone, asyncScheduler);
}

/** `scheduler`, with its timers outside the zone. */
export function scheduleOutside(ngZone: ZoneLike, scheduler: SchedulerLike): SchedulerLike {
  return {
    now: () => scheduler.now(),
    schedule: <State>(
      work: (this: SchedulerAction<State>, state?: State) => void,
      delayMs?: number,
      state?: State,
    ) => ngZone.runOutsideAngular(() => scheduler.schedule(work, delayMs, state)),
  };
}
