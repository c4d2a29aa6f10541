import type { Unsubscribable } from 'rxjs';
import type { Clock } from './Warnings';

const HUNG_AFTER_MS = 60_000;

/** Tells of work that has run for a minute, once for each. One timer serves all of it. */
export class Watchdog {
  readonly #running = new Map<object, { readonly what: string; readonly since: number }>();
  #timer: Unsubscribable | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly warn: (what: string) => void,
  ) {}

  watch(work: object, what: string): void {
    this.#running.set(work, { what, since: this.clock.now() });
  }

  unwatch(work: object): void {
    this.#running.delete(work);
  }

  /** Sets or clears the timer. Called only when the loop rests, so a busy stream keeps the one it has. */
  review(isNeeded: boolean): void {
    if (!isNeeded || this.#running.size === 0) {
      this.#timer?.unsubscribe();
      this.#timer = undefined;
    } else if (!this.#timer) {
      const [{ since } = { since: 0 }] = this.#running.values();
      const ranMs = Math.min(Math.max(0, this.clock.now() - since), HUNG_AFTER_MS);
      this.#timer = this.clock.after(HUNG_AFTER_MS - ranMs, () => this.#onTimer());
    }
  }

  #onTimer(): void {
    const now = this.clock.now();
    this.#timer = undefined;
    for (const [work, { what, since }] of this.#running) {
      if (now - since < HUNG_AFTER_MS) return;
      this.unwatch(work);
      this.warn(`${what} has run for ${HUNG_AFTER_MS} ms`);
    }
  }
}
