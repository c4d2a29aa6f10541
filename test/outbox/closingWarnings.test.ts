import { mergeAll, NEVER, of, timer, VirtualTimeScheduler } from 'rxjs';
import { batchMapFrom } from '../../src';
import { durableBatchMap, memoryStore } from '../../src/outbox';
import { observe } from '../support/observe';

it('a full outbox that ends sums what it then drops into one warning', () => {
  const scheduler = new VirtualTimeScheduler();
  const lines = Array.from({ length: 3000 }, (_, at) => `${at}`.padEnd(80));
  const [warned, dropped] = [[], []];
  const outbox = durableBatchMap(() => NEVER, {
    store: memoryStore(),
    maxStoredBytes: 20_000,
    whenOverloaded: 'error',
    scheduler,
    onDrop: ({ items }) => dropped.push(items.length),
    onWarning: (warning) => warned.push(warning.dropped),
  });
  const options = { stopOn: timer(500, scheduler), graceMs: 1000, scheduler, onWarning() {} };
  observe(batchMapFrom(lines, (batch) => of(batch), options).pipe(mergeAll(), outbox));
  scheduler.flush();

  const sum = (counts) => counts.reduce((a, b) => a + b, 0);
  expect(dropped.length).toBeGreaterThan(10);
  expect(sum(warned)).toBe(sum(dropped));
  // The first drop is told at once.
  expect(warned).toHaveLength(2);
});
