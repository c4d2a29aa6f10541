import type { DrainLoop } from '../base/DrainLoop';
import type { Queue } from '../base/Queue';
import { Batcher, openBytesOf } from '../batching/Batcher';
import type { BatchSettings } from '../batching/options';
import { OpenPlace } from '../budget/Largest';
import type { Attempt } from './Attempt';
import type { Lanes } from './Lanes';
import type { WaitingLine } from './WaitingRoom';

/** All that is held for one key, or for a whole subscription that has no keys. */
export class Lane<T> extends Batcher<T> {
  /** Admitted and not yet settled. */
  heldBytes = 0;
  holdsOutsized = false;
  /** Admitted and not yet handed to a write. */
  queuedItems = 0;
  /** Batches that were handed to a write and have not settled. */
  jobs = 0;
  /** Those of them that are being written, and not in back-off. */
  writes = 0;
  /** Those whose back-off is over. They go before any newer batch. */
  retries: Queue<Attempt<T>> | undefined = undefined;
  /** The items that wait to be admitted, if any do. */
  line: WaitingLine<T> | undefined = undefined;
  awaitsTurn = false;
  readonly openPlace: OpenPlace<Lane<T>> = new OpenPlace(this);

  constructor(
    loop: DrainLoop,
    settings: BatchSettings<T>,
    private readonly lanes: Lanes<T>,
    readonly key: unknown,
  ) {
    super(loop, settings, settings.maxItems > 1);
  }

  get openBytes(): number | undefined {
    return openBytesOf(this);
  }

  get holdsNothing(): boolean {
    return !this.queuedItems && !this.jobs;
  }

  /** Whether it holds no more than an open batch that is not yet due. */
  get isFilling(): boolean {
    return !this.jobs && !this.hasDueBatch;
  }

  /** Whether its own jobs leave it room for another. */
  get mayStartJob(): boolean {
    return this.jobs < this.lanes.jobsPerLane;
  }

  /** Whether its next item would be its next write, with only a slot to wait for. */
  get isReady(): boolean {
    return this.queuedItems === 0 && this.mayStartJob;
  }

  get hasWork(): boolean {
    return (this.retries?.size ?? 0) > 0 || (this.hasDueBatch && this.mayStartJob);
  }

  get hasDueBatch(): boolean {
    return this.size > 0 || this.open?.trigger !== undefined;
  }

  protected override onDue(): void {
    this.lanes.review(this);
  }
}
