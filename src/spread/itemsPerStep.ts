import { aCountFrom, aLimitFrom, check, checkOptions, type Rules } from '../base/options';

/** What decides the size of a step. */
export interface ItemsPerStepOptions {
  /** How many workers share a step. 0 counts as 1, so a pool that is still starting gets work. */
  readonly workers: number;
  /** The most items for each worker. Default 10,000. */
  readonly maxItemsPerWorker?: number | undefined;
  /** The size of a step whatever the number of workers. */
  readonly maxItems?: number | undefined;
}

/**
 * How many items to take in one step that several workers share: `maxItems` if given, else
 * `maxItemsPerWorker` for each worker.
 *
 * @example
 * ```ts
 * import { bufferTimeOrSize } from 'rxjs-batching';
 * import { itemsPerStep } from 'rxjs-batching/spread';
 *
 * const inSteps = bufferTimeOrSize({ maxItems: itemsPerStep({ workers: 4 }) }); // 40,000
 * ```
 */
export function itemsPerStep(options: ItemsPerStepOptions): number {
  const rules: Rules<ItemsPerStepOptions> = {
    workers: aCountFrom(0),
    maxItemsPerWorker: aLimitFrom(1),
    maxItems: aLimitFrom(1),
  };
  const checked = checkOptions('itemsPerStep', options, rules);
  const { workers, maxItemsPerWorker = 10_000, maxItems } = checked;
  check('itemsPerStep', 'workers', workers, rules.workers);
  return maxItems ?? maxItemsPerWorker * Math.max(1, workers);
}
