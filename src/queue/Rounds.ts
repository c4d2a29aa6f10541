import { AsyncSubject } from 'rxjs';
import { Queue } from '../base/Queue';
import type { Quota } from '../budget/Quota';
import { BOOKKEEPING_BYTES } from '../delivery/bookkeeping';

/** How the calls that were outstanding at a flush were answered. */
export interface FlushResult {
  readonly processed: number;
  readonly dropped: number;
}

/** The calls that were made between two flushes. */
export class Round {
  outstanding = 0;
  /** By how much the flush that ends this round counts more than the one before it. */
  readonly gain = { processed: 0, dropped: 0 };
  readonly result = new AsyncSubject<FlushResult>();
}

/**
 * Tells each flush when the calls before it have been answered. An answer counts for every flush
 * between its call and itself. Noting only where that run starts and ends keeps the cost of an
 * answer constant, however many flushes wait.
 */
export class Rounds {
  current = new Round();
  private readonly flushed = new Queue<Round>();
  private lastFlushed: Round | undefined = undefined;
  private lastResult: FlushResult = { processed: 0, dropped: 0 };

  constructor(private readonly bookkeeping: Quota) {}

  answer(round: Round, how: keyof FlushResult, calls: number): void {
    round.outstanding -= calls;
    if (round === this.current) return;
    round.gain[how] += calls;
    this.current.gain[how] -= calls;
  }

  /** Ends the round. A flush that would count the same as one that waits shares its round. */
  flush(): Round {
    const round = this.current;
    const { processed, dropped } = round.gain;
    this.current = new Round();
    if (this.flushed.size > 0 && !round.outstanding && !processed && !dropped) {
      return this.lastFlushed as Round;
    }
    this.flushed.push(round);
    this.bookkeeping.used += BOOKKEEPING_BYTES.flush;
    return (this.lastFlushed = round);
  }

  /** Gives their results to the flushes that have nothing left to wait for. This runs user code. */
  announce(): void {
    while (this.flushed.first?.outstanding === 0) {
      const { gain, result } = this.flushed.shift() as Round;
      this.bookkeeping.used -= BOOKKEEPING_BYTES.flush;
      const { processed, dropped } = this.lastResult;
      this.lastResult = { processed: processed + gain.processed, dropped: dropped + gain.dropped };
      result.next({ ...this.lastResult });
      result.complete();
    }
  }
}
