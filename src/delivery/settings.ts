import { aFunction, check, refusal } from '../base/options';
import { batchSettings, type BatchOptions } from '../batching/options';
import { DEFAULT_POOL_BYTES } from '../budget/options';
import { BOOKKEEPING_BYTES } from './bookkeeping';
import type { BatchContext, WriteContext } from './Context';
import { boundOf, gatesOf } from './Limiter';
import type {
  CollapseOptions,
  DeliveryOptions,
  OrderOptions,
  PriorityOptions,
  WaitingOptions,
} from './options';
import { retryPolicy } from './retry';

type AnyOptions<T> = BatchOptions<T> &
  DeliveryOptions<T> &
  WaitingOptions &
  CollapseOptions<T> &
  PriorityOptions<T> &
  OrderOptions & {
    readonly whenOverloaded?: 'drop' | 'dropOldest' | 'error' | undefined;
  };

/** How items come: from an Observable, from a source that can wait, or one by one from callers. */
type Arrival = 'pushed' | 'pulled' | 'called';

/** What an operator brings to its settings, beside the user's options. */
interface Traits<T> {
  readonly name: string;
  /** Calls the user's write with a batch's items. */
  readonly write: (items: readonly T[], context: BatchContext) => unknown;
  readonly defaultQueuedItems: number;
  readonly privateBytes: number;
  readonly arrival: Arrival;
}

/** A delivery operator's options, checked and filled in once for all of its subscriptions. */
export type SenderSettings<T> = ReturnType<typeof senderSettings<T>>;

/** Settings for an operator that writes one item a call. */
export function itemwise<T>(
  name: string,
  write: (item: T, context: WriteContext) => unknown,
  options: AnyOptions<T>,
): SenderSettings<T> {
  check(name, 'write', write, aFunction);
  return senderSettings(
    { ...options, maxItems: 1 },
    {
      name,
      write: (items, context) => write(items[0] as T, context),
      defaultQueuedItems: 1000,
      privateBytes: Infinity,
      arrival: 'pushed',
    },
  );
}

/** Settings for an operator that writes batches, on a private budget unless it is given one. */
export function batchwise<T>(
  name: string,
  write: (items: T[], context: BatchContext) => unknown,
  options: AnyOptions<T>,
  arrival: Arrival,
): SenderSettings<T> {
  const { maxBytes = 2 ** 20, maxItems = 10_000, maxAgeMs = 50 } = options;
  if (!options.budget && maxBytes === Infinity) {
    throw refusal(name, 'maxBytes', 'finite unless a budget is given', maxBytes);
  }
  check(name, 'write', write, aFunction);
  return senderSettings(
    { ...options, maxBytes, maxItems, maxAgeMs },
    {
      name,
      // A copy, so that nothing that the write does to its array can lose an item.
      write: (items, context) => write(items.slice(), context),
      defaultQueuedItems: 1_000_000,
      privateBytes: Math.max(DEFAULT_POOL_BYTES, 2 * maxBytes * (concurrencyOf(options) + 1)),
      arrival,
    },
  );
}

function senderSettings<T>(options: AnyOptions<T>, traits: Traits<T>) {
  const { name, defaultQueuedItems, arrival } = traits;
  const { budget, key, collapseBy, combine, priorityOf, whenOverloaded = 'drop' } = options;
  const { maxQueuedItems = defaultQueuedItems, maxWaitingItems = defaultQueuedItems } = options;
  const { whenFailed = 'error', ordered = false } = options;
  const concurrency = concurrencyOf(options);
  const gates = gatesOf(options.limiter);
  const windowBytes = boundOf(gates, 'batchBytes');
  const maxItems = Math.min(options.maxItems ?? Infinity, boundOf(gates, 'batchItems'));
  const hasCallers = arrival === 'called';
  const isBudgeted = !!budget || windowBytes < Infinity;
  const batch = batchSettings(
    name,
    { ...options, maxItems },
    { isBudgeted, keepsSizes: true, hasCallers },
  );
  if (batch.sizeOf && concurrency === Infinity) {
    const cause = budget || batch.maxBytes < Infinity ? 'a budget' : 'a limiter of bytes';
    throw refusal(name, 'concurrency', `finite where ${cause} applies`, concurrency);
  }
  if (combine && !collapseBy) {
    throw new TypeError(`${name}: combine needs collapseBy, to tell which items to combine`);
  }
  if (ordered && key) {
    throw new TypeError(`${name}: ordered cannot be given with key, whose lanes pass each other`);
  }
  const evicts =
    whenOverloaded === 'dropOldest' ? ('older' as const) : priorityOf && ('lower' as const);
  const hasTickets = !!evicts || !!collapseBy || hasCallers;
  return {
    write: traits.write,
    concurrency,
    gates,
    // Apart from `maxBytes`, since an item that only a limiter finds too large is not oversize.
    maxBatchBytes: Math.min(batch.maxBytes, windowBytes),
    maxQueuedItems,
    maxWaitingItems,
    queueCapacity: maxQueuedItems + (arrival === 'pulled' ? 0 : maxWaitingItems),
    waitMs: options.waitMs ?? 50,
    whenOverloaded,
    pool: budget?.pool,
    privateBytes: traits.privateBytes,
    isPulled: arrival === 'pulled',
    /** Whether it holds at most a batch for each slot, so that its shares bound it. */
    isBounded: arrival === 'pulled' && !key,
    itemBookkeepingBytes:
      BOOKKEEPING_BYTES.item +
      (hasTickets ? BOOKKEEPING_BYTES.ticket : 0) +
      (hasCallers ? BOOKKEEPING_BYTES.caller : 0),
    key,
    collapseBy,
    combine,
    priorityOf,
    evicts,
    hasTickets,
    ordered,
    timeoutMs: options.timeoutMs,
    retry: retryPolicy(name, options.retry, hasCallers ? 'callers' : whenFailed),
    whenFailed,
    pauseWhen: options.pauseWhen,
    graceMs: options.graceMs ?? Infinity,
    givenScheduler: options.scheduler,
    // Last: V8 gives each object that begins with a spread a shape of its own, and every item pays.
    ...batch,
  };
}

function concurrencyOf<T>({ concurrency, limiter }: AnyOptions<T>): number {
  const adaptiveMax = boundOf(gatesOf(limiter), 'concurrency');
  return concurrency ?? (adaptiveMax < Infinity ? adaptiveMax : 1);
}
