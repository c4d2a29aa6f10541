import { interval, NEVER, Subject, timer, VirtualTimeScheduler } from 'rxjs';
import { batchMap, BatchMetrics, MemoryBudget } from '../../src';
import { seeded } from './seeded';

const MiB = 2 ** 20;

/**
 * 5,000 tenants share one operator on 8 MiB and send items of 1 KB: 2,000 a second together, and
 * each big tenant 5,000 a second from its `from` on. A healthy write takes 2 to 8 ms.
 */
function simulate({ big, concurrency, seconds }) {
  const scheduler = new VirtualTimeScheduler(undefined, seconds * 1000);
  const random = seeded(1);
  const budget = new MemoryBudget({ bytes: 8 * MiB });
  const metrics = new BatchMetrics();
  const dropped = { big: 0, others: 0 };
  let peakBytes = 0;

  const write = ([tenant]) =>
    scheduler.now() >= big[tenant]?.hangsAt
      ? NEVER
      : timer(2 + Math.floor(random() * 7), scheduler);
  const source = new Subject();
  source
    .pipe(
      batchMap(write, {
        budget,
        concurrency,
        metrics,
        scheduler,
        key: (tenant) => tenant,
        sizeOf: () => 1024,
        whenOverloaded: 'drop',
        onWarning: () => {},
        onDrop: ({ items }) => items.forEach((tenant) => dropped[big[tenant] ? 'big' : 'others']++),
      }),
    )
    .subscribe();

  interval(1, scheduler).subscribe(() => {
    big.forEach(({ from }, tenant) => {
      for (let sent = 0; sent < 5 && scheduler.now() >= from; sent++) source.next(tenant);
    });
    for (let sent = 0; sent < 2; sent++) {
      source.next(big.length + Math.floor(random() * (5000 - big.length)));
    }
    peakBytes = Math.max(peakBytes, budget.heldBytes);
  });
  scheduler.flush();
  return { dropped, peakBytes, processed: metrics.snapshot().processed };
}

test('with healthy writes, no tenant loses an item', () => {
  const { dropped, processed } = simulate({ big: [{ from: 0 }], concurrency: 16, seconds: 10 });
  expect(dropped).toEqual({ big: 0, others: 0 });
  expect(processed).toBeGreaterThan(69_000);
});

test("when the big tenant's write hangs, it uses most of the pool and the others lose nothing", () => {
  const big = [{ from: 0, hangsAt: 1000 }];
  const { dropped, peakBytes } = simulate({ big, concurrency: 16, seconds: 10 });
  expect(dropped.others).toBe(0);
  expect(dropped.big).toBeGreaterThan(35_000);
  expect(peakBytes).toBeGreaterThan(6 * MiB);
  expect(peakBytes).toBeLessThanOrEqual(10 * MiB);
});

test.each([200, 2000])(
  'when ten big tenants hang %i ms apart, the others lose nothing',
  (apartMs) => {
    const big = Array.from({ length: 10 }, (_, at) => ({
      from: at * apartMs,
      hangsAt: at * apartMs + 100,
    }));
    const seconds = (10 * apartMs) / 1000 + 3;
    const { dropped, peakBytes } = simulate({ big, concurrency: 26, seconds });
    expect(dropped.others).toBe(0);
    expect(dropped.big).toBeGreaterThan(100_000);
    expect(peakBytes).toBeLessThanOrEqual(10 * MiB);
  },
  60_000,
);
