import { hasMethod, type Rule } from '../base/options';
import type { Failure } from '../base/Run';

/** A `RateLimiter` or an `AdaptiveLimiter`. */
export interface Limiter {
  /** Which of the two it is. */
  readonly kind: 'rate' | 'adaptive';
  /** @internal */
  readonly gate: LimiterGate;
}

/**
 * The engine's side of a limiter. All the logic is reached through it, so that a bundle without a
 * limiter has none, and so that a limiter from the other build of the package works.
 */
export interface LimiterGate {
  readonly bounds: LimiterBounds;
  /** How many writes it allows at once, at present. */
  readonly limit: number;
  /** Makes a subscription a user of `gates`, this among them. `wake` tells it to ask again. */
  join(gates: readonly LimiterGate[], wake: () => void, maxHoldMs: number): LimiterUser;
}

/** The most that a limiter ever allows; Infinity where it does not care. */
export interface LimiterBounds {
  readonly batchItems: number;
  readonly batchBytes: number;
  readonly concurrency: number;
}

/** One subscription's dealings with all its limiters. Only `passOn` calls other subscriptions. */
export interface LimiterUser {
  /** How many writes the limiters allow at once, at present. */
  readonly limit: number;
  /** Whether the batch may be written, which must then happen at once. If not, it is put in line. */
  acquire(batch: Load): boolean;
  /** A write that was cut off by its own stream says nothing about the receiver. */
  onWriteEnded(request: { batch: Load }, failure: Failure | undefined, isCutOff: boolean): void;
  /** That write is to be tried again. */
  onBackoff(request: object): void;
  /** Gives back the permit of one write that has ended; false if there is none. Runs user code. */
  release(): boolean;
  /**
   * Must follow each run of the others, and teardown. The subscription keeps its place in line only
   * if its last `acquire` since the previous call was refused. Returns whether anyone was woken,
   * which runs user code; if so it must be called again.
   */
  passOn(): boolean;
  /** Ends a wait that the limiters chose themselves. */
  endBackOff(): void;
}

/** What a write takes from a limiter. */
export interface Load {
  readonly count: number;
  readonly bytes: number;
}

const NO_GATES: readonly LimiterGate[] = [];

const isLimiter = (value: unknown): boolean =>
  hasMethod((value as Partial<Limiter> | null | undefined)?.gate, 'join');

export const someLimiters: Rule = {
  accepts: 'a RateLimiter or an AdaptiveLimiter, or an array of them',
  test: (value) => [value].flat().every(isLimiter),
};

/** The gates of a `limiter` option, each once. */
export function gatesOf(limiter: Limiter | readonly Limiter[] | undefined): readonly LimiterGate[] {
  if (!limiter) return NO_GATES;
  return [...new Set([limiter].flat().map(({ gate }) => gate))];
}

/** The tightest of the gates' bounds. */
export function boundOf(gates: readonly LimiterGate[], name: keyof LimiterBounds): number {
  return Math.min(...gates.map(({ bounds }) => bounds[name]));
}
