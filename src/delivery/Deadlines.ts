import type { Subscription, Unsubscribable } from 'rxjs';
import type { Clock } from '../core/Warnings';

/** Waits that began at the same time, and so share a timer. */
interface Cohort<M> {
  readonly since: number;
  readonly members: Set<M>;
  readonly timer: Subscription;
}

/** Times many waits of one length. A timer each would outweigh a burst of small items. */
export class Deadlines<M> {
  #newest: Cohort<M> | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly delayMs: number,
    private readonly onExpired: (members: M[]) => void,
  ) {}

  /** The time for `start`. Endless waits need no clock. */
  now(): number {
    return this.delayMs === Infinity ? 0 : this.clock.now();
  }

  /** Unsubscribing ends the wait early. */
  start(member: M, now = this.now()): Unsubscribable | undefined {
    if (this.delayMs === Infinity) return undefined;
    if (this.#newest?.since !== now || this.#newest.timer.closed) this.#newest = this.#begin(now);
    this.#newest.members.add(member);
    return new Wait(this.#newest, member);
  }

  #begin(since: number): Cohort<M> {
    const members = new Set<M>();
    const timer = this.clock.after(this.delayMs, () => {
      timer.unsubscribe();
      this.onExpired([...members]);
    });
    return { since, members, timer };
  }
}

class Wait<M> implements Unsubscribable {
  constructor(
    private readonly cohort: Cohort<M>,
    private readonly member: M,
  ) {}

  unsubscribe(): void {
    const { members, timer } = this.cohort;
    members.delete(this.member);
    if (members.size === 0) timer.unsubscribe();
  }
}
