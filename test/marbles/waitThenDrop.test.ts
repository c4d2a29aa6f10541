import { EMPTY, mergeMap, range } from 'rxjs';
import { BatchMetrics, MemoryBudget, waitThenDrop } from '../../src';
import { test } from '../support/scenario';

describe('waitThenDrop', () => {
  test('writes one item at a time, in order, and completes after the last', (t) => {
    t.flow(waitThenDrop(t.write(3), t.options()), {
      source: '-abc|',
      subs: '  ^---!',
      result: '----a--b--(c|)',
      writes: 'a@1 b@4 c@7',
      aborts: '',
      timers: '',
    });
  });

  test('emits all that a write emits, and frees its slot only when it completes', (t) => {
    const first = t.cold('-x-y--|');
    t.flow(waitThenDrop(t.write(1, { a: first }), t.options()), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-x-y---(b|)',
      writes: 'a@0 b@6',
    });
    t.expectSubs(first, '^-----!');
  });

  test('counts a write that completes without a value as a success', (t) => {
    t.flow(waitThenDrop(t.write(EMPTY), t.options()), {
      source: 'ab|',
      subs: '  ^-!',
      result: '--|',
      writes: 'a@0 b@1',
    });
  });

  test('runs up to concurrency writes at once, and starts them in order', (t) => {
    t.flow(waitThenDrop(t.write(3, { a: 9 }), t.options({ concurrency: 2 })), {
      source: 'abcd|',
      subs: '  ^---!',
      result: '----b--c-a(d|)',
      writes: 'a@0 b@1 c@4 d@7',
    });
  });

  test('starts every write at once with a concurrency of Infinity', (t) => {
    t.flow(waitThenDrop(t.write(5), t.options({ concurrency: Infinity })), {
      source: 'abc|',
      subs: '  ^--!',
      result: '-----ab(c|)',
      writes: 'a@0 b@1 c@2',
    });
  });

  test('drops an item that finds no room for 50 ms by default', (t) => {
    t.flow(waitThenDrop(t.write(100), t.options({ maxQueuedItems: 1 })), {
      source: 'a@0 b@1 x@2 |@300',
      subs: '^@0 !@300',
      result: 'a@100 b@200 |@300',
      drops: ['x overload@52'],
      timers: '2-52',
    });
    return () => expect(t.dropErrors).toStrictEqual({ x: undefined });
  });

  test('admits the first waiting item when there is room, and times the rest as before', (t) => {
    t.flow(waitThenDrop(t.write(100, { a: 30 }), t.options({ maxQueuedItems: 0 })), {
      source: 'ax@0 y@10 z@20 |@200',
      subs: '^@0 !@200',
      result: 'a@30 x@130 |@200',
      writes: 'a@0 x@30',
      drops: ['y overload@60', 'z overload@70'],
    });
  });

  test('admits waiting items first in, first out, and clears their timers', (t) => {
    t.flow(waitThenDrop(t.write(4), t.options({ maxQueuedItems: 1 })), {
      source: 'abcd-e|',
      subs: '  ^-----!',
      result: '----a---b---c---d---(e|)',
      timers: '2-12',
    });
  });

  test('drops only what is left of a burst when its wait is over', (t) => {
    t.flow(waitThenDrop(t.write(20), t.options({ maxQueuedItems: 0 })), {
      source: 'abcde@0 f@20 |@99',
      subs: '^@0 !@99',
      result: 'a@20 b@40 c@60 f@80 |@99',
      drops: ['de overload@50'],
    });
  });

  test('never drops an admitted item, however long it is queued', (t) => {
    t.flow(waitThenDrop(t.write(60_000), t.options({ maxQueuedItems: 1, waitMs: 1 })), {
      source: 'ab|',
      subs: '  ^-!',
      result: 'a@60000 b|@120000',
    });
  });

  test('drops at once with a waitMs of 0', (t) => {
    t.flow(waitThenDrop(t.write(4), t.options({ maxQueuedItems: 1, waitMs: 0 })), {
      source: 'abx--c|',
      subs: '  ^-----!',
      result: '----a---b---(c|)',
      drops: ['x overload@2'],
      timers: '',
    });
  });

  test('waits without a timer for as long as it takes with a waitMs of Infinity', (t) => {
    t.flow(waitThenDrop(t.write(9000), t.options({ maxQueuedItems: 0, waitMs: Infinity })), {
      source: 'ab|',
      subs: '  ^-!',
      result: 'a@9000 b|@18000',
      timers: '',
    });
  });

  test('drops the new item at once when the waiting room is full', (t) => {
    t.flow(waitThenDrop(t.write(5), t.options({ maxQueuedItems: 0, maxWaitingItems: 2 })), {
      source: 'abcx--dy|',
      subs: '  ^-------!',
      result: '-----a----b----c----(d|)',
      drops: ['x overload@3', 'y overload@7'],
    });
  });

  test('admits only what can start at once with a maxQueuedItems of 0', (t) => {
    const options = { maxQueuedItems: 0, maxWaitingItems: 0, concurrency: 2 };
    t.flow(waitThenDrop(t.write(4), t.options(options)), {
      source: 'abx---c|',
      subs: '  ^------!',
      result: '----ab----(c|)',
      drops: ['x overload@2'],
    });
  });

  test('lets an item wait its full time after the source has completed', (t) => {
    t.flow(waitThenDrop(t.write(5), t.options({ maxQueuedItems: 0, waitMs: 6 })), {
      source: 'abx|',
      subs: '  ^--!',
      result: '-----a----(b|)',
      drops: ['x overload@8'],
    });
  });

  test('queues 1,000 items and lets 1,000 more wait by default', (t) => {
    const metrics = new BatchMetrics();
    const options = t.options({ metrics, onDrop: undefined });
    const burst = (source) => source.pipe(mergeMap(() => range(2004)));
    t.flow((source) => source.pipe(burst, waitThenDrop(t.write(Infinity), options)), {
      source: 'a',
      subs: '^',
      result: '',
      writes: '0@0',
    });
    t.sample(() => metrics.snapshot().droppedBy.overload, { 1: 3, 49: 3, 51: 1003 });
  });

  test('waits for bytes when it is given a budget', (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    t.flow(waitThenDrop(t.write(5), t.options({ budget, concurrency: 2, sizeOf: () => 60 })), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-----a----(b|)',
      writes: 'a@0 b@5',
    });
  });

  test('writes a long backlog of synchronous writes in order, and completes', (t) => {
    const written = [];
    const slow = t.cold('-|');
    const write = (n) => (written.push(n) === 1 ? slow : EMPTY);
    const options = t.options({ maxQueuedItems: Infinity });
    t.flow(range(100_001).pipe(waitThenDrop(write, options)), { result: '-|' });
    return () =>
      expect([written.length, written.every((n, at) => n === at)]).toEqual([100_001, true]);
  });
});

describe("waitThenDrop's whenOverloaded", () => {
  test("drops the oldest unsent item with 'dropOldest'", (t) => {
    const options = t.options({ whenOverloaded: 'dropOldest', maxQueuedItems: 1 });
    t.flow(waitThenDrop(t.write(10), options), {
      source: 'abc|',
      subs: '^--!',
      result: 'a@10 c|@20',
      drops: ['b overload@2'],
    });
  });
});
