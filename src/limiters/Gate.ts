import { asyncScheduler, type SchedulerLike } from 'rxjs';
import { Heap, type Place } from '../base/Heap';
import type { LimiterBounds, LimiterGate, LimiterUser } from '../delivery/Limiter';
import { Permits } from './Permits';
import type { Permit, Policy } from './Policy';
import { SteadyClock } from './SteadyClock';
import { Turns, type Line } from './Turns';

/** A policy, and the line of users that wait for it, in order of their tickets. */
export class Gate implements LimiterGate, Line {
  readonly #policy: Policy;
  readonly #clock: SteadyClock;
  readonly #waiting = new Heap<() => void>();
  #newestTicket = 0;
  #newestStartedTicket = 0;
  /** The time at which `admits` was last asked, which is when a write counts as starting. */
  #admittedAt = 0;
  #isCallDue = false;
  #isCalling = false;

  constructor(policy: Policy, scheduler: SchedulerLike = asyncScheduler) {
    this.#policy = policy;
    this.#clock = new SteadyClock(scheduler, () => {
      this.#isCallDue = true;
      this.callNext();
    });
  }

  get bounds(): LimiterBounds {
    return this.#policy.bounds;
  }

  get limit(): number {
    return this.#policy.limit;
  }

  get newestTicket(): number {
    return this.#newestTicket;
  }

  join(gates: readonly Gate[], wake: () => void, maxHoldMs: number): LimiterUser {
    return new Permits(new Turns(gates, wake), maxHoldMs);
  }

  noteTicket(ticket: number): void {
    this.#newestTicket = ticket;
  }

  hasLetPast(ticket: number): boolean {
    return this.#newestStartedTicket > ticket;
  }

  admits(ticket: number, items: number, bytes: number): boolean {
    const first = this.#waiting.first;
    if (first && first.rank < ticket) return false;
    const now = this.#clock.now();
    const readyAt = this.#policy.readyAt(now, items, bytes);
    if (readyAt > now) this.#clock.ringBy(readyAt);
    this.#admittedAt = now;
    return readyAt <= now;
  }

  start(ticket: number, items: number, bytes: number): Permit {
    this.#newestStartedTicket = Math.max(this.#newestStartedTicket, ticket);
    const permit = this.#policy.start(this.#admittedAt, items, bytes, this.#clock);
    return {
      end: (signal) => {
        this.#isCallDue = true;
        permit?.end(signal);
      },
    };
  }

  enter(place: Place<() => void>, ticket: number): void {
    this.#waiting.set(place, ticket);
  }

  leave(place: Place<() => void>): void {
    if (this.#waiting.first === place) this.#isCallDue = true;
    this.#waiting.delete(place);
    if (!this.#waiting.first) this.#clock.cancelAlarm();
  }

  hold(ms: number): void {
    this.#policy.holdUntil?.(this.#clock.now() + ms);
  }

  endBackOff(): void {
    this.#policy.endBackOff?.();
    this.#isCallDue = true;
  }

  /** A loop, since each user that is called passes the turn on, and the line may be long. */
  callNext(): boolean {
    if (!this.#isCallDue || this.#isCalling) return false;
    if (this.#waiting.first === undefined) {
      this.#isCallDue = false;
      return false;
    }
    this.#isCalling = true;
    try {
      while (this.#callIfDue());
    } finally {
      this.#isCalling = false;
    }
    return true;
  }

  #callIfDue(): boolean {
    if (!this.#isCallDue) return false;
    this.#isCallDue = false;
    this.#waiting.first?.owner();
    return true;
  }
}
