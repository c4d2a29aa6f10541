import { mergeMap, NEVER, of, range } from 'rxjs';
import { BatchingError, batchMap, BatchMetrics } from '../../src';
import { dropping, sizes, test } from '../support/scenario';

const MiB = 2 ** 20;

describe('batchMap', () => {
  test('writes a batch 50 ms after its first item by default', (t) => {
    t.flow(dropping(t, t.write(5)), {
      source: 'a@10 b@59 c@200 |@400',
      subs: '^@0 !@400',
      result: 'a@65 c@255 |@400',
      writes: 'ab@60 c@250',
      timers: '10-60 200-250',
    });
  });

  test('writes a batch at 1 MiB by default', (t) => {
    t.flow(dropping(t, t.write(1), { sizeOf: sizes({ a: MiB - 1 }) }), {
      source: 'a-b--|',
      subs: '  ^----!',
      result: '---a-|',
      writes: 'ab@2',
    });
  });

  test('writes a batch at 10,000 items by default', (t) => {
    const operator = dropping(t, (items) => of(items.length));
    const burst = mergeMap(() => range(10_001));
    t.flow((source) => source.pipe(burst, operator), {
      source: 'a@5 |@99',
      subs: '^@0 !@99',
      result: 'x@5 y@55 |@99',
      values: { x: 10_000, y: 1 },
    });
  });

  test('closes a batch before the item that would not fit, framing included', (t) => {
    const framing = { itemOverheadBytes: 1, batchOverheadBytes: 3 };
    t.flow(dropping(t, t.write(0), { ...framing, maxBytes: 14, sizeOf: () => 3 }), {
      source: 'abc-|',
      subs: '  ^---!',
      result: '--a-(c|)',
      writes: 'ab@2 c@4',
    });
  });

  test('keeps filling a batch that is old enough while no write can start', (t) => {
    t.flow(dropping(t, t.write(100), { maxAgeMs: 10 }), {
      source: '0@5 1@15 2@25 3@35 4@45 5@55 6@65 7@75 8@85 9@95',
      subs: '^',
      result: '0@115 2@215',
      writes: '01@15 23456789@115',
    });
  });

  test('fills an overdue batch only up to its limits', (t) => {
    t.flow(dropping(t, t.write(9), { maxAgeMs: 1, maxItems: 2 }), {
      source: 'a-b-c-d|',
      subs: '  ^------!',
      result: 'a@10 b@19 d|@28',
      writes: 'a@1 bc@10 d@19',
    });
  });

  test('does not write a young batch just because a slot is free', (t) => {
    t.flow(dropping(t, t.write(3), { maxAgeMs: 5 }), {
      source: 'a------b---------|',
      subs: '  ^----------------!',
      result: '--------a------b-|',
      writes: 'a@5 b@12',
    });
  });

  test('runs up to concurrency batches at once, and starts them in order', (t) => {
    t.flow(dropping(t, t.write(6, { ab: 12 }), { maxItems: 2, concurrency: 2 }), {
      source: 'abcdef|',
      subs: '  ^-----!',
      result: '---------c---a-(e|)',
      writes: 'ab@1 cd@3 ef@9',
    });
  });

  test('counts items, not batches, against maxQueuedItems', (t) => {
    t.flow(dropping(t, t.write(9), { maxItems: 2, maxQueuedItems: 3, waitMs: 2 }), {
      source: 'abcdex|',
      subs: '  ^-----!',
      result: 'a@10 c@19 e|@28',
      writes: 'ab@1 cd@10 e@19',
      drops: ['x overload@7'],
    });
  });

  test('sends a batch early rather than drop for a full queue while a slot is free', (t) => {
    t.flow(dropping(t, t.write(1), { maxQueuedItems: 2, waitMs: 0 }), {
      source: '(abc)-|',
      subs: '  ^-----!',
      result: '-a-----(c|)',
      writes: 'ab@0 c@6',
    });
  });

  test('writes each item as it comes with a maxQueuedItems of 0', (t) => {
    t.flow(dropping(t, t.write(3), { maxQueuedItems: 0 }), {
      source: 'ab------|',
      subs: '  ^-------!',
      result: '---a--b-|',
      writes: 'a@0 b@3',
    });
  });

  test('stops the source at an overload, writes what it holds and then errors', (t) => {
    const message = 'batchMap: no room for an item within 2 ms; writes are behind';
    const options = { whenOverloaded: 'error', maxItems: 1, maxQueuedItems: 1, waitMs: 2 };
    t.flow(batchMap(t.write(6), t.options(options)), {
      source: 'abx----c|',
      subs: '  ^---!',
      result: '------a-----(b#)',
      error: new BatchingError('overload', message),
      drops: ['x overload@4'],
    });
    return () => expect(t.dropErrors.x).toMatchObject({ code: 'overload', message });
  });

  test('takes a full waiting room for an overload too', (t) => {
    const options = { whenOverloaded: 'error', maxQueuedItems: 0, maxWaitingItems: 0 };
    t.flow(batchMap(t.write(6), t.options(options)), {
      source: 'a-x-b|',
      subs: '  ^-!',
      result: '------(a#)',
      error: { name: 'BatchingError', message: expect.stringMatching(/^batchMap: no room/) },
      drops: ['x overload@2'],
    });
  });

  describe('with an item that alone passes maxBytes', () => {
    const limits = { maxBytes: 10, sizeOf: sizes({ X: 20 }, 3) };

    test('writes an oversize item alone, in order', (t) => {
      t.flow(dropping(t, t.write(2), limits), {
        source: 'aXb|',
        subs: '  ^--!',
        result: '---a-X-(b|)',
        writes: 'a@1 X@3 b@5',
      });
    });

    test('drops an oversize item and keeps the open batch open', (t) => {
      t.flow(dropping(t, t.write(2), { ...limits, whenOversize: 'drop' }), {
        source: 'aXb|',
        subs: '  ^--!',
        result: '-----(a|)',
        writes: 'ab@3',
        drops: ['X oversize@1'],
      });
    });

    test('writes what it holds and then errors on an oversize item', (t) => {
      t.flow(dropping(t, t.write(2), { ...limits, whenOversize: 'error' }), {
        source: 'aXb|',
        subs: '  ^!',
        result: '---(a#)',
        error: new BatchingError(
          'oversize',
          'batchMap: an item of 20 bytes does not fit maxBytes 10',
        ),
        drops: ['X oversize@1'],
      });
    });
  });

  describe('without a budget', () => {
    // A lone lane can use from three quarters of a pool to all of it.
    const admits = (t, poolBytes, options) => {
      const metrics = new BatchMetrics();
      const limits = { ...options, metrics, sizeOf: () => poolBytes / 128, waitMs: 0 };
      const operator = dropping(t, () => NEVER, { ...limits, onDrop: undefined });
      t.flow(range(200).pipe(operator), { result: '' });
      return () => {
        expect(metrics.snapshot().heldBytes).toBeGreaterThanOrEqual(0.75 * poolBytes);
        expect(metrics.snapshot().heldBytes).toBeLessThanOrEqual(poolBytes);
      };
    };

    test('holds up to 32 MiB by default', (t) => admits(t, 32 * MiB));

    test('holds up to twice the batches that it can write and fill, if that is more', (t) =>
      admits(t, 2 * 16 * MiB * 4, { maxBytes: 16 * MiB, concurrency: 3 }));

    test('never shrinks a batch to a share of its private budget', (t) => {
      t.flow(dropping(t, t.write(0), { maxBytes: 64 * MiB, sizeOf: () => 16 * MiB }), {
        source: 'abcd-|',
        subs: '  ^----!',
        result: '---a-|',
        writes: 'abcd@3',
      });
    });
  });
});
