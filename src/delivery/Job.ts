import type { Subscription } from 'rxjs';
import type { Batch } from '../batching/Batch';
import type { Attempt } from './Attempt';
import type { Lane } from './Lane';

/** A batch from its first attempt until it settles. A partial retry is a new job. */
export class Job<T> {
  /** The attempt that is running. Any other is over, and is not listened to. */
  attempt: Attempt<T> | undefined = undefined;
  /** The running attempt's timeout, or else the back-off. */
  timer: Subscription | undefined = undefined;
  /** How the last attempt ended. */
  reason: 'failed' | 'unconfirmed' = 'failed';
  error: unknown = undefined;
  #id: string | undefined;

  constructor(
    readonly lane: Lane<T>,
    readonly batch: Batch<T>,
  ) {}

  /** 128 random bits. `randomUUID` would do, but pages served over plain HTTP lack it. */
  get id(): string {
    return (this.#id ??= Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) =>
      word.toString(16).padStart(8, '0'),
    ).join(''));
  }
}
