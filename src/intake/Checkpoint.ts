import type { Subscription } from 'rxjs';
import { BatchingError } from '../base/errors';
import { aFunction, aLimitFrom, check, checkOptions, type Rules } from '../base/options';
import { asResult, isPlain, Run, type Failure } from '../base/Run';
import type { Ack } from '../core/Ack';
import type { Watch } from '../core/Watchdog';
import { afterBackoff, NO_RETRIES, planBackoff, stallIn } from '../delivery/backoff';
import type { Sender } from '../delivery/Sender';
import { Progress } from './Progress';
import { Relay, type Point } from './Relay';

/** How `batchMapFrom` records its progress, so that a restart can resume and skip nothing. */
export interface CheckpointOptions<T, Position = unknown> {
  /** Where an item stands in its source, such as an offset or a primary key. */
  readonly positionOf: (item: T) => Position;
  /**
   * Records that the item at `position` is done, with all that were read before it. It may return
   * a promise or an Observable. One runs at a time. If it fails it is retried as a write would be,
   * and after that the stream ends with its error.
   */
  readonly save: (position: Position) => unknown;
  /** Reading pauses while this many items are read and not yet passed. Default: 100,000. */
  readonly maxAheadItems?: number | undefined;
}

export type CheckpointSettings<T> = ReturnType<typeof checkpointSettings<T, unknown>>;

export function checkpointSettings<T, P>(name: string, options: CheckpointOptions<T, P>) {
  const rules: Rules<CheckpointOptions<T>> = {
    positionOf: aFunction,
    save: aFunction,
    maxAheadItems: aLimitFrom(1),
  };
  const checked = checkOptions(name, options, rules, 'checkpoint.');
  const { positionOf, save, maxAheadItems = 100_000 } = checked as CheckpointOptions<T>;
  check(name, 'checkpoint.positionOf', positionOf, aFunction);
  check(name, 'checkpoint.save', save, aFunction);
  return { positionOf, save, maxAheadItems };
}

/** Saves the position up to which every item is done, here and in the linked stages after. */
export class Checkpoint<T> {
  /** Whether the source has run out. */
  isExhausted = false;
  readonly #progress = new Progress();
  readonly #relays: Relay[] = [];
  /** How many items this stage was done with at the last look. */
  #doneHere = 0;
  /** The latest point that all stages are done with. */
  #done: Point = { count: 0, position: undefined };
  /** How many items the last `save` that succeeded, or the one that runs, covers. */
  #passed = 0;
  /** A `save` that runs, or its back-off. */
  #saving: Subscription | undefined;
  #watch: Watch | undefined;
  #history = NO_RETRIES;
  #isAdvanceDue = false;

  constructor(
    private readonly sender: Sender<T>,
    private readonly settings: CheckpointSettings<T>,
  ) {
    sender.ackSource = this.#progress;
    this.#progress.watchers.add(() => this.#advance());
    for (let stage = sender.later?.stage; stage; stage = stage.later?.stage) {
      const relay = new Relay(stage);
      this.#relays.push(relay);
      relay.progress.watchers.add(this.#wake);
      if (stage.isDurable) break;
    }
  }

  get isFull(): boolean {
    return this.#progress.received - this.#passed >= this.settings.maxAheadItems;
  }

  get isBusy(): boolean {
    const isBusyHere = !!this.#saving || this.#isAdvanceDue || this.#progress.pending > 0;
    return isBusyHere || this.#relays.some(({ isBusy }) => isBusy);
  }

  /** The ack for an item that was just read. This runs user code, which may throw. */
  ackFor(item: T): Ack {
    const { positionOf } = this.settings;
    const ack = this.#progress.newAck(positionOf(item));
    if (this.isFull) this.advanceSoon();
    return ack;
  }

  advanceSoon(): void {
    if (this.#isAdvanceDue) return;
    this.#isAdvanceDue = true;
    this.sender.call(() => {
      this.#isAdvanceDue = false;
      this.#advance();
    });
  }

  /** A position that may not have been saved is an error, always. */
  onGraceOver(): void {
    if (!this.#saving) return;
    const { name, graceMs } = this.sender.settings;
    const message = `${name}: checkpoint.save was still running ${graceMs} ms after the source ended`;
    this.sender.end({ error: new BatchingError('grace', message) });
  }

  onClose(): void {
    for (const { progress } of this.#relays) progress.watchers.delete(this.#wake);
    this.sender.watchdog.unwatch(this.#watch);
    this.sender.call(() => this.#saving?.unsubscribe());
  }

  readonly #wake = (): void => {
    this.advanceSoon();
    this.sender.drain();
  };

  /** Saves what is done. This runs user code. */
  #advance(): void {
    if (this.sender.isClosed) return;
    const progress = this.#progress;
    const { maxAheadItems } = this.settings;
    const isLast = !this.sender.isOpen && progress.pending === 0;
    const isComplete = isLast && this.isExhausted;
    progress.passIsolated(() => isComplete || progress.received - progress.done >= maxAheadItems);
    const { done: count, position } = progress;
    let point = count > this.#doneHere ? { count, position } : undefined;
    this.#doneHere = count;

    const isBlocked = () => progress.received - this.#done.count >= maxAheadItems;
    for (const relay of this.#relays) {
      relay.progress.passIsolated(() => (isComplete || isBlocked()) && !relay.progress.pending);
      point = relay.pass(point);
    }
    this.#done = point ?? this.#done;
    if (this.#done.count > this.#passed && !this.#saving) this.#save();
    if (isLast || isBlocked()) for (const relay of this.#relays) relay.hurry();
  }

  #save(): void {
    const { sender } = this;
    const { save } = this.settings;
    const passedBefore = this.#passed;
    const onEnd = (failure?: Failure) => {
      if (failure) {
        this.#passed = passedBefore;
        sender.call(() => this.#retryOrFail(failure.error));
        sender.drain();
      } else {
        this.#history = NO_RETRIES;
        this.#endSave();
      }
    };
    const saving = (this.#saving = new Run(sender.settings.name, { onEnd }));
    this.#passed = this.#done.count;
    this.#watch = sender.watchdog.watch('checkpoint.save');
    try {
      const result = save(this.#done.position);
      if (isPlain(result)) saving.complete();
      else saving.start(asResult(result));
    } catch (error) {
      saving.error(error);
    }
  }

  /** Positions are often kept beside the items, so an outage that writes outlive hits `save` too. */
  #retryOrFail(error: unknown): void {
    const { sender } = this;
    const { retry } = sender.settings;
    const backoff = planBackoff(retry, this.#history, error, Math.random());
    sender.watchdog.unwatch(this.#watch);
    if (sender.isClosed || !backoff || !retry.shouldRetry(error)) return sender.abort(error);
    const stall = stallIn(backoff);
    if (stall) sender.warn(`checkpoint.save ${stall}`, error);
    this.#history = afterBackoff(backoff);
    this.#saving = sender.after(backoff.delayMs, () => this.#endSave());
  }

  #endSave(): void {
    this.#saving = undefined;
    this.sender.watchdog.unwatch(this.#watch);
    this.#wake();
  }
}
