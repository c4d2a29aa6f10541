import type { SchedulerLike, Subscription } from 'rxjs';

/** A timer and the wall clock round differently, so a timer can seem this early. */
const TIMER_SLACK_MS = 2;

/**
 * A scheduler's time, made never to go back, with one alarm. A step back counts as no time at all,
 * and the alarm's timer, which takes no notice of the wall clock, makes up what was missed.
 */
export class SteadyClock {
  readonly #scheduler: SchedulerLike;
  readonly #onAlarm: () => void;
  #latest = -Infinity;
  #offsetMs = 0;
  #alarmAt = Infinity;
  #timer: Subscription | undefined;

  constructor(scheduler: SchedulerLike, onAlarm: () => void) {
    this.#scheduler = scheduler;
    this.#onAlarm = onAlarm;
  }

  now(): number {
    const now = this.#scheduler.now() + this.#offsetMs;
    if (now < this.#latest) this.#offsetMs += this.#latest - now;
    else this.#latest = now;
    return this.#latest;
  }

  /** Sets the alarm, unless it is already set for no later. */
  ringBy(time: number): void {
    if (time >= this.#alarmAt) return;
    this.cancelAlarm();
    this.#alarmAt = time;
    this.#after(time - this.#latest, () => {
      const earlyMs = time - this.now();
      // Waiting out the rounding keeps a window exact by the wall clock too. It is done only once,
      // since that clock may stand still.
      const isEarly = earlyMs > 0 && earlyMs <= TIMER_SLACK_MS;
      if (isEarly) this.#after(earlyMs, () => this.#ring(time));
      else this.#ring(time);
    });
  }

  cancelAlarm(): void {
    this.#timer?.unsubscribe();
    this.#timer = undefined;
    this.#alarmAt = Infinity;
  }

  #after(delayMs: number, work: () => void): void {
    this.#timer?.unsubscribe();
    this.#timer = this.#scheduler.schedule(work, delayMs);
  }

  #ring(time: number): void {
    if (this.now() < time) this.#latest = time;
    // This reading turns any time that was made up into the offset.
    this.now();
    this.cancelAlarm();
    this.#onAlarm();
  }
}
