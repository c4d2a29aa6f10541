import { Subscription, type Observable } from 'rxjs';
import { aCountFrom, check, checkOptions, hasMethod, type Rule } from '../base/options';
import { budgetRules, type MemoryBudgetOptions } from './options';
import { SharedPool } from './SharedPool';

/** A budget's figures at one moment. */
export interface BudgetSnapshot {
  /** The size of the pool. */
  readonly bytes: number;
  readonly heldBytes: number;
  readonly streamBytes: number;
  /** How many shares the members have taken. */
  readonly slots: number;
  readonly underPressure: boolean;
}

/**
 * One limit on the bytes that many streams hold. It divides them into shares, which size batches,
 * and keeps them in a pool, which bounds memory and leaves healthy streams room beside stuck ones.
 *
 * It counts measured bytes, not heap; `sizeOf: heapBytes` brings the two close. Its Observables are
 * subscribed only while it is in use, and an error of theirs is a source error to every member.
 *
 * @example
 * ```ts
 * import { batchMapFrom, MemoryBudget } from 'rxjs-batching';
 *
 * const budget = new MemoryBudget({ bytes: 64 * 2 ** 20 });
 * const copy = (rows: AsyncIterable<string>, save: (rows: string[]) => Promise<void>) =>
 *   batchMapFrom(rows, save, { budget });
 * ```
 */
export class MemoryBudget {
  /** @internal */
  readonly pool: SharedPool;

  /**
   * The share now, and each change to it. Giving this to `budgetedBuffer` joins the budget, just
   * as giving the budget itself does; subscribing to it does not.
   */
  readonly streamBytes$: Observable<number>;

  constructor(options?: MemoryBudgetOptions) {
    const pool = new SharedPool(checkOptions('MemoryBudget', options, budgetRules));
    this.pool = pool;
    this.streamBytes$ = Object.assign(pool.streamBytes$, { pool });
  }

  /** The share: `bytes` over the slots taken, within 1 and `maxStreamBytes`. It caps a batch. */
  get streamBytes(): number {
    return this.pool.peek().streamBytes;
  }

  /** All that the members hold: open, waiting, queued, being written and in back-off. */
  get heldBytes(): number {
    return this.pool.heldBytes;
  }

  snapshot(): BudgetSnapshot {
    const { bytes, heldBytes, streamBytes, slots, underPressure } = this.pool.peek();
    return { bytes, heldBytes, streamBytes, slots, underPressure };
  }

  /** Takes shares for a stream that the library does not run, until it is unsubscribed. */
  join(slots = 1): Subscription {
    check('MemoryBudget.join', 'slots', slots, aCountFrom(1));
    this.pool.addSlots(slots);
    return new Subscription(() => this.pool.removeSlots(slots));
  }
}

/** The pool behind a budget or its `streamBytes$`, whichever build made it. */
export function poolOf(value: unknown): SharedPool | undefined {
  const pool = (value as { pool?: SharedPool } | null | undefined)?.pool;
  return hasMethod(pool, 'peek') ? pool : undefined;
}

export const aBudget: Rule = {
  accepts: 'a MemoryBudget',
  test: (value) => !!poolOf(value) && hasMethod(value, 'snapshot'),
};
