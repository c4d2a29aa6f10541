import { aFunction, checkOptions, oneOf } from '../base/options';
import { reportUnhandled } from '../base/unhandled';
import { batchRules, type BatchOptions } from '../batching/options';
import type { BatchContext } from '../delivery/Context';
import { collapseRules, deliveryRules, priorityRules, waitingRules } from '../delivery/options';
import type {
  CollapseOptions,
  DeliveryOptions,
  PriorityOptions,
  WaitingOptions,
} from '../delivery/options';
import { batchwise } from '../delivery/settings';

/** The options of `batchMap` but `whenFailed`. Here `maxAgeMs` defaults to 0, and none is required. */
export interface BatchQueueOptions<T, Response = unknown, Result = Response>
  extends
    BatchOptions<T>,
    Omit<DeliveryOptions<T>, 'whenFailed'>,
    WaitingOptions,
    CollapseOptions<T>,
    PriorityOptions<T> {
  /**
   * Picks one call's result out of the write's last value. `index` is the item's place in the array
   * that the write was given. Default: the whole response.
   */
  readonly resultOf?: ((response: Response, item: T, index: number) => Result) | undefined;
  /**
   * Which call errors when there is no room: the new one with `'drop'`, or with `'dropOldest'` the
   * oldest that no write has had. Default: `'drop'`.
   */
  readonly whenOverloaded?: 'drop' | 'dropOldest' | undefined;
}

export const NAME = 'BatchQueue';

/** Checks a queue's options, and turns them into the settings of a delivery that nothing ends. */
export function queueSettings<T, Response, Result>(
  write: (items: T[], context: BatchContext) => unknown,
  options: BatchQueueOptions<T, Response, Result> | undefined,
) {
  const rules = {
    ...batchRules(),
    ...deliveryRules(),
    ...waitingRules(),
    ...collapseRules(),
    ...priorityRules(),
  };
  const { resultOf, ...checked } = checkOptions(NAME, options, {
    resultOf: aFunction,
    whenOverloaded: oneOf('drop', 'dropOldest'),
    ...Object.fromEntries(Object.entries(rules).filter(([name]) => name !== 'whenFailed')),
  });
  const settings = batchwise<T>(
    NAME,
    write,
    { maxAgeMs: 0, ...checked, whenFailed: 'drop' },
    'called',
  );
  const { retry } = settings;
  settings.retry = {
    ...retry,
    shouldRetry: safely(retry.shouldRetry),
    shouldSplit: retry.shouldSplit && safely(retry.shouldSplit),
  };
  return { settings, resultOf };
}

/** One that throws has no stream to end here, and counts as a no. */
const safely = (ask: (error: unknown) => boolean) => (error: unknown) => {
  try {
    return ask(error);
  } catch (thrown) {
    reportUnhandled(thrown);
    return false;
  }
};
