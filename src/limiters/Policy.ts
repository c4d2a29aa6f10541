import type { LimiterBounds } from '../delivery/Limiter';

/** What an attempt showed of the receiver. `failed` is a failure that is worth a retry. */
export type ReceiverSignal = 'succeeded' | 'throttled' | 'timedOut' | 'failed' | 'none';

export interface Permit {
  /** To be called once. */
  end(signal: ReceiverSignal): void;
}

export interface Clock {
  now(): number;
}

/** What one kind of limiter allows. Who goes first, and waking them, is the `Gate`'s business. */
export interface Policy {
  readonly bounds: LimiterBounds;
  /** How many writes it allows at once, at present. */
  readonly limit: number;
  /** When a write of this size may start. Infinity is not before a running one has ended. */
  readyAt(now: number, items: number, bytes: number): number;
  /** Counts a write. A policy that cares how it ends gives a permit, and times it by the clock. */
  start(now: number, items: number, bytes: number, clock: Clock): Permit | undefined;
  /** The receiver has asked for no writes before this time. */
  holdUntil?(time: number): void;
  endBackOff?(): void;
}
