import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { rebalanceSpans } from '../../src/spread';

const KEYS = 60;

/** The stretches between random cuts of the key space. */
const stretches = fc
  .uniqueArray(fc.nat(KEYS), { maxLength: 40, size: 'max' })
  .map((cuts) => cuts.sort((a, b) => a - b))
  .map((cuts) => cuts.slice(1).map((end, at) => ({ start: cuts[at], end })));
const picks = fc.array(fc.nat(9), { minLength: KEYS, maxLength: KEYS });

const keysOf = ({ spans }) =>
  spans.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at));
const allKeys = (partitions) => partitions.flatMap(keysOf).sort((a, b) => a - b);
const holds = ({ start, end }, key) => start <= key && key < end;

/** Counted key by key: a part of a range begins wherever the key before is not in it too. */
const countRanges = (keys, ranges) =>
  keys.filter((key) =>
    ranges.some((range) => holds(range, key) && !(holds(range, key - 1) && keys.includes(key - 1))),
  ).length;

/** Spans and ranges are cut apart from each other, so they straddle, and both have gaps. */
const worlds = fc
  .tuple(stretches, picks, stretches, picks, fc.integer({ min: 1, max: 6 }), fc.nat(30))
  .map(([spans, owners, allRanges, gaps, size, percent]) => {
    const ranges = allRanges.filter((_, at) => gaps[at] !== 9);
    const ownerOf = (at) => [0, 0, 0, 0, 1, 1, 1, 2, 3, 4][owners[at]];
    const partitions = Array.from({ length: size }, (_, id) => {
      const own = spans.filter((_, at) => ownerOf(at) === id).reverse();
      return { id, spans: own, rangeCount: countRanges(keysOf({ spans: own }), ranges) };
    });
    const total = partitions.reduce((sum, { rangeCount }) => sum + rangeCount, 0);
    const target = Math.ceil(((100 + percent) * total) / (100 * size));
    return { partitions, ranges, target, sensitivity: percent / 100 };
  });

function rebalance({ partitions, ranges, sensitivity }, onVisit = () => {}) {
  return rebalanceSpans(partitions, {
    sensitivity,
    *rangesOf({ start, end }) {
      for (const range of ranges.filter((range) => range.start < end && range.end > start)) {
        onVisit();
        yield range;
      }
    },
  });
}

const always = (name, check) =>
  test(name, () => fc.assert(fc.property(worlds, check), { seed: 4, numRuns: 1000 }));

always('the same keys come out, each once', (world) => {
  expect(allKeys(rebalance(world))).toEqual(allKeys(world.partitions));
});

always('every count is the true one, and none is over the target', (world) => {
  for (const partition of rebalance(world)) {
    expect(partition.rangeCount).toBe(countRanges(keysOf(partition), world.ranges));
    expect(partition.rangeCount).toBeLessThanOrEqual(world.target);
  }
});

always('partitions keep their order, and their spans are sorted and apart', (world) => {
  const result = rebalance(world);
  expect(result.map(({ id }) => id)).toEqual(world.partitions.map(({ id }) => id));
  for (const { spans } of result) {
    const edges = spans.flatMap(({ start, end }) => [start, end]);
    expect(edges).toEqual([...new Set(edges)].sort((a, b) => a - b));
  }
});

always('only partitions over the target lose keys, and they end exactly on it', (world) => {
  rebalance(world).forEach((after, at) => {
    const before = world.partitions[at];
    if (before.rangeCount > world.target) expect(after.rangeCount).toBe(world.target);
    else expect(keysOf(after)).toEqual(expect.arrayContaining(keysOf(before)));
  });
});

always('the input is untouched, and the result shares no object with it', (world) => {
  const objectsOf = (partitions) => partitions.flatMap((p) => [p, p.spans, ...p.spans]);
  const before = JSON.stringify(world);
  const given = new Set([...objectsOf(world.partitions), ...world.ranges]);
  expect(objectsOf(rebalance(world)).filter((object) => given.has(object))).toEqual([]);
  expect(JSON.stringify(world)).toBe(before);
});

always('only the ranges that move are visited', (world) => {
  const onVisit = jest.fn();
  rebalance(world, onVisit);
  const surpluses = world.partitions.map(({ rangeCount }) =>
    Math.max(0, rangeCount - world.target),
  );
  expect(onVisit).toHaveBeenCalledTimes(surpluses.reduce((a, b) => a + b));
});

test('three million ranges move in a 24 MB heap', () => {
  const script = `
    const { rebalanceSpans } = require('./src/spread');
    const idle = { spans: [], rangeCount: 0 };
    const result = rebalanceSpans([{ spans: [{ start: 0, end: 4e6 }], rangeCount: 4e6 }, idle, idle, idle], {
      sensitivity: 0,
      *rangesOf({ start, end }) {
        for (let key = start; key < end; key++) yield { start: key, end: key + 1 };
      },
    });
    console.log(JSON.stringify(result.map(({ spans }) => spans)));`;
  const output = execFileSync(
    process.execPath,
    ['--max-old-space-size=24', '--require', 'tsx/cjs', '--eval', script],
    { cwd: `${__dirname}/../..`, encoding: 'utf8' },
  );
  expect(JSON.parse(output)).toEqual(
    [3e6, 2e6, 1e6, 0].map((start) => [{ start, end: start + 1e6 }]),
  );
}, 60_000);
