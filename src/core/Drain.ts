import {
  from,
  Subscription,
  type ObservableInput,
  type SchedulerLike,
  type Subscriber,
} from 'rxjs';
import { captureContext } from '../base/asyncContext';
import { Queue } from '../base/Queue';
import { asResult, isPlain, Run, type Failure } from '../base/Run';
import { reportUnhandled } from '../base/unhandled';
import type { Drop, DropReason } from '../metrics/reports';
import type { Tally } from '../metrics/Tally';
import type { AckSource, Leaving, Settlement } from './Ack';
import { Warnings, type Stall, type WarningSettings } from './Warnings';
import type { Watchdog } from './Watchdog';

type Task = () => void;

export interface DrainSettings<T> extends WarningSettings {
  readonly scheduler: SchedulerLike;
  readonly tally: Tally | undefined;
  readonly onDrop: ((drop: Drop<T>) => unknown) | undefined;
  /** Each item has a caller who hears of its drop at once, and who is no stream to be ended. */
  readonly hasCallers: boolean;
}

/**
 * One subscription to any operator: it puts events in order, goes from open over ending to closed,
 * and is the one way out for items.
 *
 * Whatever happens changes state first and then enters the loop, or leaves it a note if it is
 * already running. So user code meets a consistent state, and nothing that it does in return can
 * grow the stack. In order of precedence the loop runs calls, steps and signals, and last `onIdle`.
 */
export abstract class Drain<T, Settings extends DrainSettings<T> = DrainSettings<T>> {
  /** Whether it takes items. Between this and `isClosed` it is ending: it sends what it holds. */
  isOpen = true;
  isClosed = false;
  /** What the subscriber is told at the end. */
  failure: Failure | undefined = undefined;
  /** Whether the state has changed in a way that the loop has yet to look at. */
  hasNews = false;
  /** The pushed source, which is torn down when the stream stops taking items. */
  source: { tearDown(): void } | undefined = undefined;
  ackSource: AckSource | undefined = undefined;
  /** Closes when the stream has ended, or its subscriber has left. */
  readonly lifetime: Subscription;
  /** The calls of `onDrop` whose results are still running, each with how to give it up. */
  dropReports: Map<Subscription, Task> | undefined = undefined;
  /** A buffer has none. */
  readonly watchdog: Watchdog | undefined = undefined;
  /** Whether the loop is under way, so that whoever calls is inside one of its callbacks. */
  isRunning = false;
  /** Whether it closed because its subscriber had left. */
  #wasLeft = false;
  #warnings: Warnings | undefined;
  #calls = new Queue<Task>();
  readonly #signals = new Queue<Task>();
  readonly #context = captureContext();

  /** A queue has no subscriber. */
  constructor(
    readonly subscriber: Subscriber<unknown> | undefined,
    readonly settings: Settings,
  ) {
    this.lifetime = subscriber ?? new Subscription();
  }

  /** Does one thing that the state calls for; false if there was none. */
  protected abstract step(): boolean;
  /** No more items will come. */
  protected abstract onEnd(): void;
  /** All that is still held must be given up. */
  protected abstract onClose(): void;

  /** Whether a warning can no longer wait to be summed with later ones. */
  protected get isOver(): boolean {
    return this.isClosed;
  }

  protected get warnsOfDrops(): boolean {
    return !this.#wasLeft;
  }

  /** Has user code called as soon as the change under way is complete. */
  call(task: Task): void {
    this.#calls.push(task);
    this.hasNews = true;
  }

  /** Handles an event after those before it, and after all that they lead to. */
  signal(task: Task): void {
    this.#signals.push(task);
    this.drain();
  }

  /**
   * Begins to handle an event on the spot, which `leave` ends; false if it has to be a signal. This
   * is for items: one that simply joins a batch needs no closure, and no turn of the loop.
   */
  tryEnter(): boolean {
    if (this.isRunning) return false;
    this.isRunning = true;
    return true;
  }

  leave(): void {
    this.isRunning = false;
    if (this.hasNews) this.drain();
  }

  now(): number {
    return this.settings.scheduler.now();
  }

  /** Signals `task` after a delay. Infinity sets no timer. */
  after(delayMs: number, task: Task): Subscription {
    let timer = Subscription.EMPTY;
    if (delayMs === Infinity) return timer;
    // It can be cancelled while its signal waits in line.
    const runUnlessCancelled = () => {
      if (!timer.closed) task();
    };
    timer = this.settings.scheduler.schedule(() => this.signal(runUnlessCancelled), delayMs);
    return timer;
  }

  /** Runs all that there is to do, unless the loop is already doing so. */
  drain(): void {
    // Other teardown can come before this stream's own, and must not send items to no one.
    if (this.lifetime.closed && !this.isClosed) {
      this.#wasLeft = true;
      this.close();
    }
    this.hasNews = true;
    if (!this.tryEnter()) return;
    try {
      this.inContext(this.#loop);
    } finally {
      this.isRunning = false;
    }
    this.onRest();
  }

  /** Runs a task in the async context of the subscription, and so never in some item's. */
  inContext(task: (this: this) => void): void {
    this.#context.runInAsyncScope(task, this);
  }

  /** Runs calls and steps until there are none. Only for use from within the loop. */
  catchUp(): void {
    do this.#runCalls();
    while (this.settings.tally?.announce() || this.step() || this.#calls.size > 0);
  }

  /**
   * Runs a task and its calls from inside a callback, for a burst whose drops would pile up until
   * that returned. A subscriber's earlier calls wait, or a result could overtake the one under way.
   */
  runAtOnce(task: Task): void {
    const earlier = this.#calls;
    if (this.subscriber) this.#calls = new Queue();
    this.call(task);
    this.inContext(this.#runCalls);
    this.#calls = earlier;
  }

  /** Follows an input until teardown. Its error counts as the source's. */
  listen<V>(input: ObservableInput<V> | undefined, next: (value: V) => void): void {
    if (!input) return;
    this.lifetime.add(from(input).subscribe({ next, error: (error: unknown) => this.fail(error) }));
  }

  /** The source has completed. */
  complete(): void {
    this.signal(() => this.end());
  }

  /** The source has failed, or something that counts as it. */
  fail(error: unknown): void {
    this.signal(() => this.end({ error }));
  }

  /** Stops taking items. The stream closes when all that is held has gone; the first error wins. */
  end(failure?: Failure): void {
    this.failure ??= failure;
    if (!this.isOpen) return;
    this.isOpen = false;
    this.call(() => this.source?.tearDown());
    this.onEnd();
  }

  /** Ends the stream now, dropping what is held. */
  close(): void {
    if (this.isClosed) return;
    this.end();
    this.isClosed = true;
    this.onClose();
    this.#warnings?.flush();
  }

  /** Closes the stream with this error, in place of any earlier one. */
  abort(error: unknown): void {
    if (this.isClosed) return;
    if (this.failure && this.failure.error !== error && this.warnsOfDrops) {
      this.warnings.addDisplaced(this.failure.error);
    }
    this.failure = { error };
    this.close();
  }

  unsubscribe(): void {
    this.drain();
  }

  /** An item has arrived. */
  submit(): void {
    if (this.settings.tally?.submit()) this.hasNews = true;
  }

  /** Counts items out, reports them if they are dropped, and then tells their acks. */
  settle(leaving: Leaving<T>, settlement: Settlement): void {
    const { outcome } = settlement;
    this.settings.tally?.settle(outcome, leaving.items.length, leaving.heldBytes);
    if (outcome === 'processed') this.acknowledge(leaving, settlement);
    else this.#reportDrop(leaving, outcome, settlement);
  }

  acknowledge({ acks, indexes }: Leaving<T>, settlement: Settlement): void {
    if (acks === undefined) return;
    this.call(() => {
      acks.forEach((ack, at) => ack?.settle(settlement, indexes?.[at] ?? at));
      this.ackSource?.onAcknowledged();
    });
  }

  warnOfDrop(reason: DropReason, count: number, error: unknown): void {
    this.hasNews = true;
    if (this.warnsOfDrops) this.warnings.addDrop(reason, count, error);
    if (this.isOver) this.#warnings?.flush();
  }

  warnOfStall(stall: Stall, error?: unknown): void {
    this.warnings.addStall(stall, error);
    if (this.isOver) this.warnings.flush();
  }

  get warnings(): Warnings {
    return (this.#warnings ??= new Warnings(this, this.settings));
  }

  /** Nothing else is left to do. The subscriber hears of the end here, after every report. */
  protected onIdle(): void {
    const { subscriber, failure, lifetime } = this;
    if (!this.isClosed || lifetime.closed || this.dropReports?.size) return;
    if (!subscriber) lifetime.unsubscribe();
    else if (failure) subscriber.error(failure.error);
    else subscriber.complete();
  }

  /** The loop has stopped. */
  protected onRest(): void {
    // Nothing waits for a buffer.
  }

  protected onCallbackError(error: unknown): void {
    if (this.failure || this.lifetime.closed) reportUnhandled(error);
    this.end({ error });
  }

  #loop(): void {
    while (this.hasNews) {
      this.catchUp();
      const signal = this.#signals.shift();
      this.hasNews = signal !== undefined;
      if (signal !== undefined) signal();
      else this.onIdle();
    }
  }

  #runCalls(): void {
    while (this.#calls.size > 0) {
      try {
        this.#calls.shift()?.();
      } catch (error) {
        this.onCallbackError(error);
      }
    }
  }

  /** A dropped item is done with only once `onDrop` has taken it. */
  #reportDrop(leaving: Leaving<T>, reason: DropReason, settlement: Settlement): void {
    const { onDrop, hasCallers } = this.settings;
    const { items } = leaving;
    const { error, rejected } = settlement;
    const isAckedAfter = onDrop && !hasCallers;
    const acknowledge = (isTaken: boolean) => {
      if (isAckedAfter)
        this.acknowledge(leaving, isTaken ? settlement : { ...settlement, isFatal: true });
    };
    if (onDrop) {
      const drop = { items, reason, error, rejected: !!rejected };
      this.call(() => this.#callOnDrop(() => onDrop(drop), acknowledge));
    }
    this.warnOfDrop(reason, items.length, error);
    if (!isAckedAfter) this.acknowledge(leaving, settlement);
  }

  #callOnDrop(callOnDrop: () => unknown, acknowledge: (isTaken: boolean) => void): void {
    let result;
    try {
      result = callOnDrop();
    } catch (error) {
      acknowledge(false);
      throw error;
    }
    if (isPlain(result)) return acknowledge(true);
    const reports = (this.dropReports ??= new Map());
    const watch = this.watchdog?.watch('onDrop');
    const report = new Run(this.settings.name, { onEnd: (failure) => end(!failure, failure) });
    const end = (isTaken: boolean, failure?: Failure) => {
      this.call(() => {
        if (!reports.delete(report)) return;
        this.watchdog?.unwatch(watch);
        acknowledge(isTaken);
        report.unsubscribe();
        if (failure) throw failure.error;
      });
      this.drain();
    };
    reports.set(report, () => end(false));
    report.start(asResult(result));
  }
}
