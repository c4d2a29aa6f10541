import { NO_RETRIES, type RetryHistory } from './backoff';

/** An error that an operator has passed on. */
interface Spent {
  /** The first that did. */
  readonly by: object;
  /** When the last one did, and what it had used up by then. */
  readonly moment: number;
  readonly history: RetryHistory;
}

interface Register {
  moment: number;
  readonly errors: WeakMap<object, Spent>;
}

/**
 * When an operator gives up inside another's write, its error reaches the outer one. The `indexes`
 * and `split` of that error say nothing about the outer batch, and its retries have been made. This
 * tells such an error from a write's own, for one subscription.
 *
 * What was spent before it began does not count, so a program may throw one error object again.
 */
export class SpentErrors {
  /** On the global object, because the inner operator may come from the other build. */
  readonly #register = ((globalThis as { [key: symbol]: Register | undefined })[
    Symbol.for('rxjs-batching.spentErrors')
  ] ??= { moment: 0, errors: new WeakMap() });
  readonly #since = this.moment;

  get moment(): number {
    return this.#register.moment;
  }

  add(error: unknown, history = NO_RETRIES): void {
    if (Object(error) !== error) return;
    const by = this.#anothers(error, this.#since)?.by ?? this;
    this.#register.errors.set(error as object, { by, history, moment: this.#register.moment++ });
  }

  isAnothers(error: unknown): boolean {
    return !!this.#anothers(error, this.#since);
  }

  /** `history` with what an inner operator has used up on `error` since that moment. */
  withInner(history: RetryHistory, error: unknown, since: number): RetryHistory {
    const inner = this.#anothers(error, since)?.history ?? NO_RETRIES;
    return {
      waits: history.waits,
      retries: history.retries + inner.retries,
      throttledMs: history.throttledMs + inner.throttledMs,
    };
  }

  #anothers(error: unknown, since: number): Spent | undefined {
    const spent = this.#register.errors.get(error as object);
    return spent && spent.by !== this && spent.moment >= since ? spent : undefined;
  }
}
