import type { SchedulerLike, Subscription } from 'rxjs';
import { Queue } from './Queue';

type Task = () => unknown;

/**
 * The one loop from which a subscription calls user code. Whatever happens changes state first and
 * then enters the loop, or leaves it a note if it is already running. So user code always meets a
 * consistent state, and nothing it does in return can grow the stack.
 *
 * In order of precedence the loop runs calls, steps and signals, and last `onIdle`.
 */
export abstract class DrainLoop {
  /** Whether the loop is on the stack. */
  protected busy = false;
  /** Whether the state has changed in a way that the loop has yet to look at. */
  stale = false;
  readonly #calls = new Queue<Task>();
  readonly #signals = new Queue<Task>();

  constructor(readonly scheduler: SchedulerLike) {}

  /** Does one thing that the state calls for; false if there was none. */
  protected abstract step(): boolean;

  /** Takes what a call threw. */
  protected abstract raise(error: unknown): void;

  /** Does what has to wait until nothing else is left to do. */
  protected abstract onIdle(): void;

  /** Has user code called as soon as the change under way is complete. */
  call(task: Task): void {
    this.#calls.push(task);
    this.stale = true;
  }

  /** Handles an event after those before it, and after all that they lead to. */
  signal(task: Task): void {
    this.#signals.push(task);
    this.drain();
  }

  /** Signals `task` after a delay. Infinity sets no timer. */
  after(delayMs: number, task: Task): Subscription | undefined {
    if (delayMs === Infinity) return undefined;
    // A scheduler may fire at once, in the middle of the caller's change.
    const busy = this.busy;
    this.busy = true;
    const timer: Subscription = this.scheduler.schedule(() => {
      // It can be cancelled while its signal waits in line.
      this.signal(() => timer.closed || task());
    }, delayMs);
    this.busy = busy;
    return timer;
  }

  drain(): void {
    this.stale = true;
    if (this.busy) return;
    this.busy = true;
    try {
      while (this.stale) {
        this.work();
        const signal = this.#signals.shift();
        this.stale = signal !== undefined;
        if (signal !== undefined) signal();
        else this.onIdle();
      }
    } finally {
      this.busy = false;
    }
  }

  /** Runs calls and steps until there are none. Only for use while `busy`. */
  protected work(): void {
    do {
      for (let call; (call = this.#calls.shift()) !== undefined;) {
        try {
          call();
        } catch (error) {
          this.raise(error);
        }
      }
    } while (this.step() || this.#calls.size);
  }
}
