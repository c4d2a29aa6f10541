import { Subject, type SchedulerLike } from 'rxjs';
import { Queue } from '../base/Queue';
import { Histogram } from './Histogram';
import { noDrops, type Flush, type FlushOutcome, type FlushTrigger } from './reports';

/** What the tally reads of a batch that has settled. */
interface SettledBatch {
  readonly items: readonly unknown[];
  readonly bytes: number;
  readonly trigger: FlushTrigger | undefined;
  readonly openedAt: number | undefined;
}

/** What it reads of that batch's last attempt. */
interface LastAttempt {
  readonly number: number;
  readonly sentAt: number | undefined;
  readonly acceptedItems: number;
}

/** The counters behind a `BatchMetrics`, as the operators write to them. */
export class Tally {
  submitted = 0;
  processed = 0;
  dropped = 0;
  readonly droppedBy = noDrops();
  retried = 0;
  heldBytes = 0;
  readonly latency = new Histogram();
  readonly flushes = new Subject<Flush>();
  readonly idle = new Subject<void>();
  #depth = 0;
  #deepest = 0;
  readonly #unannounced = new Queue<Flush>();

  get heldItems(): number {
    return this.submitted - this.processed - this.dropped;
  }

  get highWatermark(): number {
    return Math.max(this.#deepest, this.#depth);
  }

  submit(): void {
    this.submitted++;
  }

  /** An item is now held. */
  enqueue(bytes: number): void {
    this.#depth++;
    this.heldBytes += bytes;
  }

  /** Held items were handed on or given up. A peak can only end here, so it is noted only here. */
  dequeue(count: number): void {
    this.#deepest = this.highWatermark;
    this.#depth -= count;
  }

  /** Items have left for good, and freed `bytes`. */
  count(outcome: FlushOutcome, count: number, bytes: number): void {
    this.heldBytes -= bytes;
    if (outcome === 'processed') {
      this.processed += count;
    } else {
      this.dropped += count;
      this.droppedBy[outcome] += count;
    }
  }

  /** A batch has settled. It had no attempt if a buffer emitted it, or if it was never handed on. */
  flushed(
    batch: SettledBatch,
    outcome: FlushOutcome,
    clock: SchedulerLike,
    last?: LastAttempt,
  ): void {
    const attempts = last?.number ?? Number(outcome === 'processed');
    const sentAt = last?.sentAt;
    const latencyMs = sentAt === undefined ? 0 : Math.max(0, clock.now() - sentAt);
    if (attempts) this.latency.add(latencyMs);
    if (!this.flushes.observed) return;
    const { bytes, openedAt = 0, trigger = 'end' } = batch;
    const itemCount = batch.items.length + (last?.acceptedItems ?? 0);
    const ageMs = Math.max(0, (sentAt ?? clock.now()) - openedAt);
    this.#unannounced.push({ itemCount, bytes, trigger, ageMs, latencyMs, attempts, outcome });
  }

  /** Tells subscribers one piece of news; false if there was none. This runs user code. */
  announce(): boolean {
    const flush = this.#unannounced.shift();
    if (flush) this.flushes.next(flush);
    else if (this.idle.observed && !this.heldItems) this.idle.next();
    else return false;
    return true;
  }
}
