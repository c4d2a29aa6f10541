import { interval, NEVER, range, concatMap, take, timer, VirtualTimeScheduler } from 'rxjs';
import { batchMap, batchMapFrom, MemoryBudget } from '../../src';
import { seeded } from './seeded';

const POOL_BYTES = 2 * 2 ** 20;

/** Runs `count` streams on one budget until nothing moves. The first `hanging` never finish a write. */
function contend({ count, hanging = 0, concurrency = 1, stream }) {
  const scheduler = new VirtualTimeScheduler();
  const random = seeded(count);
  const budget = new MemoryBudget({ bytes: POOL_BYTES });
  const result = { finished: 0, writes: 0, fullWrites: 0, dropped: 0, peakBytes: 0 };
  const shareBytes = Math.floor(POOL_BYTES / (count * (concurrency + 1)));

  for (let at = 0; at < count; at++) {
    // What the same items would take in full batches, counted as they are written.
    let fillBytes = Infinity;
    const write = (sizes) => {
      result.writes++;
      result.peakBytes = Math.max(result.peakBytes, budget.heldBytes);
      for (const size of sizes) {
        if ((fillBytes += size) <= shareBytes) continue;
        result.fullWrites++;
        fillBytes = size;
      }
      return at < hanging ? NEVER : timer(10 + Math.floor(random() * 30), scheduler);
    };
    const options = {
      budget,
      concurrency,
      scheduler,
      maxAgeMs: Infinity,
      sizeOf: (size) => size,
      onDrop: ({ items }) => (result.dropped += items.length),
      onWarning: () => {},
    };
    stream(write, options, random).subscribe({ complete: () => result.finished++ });
  }
  scheduler.flush();
  return result;
}

const pulling =
  (largest, extra = {}) =>
  (write, options, random) => {
    const length = Math.ceil((8 * POOL_BYTES) / largest);
    const sizes = Array.from({ length }, () => 100 + Math.floor(random() * (largest - 100)));
    return batchMapFrom(sizes, write, { ...options, ...extra });
  };

describe.each([4, 16])('%i pull sources on 2 MiB', (count) => {
  describe.each([2000, 40_000])('with items of up to %i bytes', (largest) => {
    test.each([
      [1, Infinity],
      [4, Infinity],
      [1, 5],
    ])('finish in nearly full batches at concurrency %i, maxAgeMs %d', (concurrency, maxAgeMs) => {
      const result = contend({ count, concurrency, stream: pulling(largest, { maxAgeMs }) });
      expect(result).toMatchObject({ finished: count, dropped: 0 });
      expect(result.writes / result.fullWrites).toBeLessThanOrEqual(1.1);
      expect(result.peakBytes).toBeLessThanOrEqual(POOL_BYTES + count * largest);
    });

    test.each([1, count / 2, count - 1])('finish beside %i whose writes hang', (hanging) => {
      const result = contend({ count, hanging, stream: pulling(largest) });
      expect(result).toMatchObject({ finished: count - hanging, dropped: 0 });
    });
  });

  test('finish beside one whose write hangs, with keys too', () => {
    const result = contend({
      count,
      hanging: 1,
      stream: pulling(2000, { key: (size) => size % 50 }),
    });
    expect(result).toMatchObject({ finished: count - 1, dropped: 0 });
  });
});

describe.each([4, 16])('%i pushed streams on 2 MiB', (count) => {
  test.each([0.5, 1, 3])('write nearly full batches at %d times their capacity', (load) => {
    const shareBytes = POOL_BYTES / count / 2;
    const stream = (write, options) =>
      interval(1, options.scheduler).pipe(
        take(1000),
        concatMap(() => range(4)),
        // A write takes 25 ms on average, in which 100 items arrive.
        concatMap(() => [Math.round((load * shareBytes) / 100)]),
        batchMap(write, { ...options, whenOverloaded: 'drop' }),
      );
    const result = contend({ count, stream });
    expect(result.finished).toBe(count);
    expect(result.writes / result.fullWrites).toBeLessThanOrEqual(1.1);
    expect(result.peakBytes).toBeLessThanOrEqual(1.25 * POOL_BYTES);
    if (load < 1) expect(result.dropped).toBe(0);
  });
});
