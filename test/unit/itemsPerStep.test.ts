import { from, mergeMap } from 'rxjs';
import { batchMapFrom, MemoryBudget } from '../../src';
import { itemsPerStep } from '../../src/spread';

test.each([
  [1, 10_000],
  [2, 20_000],
  [16, 160_000],
])('a step for %d workers holds %d items', (workers, items) => {
  expect(itemsPerStep({ workers })).toBe(items);
});

test('a pool with no worker yet still gets a step of one share', () => {
  expect(itemsPerStep({ workers: 0, maxItemsPerWorker: 7 })).toBe(7);
});

test('maxItemsPerWorker sets the share of each worker', () => {
  expect(itemsPerStep({ workers: 3, maxItemsPerWorker: 1, maxItems: undefined })).toBe(3);
});

test.each([1, 1_000_000, Infinity])('an explicit cap of %d wins', (maxItems) => {
  expect(itemsPerStep({ workers: 4, maxItemsPerWorker: 100, maxItems })).toBe(maxItems);
});

test.each([
  [undefined, 'workers must be an integer, 0 or more; got undefined'],
  [{ workers: -1 }, 'workers must be an integer, 0 or more; got -1'],
  [{ workers: 1.5 }, 'workers must be an integer, 0 or more; got 1.5'],
  [{ workers: 1, maxItems: 0 }, 'maxItems must be an integer, 1 or more, or Infinity; got 0'],
  [{ workers: 1, maxItemsPerWorker: 0 }, 'maxItemsPerWorker must be an integer, 1 or more'],
  [{ workers: 1, max: 5 }, "unknown option 'max'"],
])('%j is refused', (options, message) => {
  expect(() => itemsPerStep(options)).toThrow(`itemsPerStep: ${message}`);
});

test('inputs on one budget share a byte cap per step, and it widens as they end', async () => {
  const MiB = 2 ** 20;
  const options = {
    budget: new MemoryBudget({ bytes: 32 * MiB }),
    maxBytes: 8 * MiB,
    maxItems: itemsPerStep({ workers: 8 }),
    maxAgeMs: Infinity,
    sizeOf: () => MiB / 4,
  };
  const steps = [];
  const ends = [];
  const runStep = (items) => new Promise((end) => (steps.push(items.length / 4), ends.push(end)));
  async function* input(items) {
    yield* Array(items).keys();
  }
  const inputs = [400, ...Array(15).fill(8)].map(input);

  jest.useFakeTimers();
  const job = from(inputs)
    .pipe(mergeMap((items) => batchMapFrom(items, runStep, options)))
    .subscribe();
  await jest.runAllTimersAsync();
  expect(steps).toEqual(Array(16).fill(1));

  while (ends.length) {
    ends.splice(0).forEach((end) => end());
    await jest.runAllTimersAsync();
  }
  expect(Math.max(...steps)).toBe(8);
  expect(job.closed).toBe(true);
});
