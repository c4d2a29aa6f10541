import { BatchingError } from '../../src';
import { busy, receiver, refusing, rejecting, steady, tooMuch } from '../support/receiver';
import { saving } from '../support/saving';
import { boom, byKind, sizes, test } from '../support/scenario';

const pairs = { maxItems: 2 };
const singles = { maxItems: 1 };

describe('what a checkpoint passes', () => {
  test('saves the position of the last item of each batch as it is processed', (t) =>
    saving(t, 'abcde', t.write(10), pairs, { result: 'a@10 c@20 e|@30', saves: 'b@10 d@20 e@30' }));

  test('saves nothing for an empty source', (t) =>
    saving(t, '', t.write(10), {}, { result: '|', saves: '' }));

  test('waits for a slow batch, and then saves once for all behind it', (t) =>
    saving(
      t,
      '012345',
      t.write(10, { '01': 50, 45: 20 }),
      { ...pairs, concurrency: 3 },
      {
        result: '2@10 4@20 0|@50',
        saves: '5@50',
      },
    ));

  test('saves nothing past a batch that ends the stream', (t) =>
    saving(
      t,
      '012345',
      t.write(10, { '01': t.fails(50), 45: 20 }),
      { ...pairs, concurrency: 3 },
      {
        result: '2@10 4@20 #@50',
        saves: '',
        drops: ['01 failed@50'],
      },
    ));

  test('follows the order of reading across keys', (t) =>
    saving(t, 'aAbB', t.write(10), { key: byKind }, { result: 'a@10 A|@20', saves: 'a@10 B@20' }));

  test('stops short of an item that is to be retried', (t) => {
    const write = t.write(10, { b: t.fails(10, busy) });
    return saving(
      t,
      'abc',
      write,
      { ...singles, concurrency: 2, ...steady() },
      {
        result: 'a@10 c@20 b|@120',
        saves: 'a@10 c@120',
      },
    );
  });

  test('passes items that are dropped while the stream carries on', (t) => {
    const write = rejecting('c', t.write(10, { b: t.fails(10) }));
    const options = { maxBytes: 1, sizeOf: sizes({ a: 2 }), whenOversize: 'drop' };
    return saving(
      t,
      'abc',
      write,
      { ...options, whenFailed: 'drop' },
      {
        result: 'c|@20',
        saves: 'a@0 b@10 c@20',
        drops: ['a oversize@0', 'b failed@10', 'c failed@20'],
      },
    );
  });

  test('passes no rejected item before its own onDrop has returned', (t) => {
    const onDrop = ({ items }) => {
      if (items[0] === 'b') throw boom;
    };
    return saving(
      t,
      'ab',
      rejecting('ab', t.write(10)),
      { onDrop },
      { result: 'a#@10', saves: '' },
    );
  });

  test('does not pass an item whose onDrop throws', (t) => {
    const onDrop = () => {
      throw boom;
    };
    return saving(
      t,
      'a',
      rejecting('a', t.write(t.cold('--|'))),
      { onDrop },
      {
        result: '--#',
        saves: '',
      },
    );
  });

  test('does not pass an oversize item that ends the stream', (t) =>
    saving(
      t,
      'abc',
      t.write(10),
      { maxBytes: 5, sizeOf: sizes({ b: 6 }), whenOversize: 'error' },
      {
        result: 'a#@10',
        error: new BatchingError(
          'oversize',
          'batchMapFrom: an item of 6 bytes does not fit maxBytes 5',
        ),
        saves: 'a@10',
        drops: ['b oversize@0'],
      },
    ));

  test('does not pass items that are given up after graceMs', (t) =>
    saving(
      t,
      'ab',
      t.write(10, { b: Infinity }),
      { ...singles, graceMs: 30, whenFailed: 'drop' },
      {
        result: 'a@10 |@40',
        saves: 'a@10',
        drops: ['b unconfirmed@40'],
      },
    ));

  test('does not pass items that are dropped as the subscriber leaves', (t) =>
    saving(t, 'abc', t.write(10), singles, {
      unsub: '^@0 !@15',
      result: 'a@10',
      saves: 'a@10',
      drops: ['b unconfirmed@15', 'c cancelled@15'],
    }));

  test('passes an item that was merged only with the item that it went into', (t) =>
    saving(t, 'aA', t.write(10), { collapseBy: () => 1 }, { result: 'A|@10', saves: 'A@10' }));

  test('passes an item that splitting rejected once a later one is accepted', (t) =>
    saving(t, 'abcde', receiver(t, refusing('bc')), singles, {
      result: 'a@10 d@40 e|@50',
      saves: 'a@10 d@40 e@50',
      drops: ['b failed@20', 'c failed@30'],
    }));

  test('passes an item that splitting rejected once the source has ended', (t) =>
    saving(t, 'ab', receiver(t, refusing('b')), singles, {
      result: 'a@10 |@20',
      saves: 'a@10 b@20',
      drops: ['b failed@20'],
    }));

  test('passes an item that splitting rejected though the later one was accepted first', (t) =>
    saving(
      t,
      'abcd',
      t.write(10, { a: 30, b: t.fails(5, tooMuch()), d: 100 }),
      { ...singles, concurrency: 4 },
      {
        result: 'c@10 a@30 d|@100',
        saves: 'c@30 d@100',
        drops: ['b failed@5'],
      },
    ));

  test('does not pass an item that splitting rejected because stopOn has come', (t) =>
    saving(
      t,
      'abcd',
      receiver(t, refusing('b')),
      { ...singles, stopOn: t.hot('s@5') },
      {
        result: 'a@10 |@20',
        saves: 'a@10',
        drops: ['b failed@20'],
      },
    ));

  test('does not pass an item that splitting rejected before maxAheadItems forces it', (t) =>
    saving(
      t,
      'abcdef',
      receiver(t, refusing('d')),
      { ...singles, maxAheadItems: 4 },
      {
        result: 'a@10 b@20 c@30 e@50 f|@60',
        saves: 'a@10 b@20 c@30 e@50 f@60',
        drops: ['d failed@40'],
      },
    ));

  test('stops before an item whose positionOf throws, and errors after writing what it holds', (t) => {
    const positionOf = (item) => {
      if (item === 'b') throw boom;
      return item;
    };
    return saving(
      t,
      'abc',
      t.write(10),
      { positionOf },
      { result: 'a#@10', reads: 'ab!@0', saves: 'a@10', drops: ['b failed@0'] },
    );
  });

  test('passes an item that splitting rejected when maxAheadItems forces it', (t) =>
    saving(
      t,
      'abc',
      receiver(t, refusing('ab')),
      { ...singles, maxAheadItems: 1 },
      {
        result: 'c|@30',
        saves: 'a@10 b@20 c@30',
        drops: ['a failed@10', 'b failed@20'],
      },
    ));

  test('passes nothing against a receiver that refuses everything', (t) =>
    saving(
      t,
      'abc',
      receiver(t, refusing('abc')),
      { ...singles, ...steady({ maxRejectedInARow: 2 }) },
      {
        result: '#@30',
        error: tooMuch(),
        saves: '',
        drops: ['a failed@10', 'b failed@20', 'c failed@30'],
      },
    ));
});

describe('maxAheadItems', () => {
  test('pauses reading, and sends the open batches at once', (t) =>
    saving(
      t,
      'abcde',
      t.write(10),
      { maxAheadItems: 3 },
      {
        result: 'a@10 d|@20',
        reads: 'abc@0 de|@10',
        writes: 'abc@0 de@10',
        saves: 'c@10 e@20',
      },
    ));

  test('counts processed items that a slow one keeps from being passed', (t) =>
    saving(
      t,
      'abcd',
      t.write(10, { a: 50 }),
      { ...singles, concurrency: 2, maxAheadItems: 3 },
      {
        result: 'b@10 c@20 a@50 d|@60',
        reads: 'abc@0 d|@50',
        saves: 'c@50 d@60',
      },
    ));
});
