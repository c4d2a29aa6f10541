import { asyncScheduler, map, merge, mergeMap, range, Subject, tap } from 'rxjs';
import { bufferTimeOrSize } from '../../src';
import { test } from '../support/scenario';

describe('bufferTimeOrSize', () => {
  test('closes a batch 50 ms after its first item by default', (t) => {
    t.flow(bufferTimeOrSize(t.options()), {
      source: 'a@10 b@59 c@61 |@200',
      subs: '^@0 !@200',
      result: '[ab]@60 [c]@111 |@200',
    });
  });

  test('closes a batch at 10,000 items by default', (t) => {
    const burst = (source) => source.pipe(mergeMap(() => range(10_001)));
    const lengths = (source) => source.pipe(map((batch) => batch.length));
    t.flow((source) => source.pipe(burst, bufferTimeOrSize(t.options()), lengths), {
      source: 'a@5 |@99',
      subs: '^@0 !@99',
      result: 'x@5 y@55 |@99',
      values: { x: 10_000, y: 1 },
    });
  });

  test('has no timer while idle, and emits no empty batch', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 100 })), {
      source: 'a@250 b@300 |@500',
      subs: '^@0 !@500',
      result: '[ab]@350 |@500',
      timers: '250-350',
    });
  });

  test('sends items of no size when they are old enough', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 50, maxBytes: 10, sizeOf: () => 0 })), {
      source: 'z@0',
      subs: '^',
      result: '[z]@50',
    });
  });

  test('clears the timer of a batch that fills, and starts afresh with the next item', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 5, maxItems: 2 })), {
      source: 'a-b-c-------|',
      subs: '  ^-----------!',
      result: '--x------y--|',
      batches: { x: 'ab', y: 'c' },
      timers: '0-2 4-9',
    });
  });

  test('closes a batch by bytes when it has maxBytes', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 5, maxBytes: 10, sizeOf: () => 4 })), {
      source: 'abc------|',
      subs: '  ^--------!',
      result: '--x----y-|',
      batches: { x: 'ab', y: 'c' },
    });
  });

  test("takes a maxAgeMs of 0 for the scheduler's next turn", (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 0 })), {
      source: '-(abc)-d-|',
      subs: '  ^--------!',
      result: '-x-----y-|',
      batches: { x: 'abc', y: 'd' },
    });
  });

  test('sets no timer for a maxAgeMs of Infinity, and refuses one that no timer can keep', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: Infinity })), {
      source: 'a@0 |@9000',
      subs: '^@0 !@9000',
      result: '[a]|@9000',
      timers: '',
    });
    for (const maxAgeMs of [2 ** 31, NaN, -1]) {
      expect(() => bufferTimeOrSize({ maxAgeMs })).toThrow(
        `bufferTimeOrSize: maxAgeMs must be 0 to 2147483647 ms, or Infinity; got ${maxAgeMs}`,
      );
    }
  });

  test('keeps the longest delay that a timer can', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 2 ** 31 - 1 })), {
      source: 'a@0',
      subs: '^',
      result: '[a]@2147483647',
    });
  });

  test('keeps an item that its subscriber pushes, and ages it from then', (t) => {
    const echo = new Subject();
    const operator = (source) =>
      merge(source, echo).pipe(
        bufferTimeOrSize(t.options({ maxAgeMs: 100 })),
        tap(([first]) => first === 'a' && echo.next('r')),
      );
    t.flow(operator, { source: 'a@10', subs: '^', result: '[a]@110 [r]@210' });
  });

  test('takes an item that is scheduled before the deadline of the same frame', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 3 })), {
      source: 'a--b----|',
      subs: '  ^-------!',
      result: '---x----|',
      batches: { x: 'ab' },
    });
  });

  test('leaves out an item that is scheduled after the deadline of the same frame', (t) => {
    const source = new Subject();
    t.at(1, () => {
      source.next('a');
      t.at(3, () => source.next('b'));
    });
    t.flow(source.pipe(bufferTimeOrSize(t.options({ maxAgeMs: 3 }))), { result: '[a]@4 [b]@7' });
  });

  test('takes all its time from the scheduler that it is given', (t) => {
    t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 3, scheduler: t.m.scheduler })), {
      source: 'a-----|',
      subs: '  ^-----!',
      result: '---x--|',
      batches: { x: 'a' },
      timers: '',
    });
  });

  for (const [way, shiftMs] of [
    ['back', -60_000],
    ['forward', 60_000],
  ]) {
    test(`keeps a deadline when the clock is set (${way})`, (t) => {
      const scheduler = {
        now: () => t.now + (t.now > 1 ? shiftMs : 0),
        schedule: (work, ms) => asyncScheduler.schedule(work, ms),
      };
      t.flow(bufferTimeOrSize(t.options({ maxAgeMs: 5, scheduler })), {
        source: 'a-b-c---|',
        subs: '  ^-------!',
        result: '-----x--|',
        batches: { x: 'abc' },
      });
    });
  }
});
