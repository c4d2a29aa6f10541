import { Subscription } from 'rxjs';
import { BatchingError } from '../base/errors';
import { aFunction, aLimitFrom, check, checkOptions, type Rules } from '../base/options';
import { resultsOf } from '../base/Run';
import type { Ack } from '../core/Ack';
import type { Sender } from '../delivery/Sender';
import { Progress } from './Progress';

/** How `batchMapFrom` records its progress, so that a restart can resume and skip nothing. */
export interface CheckpointOptions<T, Position = unknown> {
  /** Where an item stands in its source, such as an offset or a primary key. */
  readonly positionOf: (item: T) => Position;
  /**
   * Records that the item at `position` is done, with all that were read before it. It may return
   * a promise or an Observable. One runs at a time; if it fails, the stream ends with its error.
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

/** Saves the position up to which every item is done. */
export class Checkpoint<T> {
  /** Whether the source has run out. */
  isExhausted = false;
  readonly #progress = new Progress();
  /** How many items the last `save` covered. */
  #passed = 0;
  #saving: Subscription | undefined;
  #isAdvanceDue = false;

  constructor(
    private readonly sender: Sender<T>,
    private readonly settings: CheckpointSettings<T>,
  ) {
    sender.ackSource = this.#progress;
    this.#progress.watchers.add(() => this.advanceSoon());
  }

  get isFull(): boolean {
    return this.#progress.received - this.#passed >= this.settings.maxAheadItems;
  }

  get isBusy(): boolean {
    return !!this.#saving || this.#isAdvanceDue || this.#progress.pending > 0;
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
    this.sender.call(() => this.#saving?.unsubscribe());
  }

  /** Saves what is done, unless the stream gives up. This runs user code. */
  #advance(): void {
    const progress = this.#progress;
    const isComplete = this.isExhausted && progress.pending === 0;
    progress.passIsolated(
      () => isComplete || progress.received - progress.done >= this.settings.maxAheadItems,
    );
    if (progress.done > this.#passed && !this.#saving && !this.sender.isClosed) {
      this.#passed = progress.done;
      this.#save(progress.position);
    }
  }

  #save(position: unknown): void {
    const { sender } = this;
    const { save } = this.settings;
    const saving = (this.#saving = new Subscription());
    const end = (followUp: () => void) => {
      this.#saving = undefined;
      followUp();
      sender.drain();
    };
    const complete = () => end(() => this.advanceSoon());
    const error = (cause: unknown) => end(() => sender.abort(cause));
    try {
      saving.add(resultsOf([save(position)], sender.settings.name).subscribe({ complete, error }));
    } catch (cause) {
      error(cause);
    }
  }
}
