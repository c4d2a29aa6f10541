import { BatchingError, RetryableError } from '../base/errors';
import {
  aByteLimit,
  aDelay,
  aFunction,
  anObservableInput,
  check,
  checkOptions,
  describe,
  oneOf,
  refusal,
  type Rule,
} from '../base/options';
import { batchRules } from '../batching/options';
import { BOOKKEEPING_BYTES } from '../delivery/bookkeeping';
import type { BatchContext } from '../delivery/Context';
import { collapseRules, deliveryRules, waitingRules } from '../delivery/options';
import { batchwise, type SenderSettings } from '../delivery/settings';
import type { BatchMapOptions } from '../operators/batchMap';
import { idOf, type Origin } from './format';
import { toJson } from './serialize';
import { Space } from './Space';
import { aStore, type Store } from './Store';

/** What an outbox's write is told. */
export interface DurableContext extends BatchContext {
  /**
   * One for each item: unique, and the same over restarts, so a receiver can tell a repeat. A merged
   * item has its newest part's.
   */
  readonly ids: readonly string[];
}

/** The defaults are those of `batchMap`, except that retries and throttled waits have no end. */
export interface DurableBatchMapOptions<T> extends Omit<
  BatchMapOptions<T>,
  'priorityOf' | 'whenFailed' | 'ordered'
> {
  /** `fileStore(folder)`, `indexedDbStore(name)`, `memoryStore()` for tests, or your own. */
  readonly store: Store;
  /**
   * `'keep'` retries every failure but one that blames the items, which are set aside in the store.
   * With the others, a batch that is refused for good is deleted by `'drop'`, while `'error'` ends
   * the stream and leaves it for the next start. Default: `'keep'`.
   */
  readonly whenFailed?: 'keep' | 'error' | 'drop' | undefined;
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
  /**
   * If it throws, that item is dropped as `failed`. Default: JSON, which keeps an Error's message
   * and refuses a Map, a Set, a Blob and binary data.
   */
  readonly serialize?: ((item: T) => string) | undefined;
  /** If it throws, `whenFailed` applies to that item. Default: `JSON.parse`. */
  readonly deserialize?: ((text: string) => T) | undefined;
}

/** Those of `durableBatchMap`. A queue always keeps what fails, and has no source to end. */
export interface DurableQueueOptions<T> extends Omit<
  DurableBatchMapOptions<T>,
  'whenFailed' | 'graceMs' | 'whenOverloaded'
> {
  /**
   * When an item finds no room, `add` errors; or with `'dropOldest'` older items make room.
   * Default: `'drop'`.
   */
  readonly whenOverloaded?: 'drop' | 'dropOldest' | 'error' | undefined;
}

/** An item as the sender has it. One that was never stored has no origin. */
export interface Envelope<T> extends Partial<Origin> {
  readonly item: T;
  readonly key?: unknown;
}

/** The options, checked and filled in once for all of an operator's subscriptions. */
export type OutboxSettings<T> = ReturnType<typeof outboxSettings<T>>;

type Write<T> = (items: T[], context: DurableContext) => unknown;

export function outboxSettings<T>(
  name: 'durableBatchMap' | 'DurableQueue',
  write: Write<T>,
  given: DurableBatchMapOptions<T> | DurableQueueOptions<T>,
) {
  const isQueue = name === 'DurableQueue';
  const whenOverloaded = oneOf('drop', 'dropOldest', 'error');
  const rules: Record<string, Rule> = {
    store: aStore,
    whenOverloaded,
    maxStoredBytes: aByteLimit,
    commitMs: aDelay,
    onStored: aFunction,
    serialize: aFunction,
    deserialize: aFunction,
    ...batchRules(),
    ...deliveryRules(),
    ...waitingRules(),
    ...collapseRules(),
    whenFailed: oneOf('keep', 'error', 'drop'),
  };
  if (isQueue) {
    delete rules.whenFailed;
    delete rules.graceMs;
  }
  const options = checkOptions(name, given as DurableBatchMapOptions<T>, rules);
  check(name, 'store', options.store, aStore);
  if (!isQueue) check(name, 'whenOverloaded', options.whenOverloaded, whenOverloaded);
  const { store, maxStoredBytes = 64 * 2 ** 20, whenFailed = 'keep', graceMs = 5000 } = options;
  const { blockBytes = 1 } = store;
  if (maxStoredBytes < blockBytes) {
    throw refusal(name, 'maxStoredBytes', `at least a block of ${blockBytes}`, maxStoredBytes);
  }
  return {
    name,
    isQueue,
    options,
    whenFailed,
    sending: sendingOf(name, write, { ...options, whenFailed, graceMs }),
    space: new Space(maxStoredBytes, blockBytes),
    commitMs: options.commitMs ?? 10,
    serialize: options.serialize ?? toJson,
    deserialize: options.deserialize ?? ((text: string) => JSON.parse(text) as T),
  } as const;
}

function statusOf(error: unknown): number {
  const { status } = Object(error) as { status?: unknown };
  return typeof status === 'number' ? status : NaN;
}

/** Whether the receiver refuses the sender or the address, which says nothing of the items. */
export function blamesSender(error: unknown): boolean {
  const status = statusOf(error);
  const { redirected } = Object(error) as { redirected?: unknown };
  return (
    !!redirected || [401, 403, 404, 405, 407].includes(status) || (status >= 300 && status < 400)
  );
}

/** A write that gave nothing to wait for may have sent its items, and would at every retry. */
class NoResultError extends TypeError {}

function isWorthRetrying(error: unknown, keeps: boolean): boolean {
  if (error instanceof RetryableError || blamesSender(error)) return true;
  if (!keeps) return error instanceof BatchingError && error.code === 'timeout';
  const status = statusOf(error);
  const blamesItems = [400, 409, 413, 422].includes(status) || (status >= 200 && status < 300);
  return !blamesItems && !(error instanceof NoResultError);
}

/** The sender's settings. It has envelopes, and the user's functions get the items in them. */
function sendingOf<T>(
  name: string,
  write: Write<T>,
  options: DurableBatchMapOptions<T>,
): SenderSettings<Envelope<T>> {
  const { whenFailed, retry } = options;
  const settings = batchwise<T>(
    name,
    write as (items: T[], context: BatchContext) => unknown,
    { ...options, whenOverloaded: 'drop', whenFailed: whenFailed === 'error' ? 'error' : 'drop' },
    'pulled',
  );
  const { sizeOf, collapseBy, combine, onDrop } = settings;
  const count = retry?.count ?? Infinity;
  const asked = retry?.shouldRetry && settings.retry.shouldRetry;
  const hasTickets = settings.hasTickets || options.whenOverloaded === 'dropOldest';
  const itemsOf = (envelopes: readonly Envelope<T>[]) => envelopes.map(({ item }) => item);
  return {
    ...settings,
    write(envelopes, context) {
      const ids = (envelopes as Origin[] & typeof envelopes).map(idOf);
      const result = write(itemsOf(envelopes), Object.assign(context, { ids }));
      if (typeof result === 'string' || anObservableInput.test(result)) return result;
      const accepts = anObservableInput.accepts;
      throw new NoResultError(
        `${name}: the write's result must be ${accepts}; got ${describe(result)}`,
      );
    },
    sizeOf: sizeOf && (({ item }) => sizeOf(item)),
    key: settings.key && (({ key }) => key),
    collapseBy: collapseBy && (({ item }) => collapseBy(item)),
    combine: combine && ((older, newer) => ({ ...newer, item: combine(older.item, newer.item) })),
    priorityOf: undefined,
    onDrop: onDrop && ((drop) => onDrop({ ...drop, items: itemsOf(drop.items) })),
    whenOverloaded: options.whenOverloaded,
    outlivesBadItems: true,
    hasTickets,
    itemBookkeepingBytes:
      BOOKKEEPING_BYTES.item + BOOKKEEPING_BYTES.ack + (hasTickets ? BOOKKEEPING_BYTES.ticket : 0),
    retry: {
      ...settings.retry,
      count,
      maxThrottledMs:
        retry?.maxThrottledMs ?? (count === Infinity ? Infinity : settings.retry.maxThrottledMs),
      shouldRetry: asked
        ? (error) => (whenFailed === 'drop' && blamesSender(error)) || asked(error)
        : (error) => isWorthRetrying(error, whenFailed === 'keep'),
    },
  };
}
