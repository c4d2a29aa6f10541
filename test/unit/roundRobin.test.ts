import { groupBy, map, merge, mergeMap, Subject } from 'rxjs';
import { roundRobin } from '../../src/spread';

test('workers take turns, a run each, and then the first has its turn again', () => {
  const next = roundRobin({ workers: 3, runLength: 2 });
  expect(Array.from({ length: 8 }, next)).toEqual([0, 0, 1, 1, 2, 2, 0, 0]);
});

test('a run is 1,000 items by default', () => {
  const keys = Array.from({ length: 2001 }, roundRobin({ workers: 2 }));
  expect([keys.indexOf(1), keys.lastIndexOf(1)]).toEqual([1000, 1999]);
});

test('a lone worker gets everything', () => {
  expect(Array.from({ length: 3 }, roundRobin({ workers: 1, runLength: 1 }))).toEqual([0, 0, 0]);
});

describe('with 16 workers and 100 interleaved streams', () => {
  const STEP = 20_000;

  /** The busiest worker's part of each of ten steps. */
  function busiestShares(keyForStream) {
    const streams = Array.from({ length: 100 }, () => new Subject());
    const loads = Array.from({ length: 10 }, () => Array(16).fill(0));
    merge(...streams.map((stream) => stream.pipe(groupBy(keyForStream()))))
      .pipe(mergeMap((group) => group.pipe(map((record) => [record, group.key]))))
      .subscribe(([record, worker]) => loads[Math.floor(record / STEP)][worker]++);
    for (let record = 0; record < 10 * STEP; record++) streams[record % 100].next(record);
    return loads.map((load) => Math.max(...load) / STEP);
  }

  test('one shared counter gives the busiest worker a tenth of each 20,000 records', () => {
    const shared = roundRobin({ workers: 16 });
    expect(busiestShares(() => shared)).toEqual(Array(10).fill(0.1));
  });

  test('a counter for each stream gives it over nine tenths', () => {
    expect(Math.min(...busiestShares(() => roundRobin({ workers: 16 })))).toBeGreaterThan(0.9);
  });
});

test.each([
  [{}, 'workers must be an integer, 1 or more; got undefined'],
  [{ workers: 0 }, 'workers must be an integer, 1 or more; got 0'],
  [{ workers: Infinity }, 'workers must be an integer, 1 or more; got Infinity'],
  [{ workers: 2, runLength: 0 }, 'runLength must be an integer, 1 or more, or Infinity; got 0'],
  [{ workers: 2, run: 5 }, "unknown option 'run'"],
])('%j is refused', (options, message) => {
  expect(() => roundRobin(options)).toThrow(`roundRobin: ${message}`);
});
