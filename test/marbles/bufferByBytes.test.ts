import { elementAt, share, skip } from 'rxjs';
import { BatchingError, bufferByBytes } from '../../src';
import { sizes, test } from '../support/scenario';

const sizeOf = () => 4;

describe('bufferByBytes', () => {
  test('closes a batch before the item that would not fit', (t) => {
    t.flow(bufferByBytes(10, t.options({ sizeOf })), {
      source: 'abc|',
      subs: '  ^--!',
      result: '--x(y|)',
      batches: { x: 'ab', y: 'c' },
    });
  });

  test('closes a batch that is exactly full at once', (t) => {
    t.flow(bufferByBytes(8, t.options({ sizeOf })), {
      source: '-a-b---c-d--|',
      subs: '  ^-----------!',
      result: '---x-----y--|',
      batches: { x: 'ab', y: 'cd' },
    });
  });

  test('keeps a batch open that is one byte short of full', (t) => {
    t.flow(bufferByBytes(9, t.options({ sizeOf: sizes({ c: 1 }, 4) })), {
      source: '-a-b---c--|',
      subs: '  ^---------!',
      result: '-------x--|',
      batches: { x: 'abc' },
    });
  });

  test('counts the framing of each item', (t) => {
    t.flow(bufferByBytes(100, t.options({ sizeOf: () => 10, itemOverheadBytes: 26 })), {
      source: 'abcd|',
      subs: '  ^---!',
      result: '--x-(y|)',
      batches: { x: 'ab', y: 'cd' },
    });
  });

  test('counts the framing of a batch once', (t) => {
    t.flow(bufferByBytes(10, t.options({ sizeOf, batchOverheadBytes: 2 })), {
      source: 'a-b-c-d-|',
      subs: '  ^-------!',
      result: '--x---y-|',
      batches: { x: 'ab', y: 'cd' },
    });
  });

  test('measures a string in UTF-8 bytes, not by its length', (t) => {
    t.flow(bufferByBytes(10, t.options()), {
      source: 'a-b-|',
      subs: '  ^---!',
      result: '--x-(y|)',
      values: { a: '日本語', b: 'é', x: ['日本語'], y: ['é'] },
    });
  });

  test('has no age limit and sets no timer by default', (t) => {
    t.flow(bufferByBytes(10, t.options()), {
      source: 'a@0 |@86400000',
      subs: '^@0 !@86400000',
      result: '[a]|@86400000',
      timers: '',
    });
  });

  test('closes at whichever of bytes, items and age comes first', (t) => {
    t.flow(bufferByBytes(10, t.options({ sizeOf: sizes({ b: 9 }), maxItems: 3, maxAgeMs: 5 })), {
      source: 'ab-cde-f-------|',
      subs: '  ^--------------!',
      result: '-x---y------z--|',
      batches: { x: 'ab', y: 'cde', z: 'f' },
      timers: '0-1 3-5 7-12',
    });
  });

  test('counts the age of the next batch from the item that did not fit', (t) => {
    t.flow(bufferByBytes(10, t.options({ sizeOf, maxAgeMs: 5 })), {
      source: 'ab-c------|',
      subs: '  ^---------!',
      result: '---x----y-|',
      batches: { x: 'ab', y: 'c' },
    });
  });

  describe('with an item that alone passes maxBytes', () => {
    const sizeOf = sizes({ X: 20, E: 10 }, 3);

    test('sends an oversize item alone, in order, and goes on', (t) => {
      // Marbles cannot draw two batches in one frame and a third so soon, so each has a row.
      const batches = t.hot('aXb|').pipe(bufferByBytes(10, t.options({ sizeOf })), share());
      t.flow(batches.pipe(elementAt(0)), { result: '[a]|@1' });
      t.flow(batches.pipe(elementAt(1)), { result: '[X]|@1' });
      t.flow(batches.pipe(skip(2)), { result: '[b]|@3' });
    });

    test('drops an oversize item at once and keeps the open batch open', (t) => {
      t.flow(bufferByBytes(10, t.options({ sizeOf, whenOversize: 'drop' })), {
        source: 'aXb|',
        subs: '  ^--!',
        result: '---(x|)',
        batches: { x: 'ab' },
        drops: ['X oversize@1'],
      });
      return () => expect(t.dropErrors).toStrictEqual({ X: undefined });
    });

    test('emits the open batch and then errors on an oversize item', (t) => {
      const message = 'bufferByBytes: an item of 20 bytes does not fit maxBytes 10';
      t.flow(bufferByBytes(10, t.options({ sizeOf, whenOversize: 'error' })), {
        source: 'aXb|',
        subs: '  ^!',
        result: '-(x#)',
        batches: { x: 'a' },
        error: new BatchingError('oversize', message),
        drops: ['X oversize@1'],
      });
      return () => expect(t.dropErrors.X).toMatchObject({ code: 'oversize', message });
    });

    test('takes an item of exactly maxBytes for one that fits', (t) => {
      t.flow(bufferByBytes(10, t.options({ sizeOf, whenOversize: 'error' })), {
        source: '-E-|',
        subs: '  ^--!',
        result: '-x-|',
        batches: { x: 'E' },
      });
    });

    test('counts both kinds of framing in judging an item oversize', (t) => {
      const framing = { itemOverheadBytes: 1, batchOverheadBytes: 2 };
      const sizeOf = sizes({ a: 7, b: 8 });
      t.flow(bufferByBytes(10, t.options({ ...framing, sizeOf, whenOversize: 'drop' })), {
        source: 'a-b-|',
        subs: '  ^---!',
        result: 'x---|',
        batches: { x: 'a' },
        drops: ['b oversize@2'],
      });
    });
  });
});
