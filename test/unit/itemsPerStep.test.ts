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
