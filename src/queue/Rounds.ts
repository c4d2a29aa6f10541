import { AsyncSubject, type Observable } from 'rxjs';
import { Queue } from '../base/Queue';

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
  private readonly flushed = new Queue<Round>();
  private current = new Round();
  private lastResult: FlushResult = { processed: 0, dropped: 0 };

  /** A call was made. Returns what to give to `answer`. */
  enter(): Round {
    this.current.outstanding++;
    return this.current;
  }

  answer(round: Round, how: keyof FlushResult, calls: number): void {
    round.outstanding -= calls;
    if (round === this.current) return;
    round.gain[how] += calls;
    this.current.gain[how] -= calls;
  }

  flush(): Observable<FlushResult> {
    const round = this.current;
    this.flushed.push(round);
    this.current = new Round();
    return round.result.asObservable();
  }

  /** Gives their results to the flushes that have nothing left to wait for. This runs user code. */
  announce(): void {
    while (this.flushed.first?.outstanding === 0) {
      const { gain, result } = this.flushed.shift() as Round;
      const { processed, dropped } = this.lastResult;
      this.lastResult = { processed: processed + gain.processed, dropped: dropped + gain.dropped };
      result.next({ ...this.lastResult });
      result.complete();
    }
  }
}
