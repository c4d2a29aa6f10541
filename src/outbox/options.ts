import {
  aByteLimit,
  aDelay,
  aFunction,
  check,
  checkOptions,
  oneOf,
  refusal,
} from '../base/options';
import { batchRules } from '../batching/options';
import type { BatchContext } from '../delivery/Context';
import { collapseRules, deliveryRules, waitingRules } from '../delivery/options';
import { batchwise } from '../delivery/settings';
import type { BatchMapOptions } from '../operators/batchMap';
import { aStore, type Store } from './Store';

export const NAME = 'durableBatchMap';

/** The defaults are those of `batchMap`, except that retries and throttled waits have no end. */
export interface DurableBatchMapOptions<T> extends Omit<BatchMapOptions<T>, 'priorityOf'> {
  /** `fileStore(folder)`, `indexedDbStore(name)`, `memoryStore()` for tests, or your own. */
  readonly store: Store;
  /**
   * When a batch is refused for good: `'drop'` deletes it and carries on, and `'error'` ends the
   * stream and keeps it, so that the next start meets it again.
   */
  readonly whenFailed: 'error' | 'drop';
  /** How long to go on delivering after the source ends. The rest is kept. Default: 5,000. */
  readonly graceMs?: number | undefined;
  /**
   * The most that the store takes, disk blocks counted. Past it, or with the disk or quota full,
   * `whenOverloaded` applies. Default: 64 MiB.
   */
  readonly maxStoredBytes?: number | undefined;
  /** The longest that an item waits for its group's commit to begin. Default: 10. */
  readonly commitMs?: number | undefined;
  /** Gets the items that now survive a crash, in the order of their arrival. */
  readonly onStored?: ((items: T[]) => void) | undefined;
  /** If it throws, that item is dropped as `failed`. Default: `JSON.stringify`. */
  readonly serialize?: ((item: T) => string) | undefined;
  /** If it throws, `whenFailed` applies to that item. Default: `JSON.parse`. */
  readonly deserialize?: ((text: string) => T) | undefined;
}

/** The options, checked and filled in once for all of an operator's subscriptions. */
export type OutboxSettings<T> = ReturnType<typeof outboxSettings<T>>;

export function outboxSettings<T>(
  write: (items: T[], context: BatchContext) => unknown,
  given: DurableBatchMapOptions<T>,
) {
  const rules = {
    store: aStore,
    whenOverloaded: oneOf('drop', 'dropOldest', 'error'),
    maxStoredBytes: aByteLimit,
    commitMs: aDelay,
    onStored: aFunction,
    serialize: aFunction,
    deserialize: aFunction,
    ...batchRules(),
    ...deliveryRules(),
    ...waitingRules(),
    ...collapseRules(),
  };
  const options = checkOptions(NAME, given, rules);
  for (const required of ['store', 'whenOverloaded', 'whenFailed'] as const) {
    check(NAME, required, options[required], rules[required]);
  }
  const { store, maxStoredBytes = 64 * 2 ** 20 } = options;
  const { blockBytes = 1 } = store;
  if (maxStoredBytes < blockBytes) {
    throw refusal(NAME, 'maxStoredBytes', `at least a block of ${blockBytes}`, maxStoredBytes);
  }
  return {
    options,
    delivery: deliveryOf(write, options),
    store,
    blockBytes,
    maxStoredBytes,
    commitMs: options.commitMs ?? 10,
    graceMs: options.graceMs ?? 5000,
    serialize: options.serialize ?? ((item: T) => JSON.stringify(item)),
    deserialize: options.deserialize ?? ((text: string) => JSON.parse(text) as T),
  } as const;
}

/** The outbox itself times the grace, and judges which errors end the stream. */
function deliveryOf<T>(
  write: (items: T[], context: BatchContext) => unknown,
  options: DurableBatchMapOptions<T>,
) {
  const settings = batchwise<T>(NAME, write, { ...options, whenOverloaded: 'drop' }, 'pulled');
  const given = options.retry;
  const policy = settings.retry;
  const count = given?.count ?? Infinity;
  const maxThrottledMs =
    given?.maxThrottledMs ?? (count === Infinity ? Infinity : policy.maxThrottledMs);
  return {
    ...settings,
    outlivesBadItems: true,
    hasTickets: true,
    retry: { ...policy, count, maxThrottledMs },
    graceMs: Infinity,
  };
}
