import type { Unsubscribable } from 'rxjs';
import { List, type Listed } from '../base/List';
import type { Clock } from './Warnings';

const HUNG_AFTER_MS = 60_000;

/** A piece of work that is running. */
export interface Watch extends Listed<Watch> {
  readonly what: string;
  readonly since: number;
}

/** Tells of work that has run for a minute, once for each. One timer serves all of it. */
export class Watchdog {
  readonly #running = new List<Watch>();
  #timer: Unsubscribable | undefined;

  constructor(private readonly host: Clock & { warn(what: string): void }) {}

  watch(what: string): Watch {
    const watch = { what, since: this.host.now(), previous: undefined, next: undefined };
    this.#running.push(watch);
    return watch;
  }

  unwatch(watch: Watch | undefined): void {
    if (watch) this.#running.delete(watch);
  }

  /** Sets or clears the timer. Called only when the loop rests, so a busy stream keeps the one it has. */
  review(isNeeded: boolean): void {
    const oldest = this.#running.first;
    if (!isNeeded || !oldest) {
      this.#timer?.unsubscribe();
      this.#timer = undefined;
    } else if (!this.#timer) {
      const ranMs = Math.min(Math.max(0, this.host.now() - oldest.since), HUNG_AFTER_MS);
      this.#timer = this.host.after(HUNG_AFTER_MS - ranMs, () => this.#onTimer());
    }
  }

  #onTimer(): void {
    const running = this.#running;
    const now = this.host.now();
    this.#timer = undefined;
    while (running.first && now - running.first.since >= HUNG_AFTER_MS) {
      const { what } = running.first;
      running.delete(running.first);
      this.host.warn(`${what} has run for ${HUNG_AFTER_MS} ms`);
    }
  }
}
