import type { LimiterBounds } from '../delivery/Limiter';
import { Breaker } from './Breaker';
import { ConcurrencyRule } from './ConcurrencyRule';
import type { Clock, Policy, Permit, ReceiverSignal } from './Policy';

/** Counts the writes that are running, and tells the rule and the breaker how each ends. */
export class AdaptivePolicy implements Policy {
  readonly bounds: LimiterBounds;
  readonly #rule: ConcurrencyRule;
  readonly #breaker = new Breaker();
  readonly #onLimit: (limit: number) => void;
  #running = 0;

  constructor(max: number, onLimit: (limit: number) => void) {
    this.bounds = { batchItems: Infinity, batchBytes: Infinity, concurrency: max };
    this.#rule = new ConcurrencyRule(max);
    this.#onLimit = onLimit;
  }

  get limit(): number {
    return this.#rule.limit;
  }

  readyAt(): number {
    return this.#running < this.limit ? this.#breaker.readyAt(this.#running) : Infinity;
  }

  start(startedAt: number, _items: number, bytes: number, clock: Clock): Permit {
    this.#running++;
    this.#breaker.started();
    const serial = this.#rule.started(this.#running);
    return {
      end: (signal) => {
        const now = clock.now();
        const limitBefore = this.limit;
        this.#running--;
        this.#tellBreaker(signal, now);
        this.#tellRule(signal, serial, now - startedAt, bytes);
        if (this.limit !== limitBefore) this.#onLimit(this.limit);
      },
    };
  }

  endBackOff(): void {
    this.#breaker.endWait();
  }

  #tellBreaker(signal: ReceiverSignal, now: number): void {
    if (signal === 'succeeded') this.#breaker.succeeded();
    else if (signal === 'failed' || signal === 'timedOut') this.#breaker.failed(now);
    else this.#breaker.disregard(now);
  }

  #tellRule(signal: ReceiverSignal, serial: number, latencyMs: number, bytes: number): void {
    if (signal === 'succeeded') this.#rule.succeeded(serial, latencyMs, bytes);
    else if (signal === 'throttled' || signal === 'timedOut') this.#rule.pushedBack(serial);
    else this.#rule.disregard(serial);
  }
}
