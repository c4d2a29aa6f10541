import type { Observable } from 'rxjs';
import { aByteLimit, anObservable, aSize, type Rules } from '../base/options';

export const DEFAULT_POOL_BYTES = 33_554_432;
export const DEFAULT_STREAM_BYTES = 8_388_608;

/** The size of a {@link MemoryBudget}, and how it is handed out. */
export interface MemoryBudgetOptions {
  /**
   * The most that the members admit, together. An Observable resizes the budget; until its first
   * value the default holds. Default: 32 MiB.
   */
  readonly bytes?: number | Observable<number> | undefined;
  /** The most that waits to be admitted, on top of `bytes`. Default: a quarter of `bytes`. */
  readonly waitingBytes?: number | undefined;
  /**
   * The largest share, however few the members are.
   * Default: 8 MiB, or a stream's `maxBytes` where that is finite and larger.
   */
  readonly maxStreamBytes?: number | undefined;
  /**
   * Turning true sends the open batches. While true, pull sources pause and pushed items get a
   * quarter of `bytes`. Its completion ends the pressure.
   */
  readonly pressure?: Observable<boolean> | undefined;
  /** How much all pull sources read before the event loop gets a turn. Default: 256 KiB. */
  readonly yieldEveryBytes?: number | undefined;
}

export const budgetRules: Rules<MemoryBudgetOptions> = {
  bytes: {
    accepts: 'a number over 0, or an Observable',
    test: (value) => aByteLimit.test(value) || anObservable.test(value),
  },
  waitingBytes: aSize,
  maxStreamBytes: aByteLimit,
  pressure: anObservable,
  yieldEveryBytes: aByteLimit,
};
