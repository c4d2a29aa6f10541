// How far a store's room and an outbox's memory go. bench/soak/outbox-backlogs.mjs has the full sizes.
import { concatMap, EMPTY, map, NEVER, noop, of, range, throwError } from 'rxjs';
import { timer, VirtualTimeScheduler } from 'rxjs';
import { BatchMetrics } from '../../src';
import { durableBatchMap, memoryStore } from '../../src/outbox';
import { Disk } from './Disk';
import { entriesOf, numbers, paused, run } from './runOutbox';

const MIB = 2 ** 20;
const down = () => throwError(() => new Error('down'));
/** It takes 100 bytes as JSON. */
const eventOf = (number) => String(number).padEnd(98);

/** Has `count` items arrive one by one, `everyMs` apart in virtual time. */
function trickle({ count, everyMs, itemOf = eventOf, write, ...options }) {
  const [scheduler, metrics] = [new VirtualTimeScheduler(), new BatchMetrics()];
  const all = { scheduler, metrics, whenOverloaded: 'drop', onWarning: noop, ...options };
  const arrive = (number) =>
    (everyMs ? timer(everyMs, scheduler) : of(0)).pipe(map(() => itemOf(number)));
  range(count).pipe(concatMap(arrive), durableBatchMap(write, all)).subscribe();
  scheduler.flush();
  return metrics.snapshot();
}

describe.each([
  ['appends', true],
  ['has five methods', false],
])('in a store that %s, with blocks of 4 KiB', (_, appends) => {
  const storeOn = (disk) => ({ ...disk.plainStore(appends), blockBytes: 4096 });

  it.each([
    ['each in a commit of its own', 20],
    ['all at once', 0],
  ])('1 MiB holds 60%% in items of 100 bytes that come %s', (_, everyMs) => {
    const [disk, count] = [new Disk(), Math.ceil((0.6 * MIB) / 100)];
    const options = { store: storeOn(disk), maxStoredBytes: MIB, waitMs: 0 };
    expect(trickle({ ...options, count, everyMs, write: down })).toMatchObject({ kept: count });
    const blocks = [...disk.records.values()].map(({ length }) => Math.ceil(length / 4096));
    expect(blocks.reduce((sum, more) => sum + more) * 4096).toBeLessThanOrEqual(MIB);
  });

  it('a tenant that is down takes only its own room, and no other’s item is dropped or repeated', async () => {
    const [store, delivered] = [storeOn(new Disk()), []];
    const key = (event) => Number(event) % 100;
    const write = (events) => (key(events[0]) ? of(delivered.push(...events.map(Number))) : down());
    const options = { store, key, write, maxStoredBytes: MIB / 4 };
    expect(trickle({ ...options, count: 20_000, everyMs: 1 })).toMatchObject({ dropped: 0 });
    const { written } = await run(EMPTY, store, { key });
    expect(delivered.sort((a, b) => a - b)).toEqual(numbers(0, 20_000).filter((it) => it % 100));
    expect(written.map(Number)).toEqual(numbers(0, 200).map((it) => it * 100));
  });
});

it('a stuck lane holds two batches in memory, and what is stored behind its backlog goes on', async () => {
  const [store, metrics] = [memoryStore(), new BatchMetrics()];
  await run(range(20_000).pipe(map((number) => `A${number}`)), store, paused);
  let mostHeld = 0;
  const write = ([first]) => {
    mostHeld = Math.max(mostHeld, metrics.snapshot().heldBytes);
    return first[0] === 'A' ? down() : of(0);
  };
  const options = { store, metrics, write, key: ([tenant]) => tenant, sizeOf: () => 1 };
  trickle({ ...options, maxItems: 50, count: 20, everyMs: 1, itemOf: (number) => `B${number}` });
  expect(metrics.snapshot()).toMatchObject({ processed: 20, kept: 20_000 });
  expect(mostHeld).toBe(2 * 50 + 20);
});

it('lanes that were passed over catch up, each in its order', async () => {
  const store = memoryStore();
  await run(range(5000), store, paused);
  const key = (number) => (number < 2000 ? 0 : number % 7);
  const write = () => new Promise(setImmediate);
  const { written } = await run(EMPTY, store, { key, write, maxItems: 20, concurrency: 3 });
  const byLane = (all) => all.toSorted((a, b) => key(a) - key(b));
  expect(byLane(written)).toEqual(byLane(numbers(0, 5000)));
});

describe("'dropOldest'", () => {
  const small = { maxStoredBytes: 20_000, whenOverloaded: 'dropOldest' };

  it('with collapseBy gives up as few as will do, so an id keeps its newest value', async () => {
    const [store, sizes] = [memoryStore(), []];
    const collapseBy = (event) => Number(event) % 10;
    const onDrop = ({ items }) => void sizes.push(items.map(Number));
    const options = { ...small, ...paused, store, collapseBy, onDrop, write: () => NEVER };
    const { kept } = trickle({ ...options, count: 300, everyMs: 20 });
    expect(sizes.flat()).toEqual(numbers(0, 300 - kept));
    expect(Math.max(...sizes.map(({ length }) => length))).toBeLessThanOrEqual(2);
    expect(kept).toBeGreaterThan(120);
    const { written } = await run(EMPTY, store, { collapseBy });
    expect(written.map(Number).sort()).toEqual(numbers(290, 300));
  });

  it('gives up what is set aside before anything older', async () => {
    const store = memoryStore();
    const write = ([event], { reject }) => (Number(event) ? of(reject(0, 'bad')) : NEVER);
    await run([0, 1].map(eventOf), store, { write, maxItems: 1, concurrency: 2, graceMs: 20 });
    expect((await entriesOf(store)).map(({ state }) => state)).toEqual(['pending', 'failed']);
    const dropped = [];
    const onDrop = ({ items }) => void dropped.push(...items.map(Number));
    const itemOf = (number) => eventOf(number + 2);
    trickle({ ...small, ...paused, store, onDrop, itemOf, write, count: 200, everyMs: 20 });
    expect(dropped.slice(0, 3)).toEqual([1, 0, 2]);
  });
});
