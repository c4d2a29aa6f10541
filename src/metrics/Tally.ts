import { defer, of, Subject, take, type Observable, type TimestampProvider } from 'rxjs';
import { Queue } from '../base/Queue';
import { Histogram } from './Histogram';
import { LiveCount } from './LiveCount';
import { Load } from './Load';
import { noDrops } from './reports';
import type { Flush, FlushOutcome, FlushTrigger, MetricsSnapshot } from './reports';

/** What a report in `flushes$` needs of a batch, as it was when it was handed on. */
export interface FlushedBatch {
  readonly count: number;
  readonly bytes: number;
  readonly trigger: FlushTrigger | undefined;
  readonly openedAt: number | undefined;
  /** A buffer's batch has neither of these, nor has one that was cancelled. */
  readonly sentAt?: number | undefined;
  readonly attempts?: number;
}

/** The counters behind a `BatchMetrics`, as streams write to them. */
export class Tally {
  #submitted = 0;
  #processed = 0;
  #dropped = 0;
  readonly #droppedBy = noDrops();
  #retried = 0;
  #collapsed = 0;
  #kept = 0;
  #heldBytes = 0;
  #depth = 0;
  #deepest = 0;
  readonly #latency = new Histogram();
  readonly #flushes = new Subject<Flush>();
  readonly #unannounced = new Queue<Flush>();
  readonly #idle = new Subject<void>();
  readonly #liveHeldItems = new LiveCount(() => this.#heldItems);

  readonly load = new Load();

  readonly heldItems$ = this.#liveHeldItems.values$;

  readonly flushes$: Observable<Flush> = this.#flushes.asObservable();

  readonly idle$: Observable<void> = defer(() =>
    this.#heldItems > 0 ? this.#idle.pipe(take(1)) : of(undefined),
  );

  get queueDepth(): number {
    return this.#depth;
  }

  get #heldItems(): number {
    return this.#submitted - this.#processed - this.#dropped - this.#kept;
  }

  /** Returns whether that is news to announce. */
  submit(count = 1): boolean {
    this.#submitted += count;
    return this.#liveHeldItems.isObserved;
  }

  collapse(growthBytes: number): void {
    this.#collapsed++;
    this.#heldBytes += growthBytes;
  }

  enqueue(bytes: number): void {
    this.#depth++;
    this.#heldBytes += bytes;
  }

  /** A peak can only end here, so it is noted only here. */
  dequeue(count: number): void {
    this.#deepest = Math.max(this.#deepest, this.#depth);
    this.#depth -= count;
  }

  retry(count: number): void {
    this.#retried += count;
  }

  /** Items have left for good, and freed `bytes`. */
  settle(outcome: FlushOutcome, count: number, bytes: number): void {
    this.#heldBytes -= bytes;
    if (outcome === 'processed') {
      this.#processed += count;
    } else {
      this.#dropped += count;
      this.#droppedBy[outcome] += count;
    }
  }

  keep(count: number): void {
    this.#kept += count;
  }

  /** A batch has settled. */
  reportFlush(batch: FlushedBatch, outcome: FlushOutcome, clock: TimestampProvider): void {
    const { count, bytes, sentAt, openedAt = 0, trigger = 'end' } = batch;
    const attempts = batch.attempts ?? (outcome === 'processed' ? 1 : 0);
    const latencyMs = sentAt === undefined ? 0 : Math.max(0, clock.now() - sentAt);
    if (attempts > 0) this.#latency.add(latencyMs);
    if (!this.#flushes.observed) return;
    const ageMs = Math.max(0, (sentAt ?? clock.now()) - openedAt);
    const flush = { itemCount: count, bytes, trigger, ageMs, latencyMs, attempts, outcome };
    this.#unannounced.push(flush);
  }

  /** Tells subscribers one piece of news; false if there was none. This runs user code. */
  announce(): boolean {
    if (this.#liveHeldItems.announce()) return true;
    const flush = this.#unannounced.shift();
    if (flush) this.#flushes.next(flush);
    else if (this.#idle.observed && this.#heldItems === 0) this.#idle.next();
    else return false;
    return true;
  }

  snapshot(): MetricsSnapshot {
    return {
      submitted: this.#submitted,
      processed: this.#processed,
      dropped: this.#dropped,
      droppedBy: { ...this.#droppedBy },
      retried: this.#retried,
      collapsed: this.#collapsed,
      kept: this.#kept,
      heldItems: this.#heldItems,
      heldBytes: this.#heldBytes,
      queueDepthHighWatermark: Math.max(this.#deepest, this.#depth),
      flushLatencyMs: this.#latency.summary(),
    };
  }
}
