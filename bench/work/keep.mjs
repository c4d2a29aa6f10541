/** A full backlog whose every item gives way to a newcomer. Setting: count. */
import { BehaviorSubject, Subject } from 'rxjs';
import { batchMap, MemoryBudget } from '../../dist/index.mjs';
import { timed } from '../meters.mjs';
import { finished, ITEM_BYTES, results, sizeOf } from './common.mjs';

const WARM_UP_ITEMS = 1000;
const PRIORITIES = 1000;

/** A prime that divides no count, so its multiples visit every id once. */
const STRIDE = 7919;

const itemsOf = (count, isNew) =>
  Array.from({ length: count }, (_, at) => {
    const id = isNew ? (at * STRIDE) % count : at;
    const priority = ((at * STRIDE) % PRIORITIES) + (isNew ? PRIORITIES : 0);
    return { id, priority, isNew, bytes: ITEM_BYTES };
  });

/** A pass counts the newcomers that are written, less any of the backlog that is. */
async function displace(arrivals, count, options) {
  let kept = 0;
  const write = (batch) => {
    for (const { isNew } of batch) kept += isNew ? 1 : -1;
    return results.promise();
  };
  const pauseWhen = new BehaviorSubject(true);
  const source = new Subject();
  const operator = batchMap(write, {
    ...options,
    sizeOf,
    pauseWhen,
    maxItems: 100,
    maxQueuedItems: count,
    budget: new MemoryBudget({ bytes: 10 * count * ITEM_BYTES }),
    whenOverloaded: 'drop',
    onWarning() {},
  });
  const ending = finished(source.pipe(operator));
  for (const item of arrivals) source.next(item);
  pauseWhen.next(false);
  source.complete();
  await ending;
  return kept;
}

const displacing =
  (options) =>
  ({ count }) => {
    const arrivals = new Map(
      [WARM_UP_ITEMS, count].map((n) => [n, [...itemsOf(n, false), ...itemsOf(n, true)]]),
    );
    return timed(count, (n) => displace(arrivals.get(n), n, options), {
      warmUpCount: WARM_UP_ITEMS,
    });
  };

export const contenders = {
  collapsing: displacing({ collapseBy: (item) => item.id }),
  evicting: displacing({ priorityOf: (item) => item.priority }),
};
