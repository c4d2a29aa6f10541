import fc from 'fast-check';
import { Histogram } from '../../src/metrics/Histogram';

function summaryOf(durations) {
  const histogram = new Histogram();
  for (const ms of durations) histogram.add(ms);
  return histogram.summary();
}

it.each([
  [[], { count: 0, sum: 0, max: 0, p50: 0, p99: 0 }],
  [[0, 0, 7], { count: 3, sum: 7, max: 7, p50: 0, p99: 7 }],
  [[30, 10], { count: 2, sum: 40, max: 30, p50: 10, p99: 30 }],
  [[2 ** 33], { count: 1, sum: 2 ** 33, max: 2 ** 33, p50: 2 ** 33, p99: 2 ** 33 }],
])('a Histogram summarises %j', (durations, summary) => {
  expect(summaryOf(durations)).toEqual(summary);
});

it('the 99th percentile leaves out the slowest hundredth and no more', () => {
  expect(summaryOf([...Array(99).fill(1), 9])).toMatchObject({ p99: 1, max: 9 });
  expect(summaryOf([...Array(98).fill(1), 9])).toMatchObject({ p99: 9, max: 9 });
});

it('close durations share a bucket, which is what keeps its memory constant', () => {
  expect(summaryOf([1000.5, 1000]).p50).toBe(1000.5);
});

it('a percentile is a measured value, at most 5% over the true one', () => {
  const ms = fc.integer({ min: -300, max: 3000 }).map((power) => 1.005 ** power);
  const property = fc.property(fc.array(ms, { minLength: 1, size: 'large' }), (durations) => {
    const summary = summaryOf(durations);
    const sorted = durations.toSorted((a, b) => a - b);
    expect(summary.max).toBe(sorted.at(-1));
    for (const percent of [50, 99]) {
      const exact = sorted[Math.ceil((sorted.length * percent) / 100) - 1];
      const given = summary[`p${percent}`];
      expect(durations).toContain(given);
      expect(given).toBeGreaterThanOrEqual(exact);
      expect(given).toBeLessThanOrEqual(exact * 1.05);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
