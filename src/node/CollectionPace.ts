const GAP_MS = 1000;

/** After a collection that freed nothing. Any longer, and a release could go unseen for 2 s. */
const FRUITLESS_GAP_MS = 1500;

/** A collection has freed something if under this much of the memory is left. */
const FRUITFUL_UNDER = 0.99;

/** The gap is at least this many times the last collection, which a large heap makes slow. */
const GAP_PER_PAUSE = 3;

/** A clock set forward during a collection must not put the next one off for good. */
const MAX_GAP_MS = 30_000;

/** Says when a monitor may force its next collection. */
export class CollectionPace {
  private waitedMs = Infinity;
  private pauseMs = 0;
  private shareBefore = 0;
  private freedSome = false;

  get isDue(): boolean {
    const gapMs = this.freedSome ? GAP_MS : FRUITLESS_GAP_MS;
    return this.waitedMs >= Math.max(gapMs, Math.min(this.pauseMs * GAP_PER_PAUSE, MAX_GAP_MS));
  }

  wait(ms: number): void {
    this.waitedMs += ms;
  }

  /** Any later reading counts for the last collection: Buffers are freed in the background. */
  saw(share: number): void {
    this.freedSome ||= share < this.shareBefore * FRUITFUL_UNDER;
  }

  collected(shareBefore: number, pauseMs: number): void {
    this.waitedMs = 0;
    this.pauseMs = pauseMs;
    this.shareBefore = shareBefore;
    this.freedSome = false;
  }
}
