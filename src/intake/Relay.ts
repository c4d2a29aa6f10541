import type { Stage } from '../delivery/Link';
import { Progress } from './Progress';

/** A place in the source: how many items had been read, and the position of the last. */
export interface Point {
  readonly count: number;
  readonly position: unknown;
}

/** Past this a new point takes the place of the one before it, which only delays a save. */
const MOST_POINTS = 1000;

/** Holds a checkpoint's points back until a linked stage is done with all that it had by then. */
export class Relay {
  readonly progress: Progress;
  readonly #points: { readonly point: Point; readonly received: number }[] = [];
  /** How many items the stage had received when it was last told to send its open batches. */
  #flushed = 0;

  constructor(private readonly stage: Stage) {
    this.progress = (stage.ackSource ??= new Progress()) as Progress;
  }

  /** Whether a point waits, and the stage may yet let it through. */
  get isBusy(): boolean {
    return this.#points.length > 0 && this.progress.pending > 0;
  }

  /** Takes a point that the stage before is done with, and gives the latest that this one is. */
  pass(point: Point | undefined): Point | undefined {
    const points = this.#points;
    const { received, done } = this.progress;
    if (point && points.length >= MOST_POINTS) points.pop();
    if (point) points.push({ point, received });
    let passed;
    while ((points[0]?.received ?? Infinity) <= done) passed = points.shift();
    return passed?.point;
  }

  /** Has the stage send the open batches that a point waits for. This runs user code. */
  hurry(): void {
    const { received, isHeldByIsolated } = this.progress;
    const [first] = this.#points;
    if (!first || (isHeldByIsolated ? received : first.received) <= this.#flushed) return;
    this.#flushed = received;
    this.stage.flush();
  }
}
