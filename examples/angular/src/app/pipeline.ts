import { inject, Injectable, NgZone } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import {
  auditTime,
  BehaviorSubject,
  EMPTY,
  finalize,
  interval,
  map,
  merge,
  mergeMap,
  range,
  scan,
  share,
  switchMap,
  tap,
  timer,
} from 'rxjs';
import { batchMap, BatchMetrics, MemoryBudget } from 'rxjs-batching';
import { outsideZone } from 'rxjs-batching/browser';

export const KiB = 1024;
export const WINDOW_MS = 20_000;
const TICK_MS = 20;
const SAMPLE_MS = 200;
const ROUND_TRIP_MS = 40;

/** The pipeline's state at one moment, and what happened since the sample before. */
export interface Sample {
  readonly atMs: number;
  readonly ledger: ReturnType<BatchMetrics['snapshot']>;
  readonly pool: ReturnType<MemoryBudget['snapshot']>;
  /** The deepest since then: a single reading would beat against the rhythm of the writes. */
  readonly queueDepth: number;
  readonly dropped: number;
  readonly batches: readonly { atMs: number; bytes: number; trigger: string }[];
}

/** Made-up events, through the real `batchMap`, into a made-up writer. */
@Injectable({ providedIn: 'root' })
export class Pipeline {
  readonly eventsPerSecond$ = new BehaviorSubject(600);
  readonly writerBytesPerSecond$ = new BehaviorSubject(320 * KiB);
  readonly budgetBytes$ = new BehaviorSubject(256 * KiB);

  private readonly scheduler = outsideZone(inject(NgZone));
  private readonly metrics = new BatchMetrics();
  private readonly budget = new MemoryBudget({ bytes: this.budgetBytes$ });
  private itemsBeingWritten = 0;
  private deepest = 0;
  private newBatches: Sample['batches'][number][] = [];

  /** An event is just its size in bytes, 250 on average. */
  private readonly events$ = this.eventsPerSecond$.pipe(
    switchMap((rate) =>
      rate === 0
        ? EMPTY
        : interval(TICK_MS, this.scheduler).pipe(map(() => (rate * TICK_MS) / 1000)),
    ),
    mergeMap((mean) => range(Math.floor(mean * (0.5 + Math.random()) + Math.random()))),
    map(() => 50 + Math.round(Math.random() * 400)),
    share(),
  );

  private readonly writes$ = this.events$.pipe(
    batchMap((sizes) => this.write(sizes), {
      budget: this.budget,
      maxAgeMs: 200,
      sizeOf: (size) => size,
      whenOverloaded: 'drop',
      onWarning: () => undefined, // The chart shows the drops.
      metrics: this.metrics,
      scheduler: this.scheduler,
    }),
  );

  private readonly flushes$ = this.metrics.flushes$.pipe(
    tap(({ bytes, trigger }) =>
      this.newBatches.push({ atMs: this.scheduler.now(), bytes, trigger }),
    ),
  );

  /** The last 20 seconds. Only activity makes a sample, so an idle page runs no timer. */
  readonly samples = toSignal(
    merge(this.flushes$, this.writes$, this.events$, this.budgetBytes$).pipe(
      auditTime(SAMPLE_MS, this.scheduler),
      scan((past: Sample[]) => {
        const latest = this.sample(past.at(-1));
        return [...past.filter(({ atMs }) => atMs > latest.atMs - WINDOW_MS), latest];
      }, []),
    ),
    { initialValue: [] },
  );

  private write(sizes: number[]) {
    const bytes = sizes.reduce((sum, size) => sum + size);
    const takesMs = ROUND_TRIP_MS + (1000 * bytes) / this.writerBytesPerSecond$.value;
    this.noteDepth();
    this.itemsBeingWritten += sizes.length;
    return timer(takesMs, this.scheduler).pipe(
      finalize(() => (this.itemsBeingWritten -= sizes.length)),
    );
  }

  private noteDepth(): number {
    const depth = this.metrics.snapshot().heldItems - this.itemsBeingWritten;
    return (this.deepest = Math.max(this.deepest, depth));
  }

  private sample(before: Sample | undefined): Sample {
    const ledger = this.metrics.snapshot();
    const queueDepth = this.noteDepth();
    this.deepest = 0;
    return {
      atMs: this.scheduler.now(),
      ledger,
      pool: this.budget.snapshot(),
      queueDepth,
      dropped: ledger.dropped - (before?.ledger.dropped ?? 0),
      batches: this.newBatches.splice(0),
    };
  }
}
