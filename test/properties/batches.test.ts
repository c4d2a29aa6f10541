import fc from 'fast-check';
import { BehaviorSubject, from, map, of, timer, VirtualTimeScheduler } from 'rxjs';
import {
  batchMap,
  batchMapFrom,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  jsonBytes,
  MemoryBudget,
} from '../../src';
import { observe } from '../support/observe';

const cases = fc.record({
  sizes: fc.array(fc.oneof(fc.nat(6), fc.nat(50)), { maxLength: 40, size: 'max' }),
  limits: fc.record({
    maxBytes: fc.integer({ min: 1, max: 40 }),
    maxItems: fc.oneof(fc.integer({ min: 1, max: 8 }), fc.constant(Infinity)),
    itemOverheadBytes: fc.nat(3),
    batchOverheadBytes: fc.nat(5),
    whenOversize: fc.constantFrom('alone', 'drop'),
  }),
  writeMs: fc.nat(3),
  concurrency: fc.integer({ min: 1, max: 3 }),
  keys: fc.integer({ min: 1, max: 3 }),
});

const pushed = (make) => (items, options, delivery) => from(items).pipe(make(options, delivery));
const buffers = {
  bufferByBytes: pushed(({ maxBytes, ...options }) => bufferByBytes(maxBytes, options)),
  bufferTimeOrSize: pushed((options) => bufferTimeOrSize(options)),
  'budgetedBuffer on a BehaviorSubject': pushed((options) =>
    budgetedBuffer(new BehaviorSubject(options.maxBytes), options),
  ),
  'budgetedBuffer on a MemoryBudget': pushed((options) =>
    budgetedBuffer(new MemoryBudget(), options),
  ),
};
const deliveries = {
  batchMap: pushed((options, { write, ...delivery }) =>
    batchMap(write, { ...options, ...delivery, whenOverloaded: 'error' }),
  ),
  batchMapFrom: (items, options, { write, ...delivery }) =>
    batchMapFrom(items, write, { ...options, ...delivery }),
};

describe.each([
  ...Object.entries({ ...buffers, ...deliveries }).map((entry) => [...entry, false]),
  ...Object.entries(deliveries).map(([name, flow]) => [`${name} with keys`, flow, true]),
])('the batches of %s', (_, flow, keyed) => {
  /** Checks each lane of each case: the items that it was given, and what became of them. */
  function always(name, check) {
    const property = fc.property(cases, ({ sizes, limits, writeMs, concurrency, keys }) => {
      const scheduler = new VirtualTimeScheduler();
      const items = sizes.map((size, id) => ({ id, size, lane: keyed ? id % keys : 0 }));
      const dropped = [];
      const options = {
        ...limits,
        scheduler,
        maxAgeMs: Infinity,
        sizeOf: ({ size }) => size,
        onDrop: ({ items }) => dropped.push(...items),
        onWarning() {},
      };
      const write = (batch) =>
        writeMs ? timer(writeMs, scheduler).pipe(map(() => batch)) : of(batch);
      const key = keyed ? ({ lane }) => lane : undefined;
      const seen = observe(flow(items, options, { write, concurrency, key }));
      scheduler.flush();
      expect(seen.ending).toBe('complete');

      const bytesOf = (batch) =>
        batch.reduce(
          (sum, { size }) => sum + size + limits.itemOverheadBytes,
          limits.batchOverheadBytes,
        );
      for (let lane = 0; lane < (keyed ? keys : 1); lane++) {
        const isOwn = (item) => item.lane === lane;
        const batches = seen.values.filter((batch) => batch.every(isOwn));
        check({
          ...limits,
          bytesOf,
          batches,
          items: items.filter(isOwn),
          dropped: dropped.filter(isOwn),
        });
      }
    });
    it(name, () => fc.assert(property, { seed: 7, numRuns: 200 }));
  }

  always('rejoin to the input, less the oversize items if those are dropped', (lane) => {
    const isDropped = (item) =>
      lane.whenOversize === 'drop' && lane.bytesOf([item]) > lane.maxBytes;
    expect(lane.batches.flat()).toEqual(lane.items.filter((item) => !isDropped(item)));
    expect(lane.dropped).toEqual(lane.items.filter(isDropped));
  });

  always('fit their limits, but for an item alone, and are never empty', (lane) => {
    const fits = (batch) =>
      batch.length === 1 ||
      (batch.length > 1 && batch.length <= lane.maxItems && lane.bytesOf(batch) <= lane.maxBytes);
    expect(lane.batches.filter((batch) => !fits(batch))).toEqual([]);
  });

  always('are full, but for the last', ({ batches, bytesOf, maxBytes, maxItems }) => {
    const isFull = (batch, [next]) =>
      batch.length === maxItems ||
      bytesOf(batch) === maxBytes ||
      bytesOf([...batch, next]) > maxBytes;
    expect(batches.slice(0, -1).filter((batch, at) => !isFull(batch, batches[at + 1]))).toEqual([]);
  });
});

it('a JSON array of a batch takes at most maxBytes, with framing of 1 and 1', () => {
  const rows = fc.array(fc.jsonValue({ maxDepth: 1, stringUnit: 'grapheme' }), { size: 'medium' });
  const property = fc.property(rows, fc.integer({ min: 2, max: 300 }), (rows, maxBytes) => {
    const framing = { itemOverheadBytes: 1, batchOverheadBytes: 1 };
    const { values } = observe(
      from(rows).pipe(bufferByBytes(maxBytes, { sizeOf: jsonBytes, ...framing })),
    );
    const isOver = (batch) => Buffer.byteLength(JSON.stringify(batch)) > maxBytes;
    expect(values.filter((batch) => batch.length > 1 && isOver(batch))).toEqual([]);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});
