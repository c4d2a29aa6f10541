import { BatchingError, RetryableError } from '../../src';
import { busy, steady } from '../support/receiver';
import { saving } from '../support/saving';
import { boom, test } from '../support/scenario';

const singles = { maxItems: 1 };

describe('the save of a checkpoint', () => {
  const taking = (t, ms) => ({ ...singles, save: () => t.cold(`|@${ms}`) });

  test('runs one at a time with the latest position, and the stream ends after the last', (t) =>
    saving(t, 'abcd', t.write(10), taking(t, 25), {
      result: 'a@10 b@20 c@30 d@40 |@85',
      saves: 'a@10 c@35 d@60',
    }));

  test("comes before the source's error", (t) => {
    function* failing() {
      yield 'a';
      throw boom;
    }
    return saving(t, failing, t.write(10), taking(t, 25), { result: 'a@10 #@35', saves: 'a@10' });
  });

  test('is waited for after stopOn', (t) =>
    saving(
      t,
      'abcd',
      t.write(10),
      { ...taking(t, 5), stopOn: t.hot('s@5') },
      {
        result: 'a@10 b@20 |@25',
        saves: 'a@10 b@20',
      },
    ));

  test('is not timed out', (t) =>
    saving(
      t,
      'a',
      t.write(10),
      { ...taking(t, 500), timeoutMs: 20 },
      {
        result: 'a@10 |@510',
        saves: 'a@10',
      },
    ));

  test('is retried as a write is, with the latest position', (t) => {
    let calls = 0;
    const save = () => (++calls <= 2 ? t.fails(5, busy) : undefined);
    return saving(
      t,
      'ab',
      t.write(10),
      { ...singles, ...steady(), save },
      {
        result: 'a@10 b@20 |@320',
        saves: 'a@10 b@115 b@320',
      },
    );
  });

  test('is warned of at its fifth failure in a row, and ends the stream after the last', (t) =>
    saving(
      t,
      'a',
      t.write(10),
      { ...steady({ count: 5 }), save: () => t.fails(0, busy) },
      {
        result: 'a@10 #@3110',
        error: busy,
        saves: 'a@10 a@110 a@310 a@710 a@1510 a@3110',
        warnings: '0@1510',
      },
    ));

  test('ends the stream when it fails for good, whatever whenFailed says', (t) =>
    saving(
      t,
      'ab',
      t.write(10),
      { ...singles, whenFailed: 'drop', save: () => t.fails(5) },
      {
        result: 'a@10 #@15',
        saves: 'a@10',
        drops: ['b unconfirmed@15'],
      },
    ));

  test('is called for what an attempt stored, though the rest of it ends the stream', (t) => {
    const error = new RetryableError('busy', { indexes: [1] });
    return saving(t, 'ab', () => t.fails(10, error), steady({ count: 0 }), {
      result: '#@10',
      error,
      saves: 'a@10',
      drops: ['b failed@10'],
    });
  });

  test('ends the stream when it throws', (t) => {
    const save = () => {
      throw boom;
    };
    return saving(t, 'a', t.write(10), { save }, { result: 'a#@10', saves: 'a@10' });
  });

  test('errors the stream when graceMs cuts off the last, whatever whenFailed says', (t) =>
    saving(
      t,
      'ab',
      t.write(10),
      { ...taking(t, 500), graceMs: 30, whenFailed: 'drop' },
      {
        result: 'a@10 b@20 #@40',
        error: new BatchingError(
          'grace',
          'batchMapFrom: checkpoint.save was still running 30 ms after the source ended',
        ),
        saves: 'a@10',
      },
    ));

  test('does not start after the stream has given up', (t) =>
    saving(t, 'abc', t.write(10, { c: t.fails(10) }), taking(t, 25), {
      result: 'a@10 b@20 #@30',
      saves: 'a@10',
      drops: ['c failed@30'],
    }));

  test('is unsubscribed with the stream', (t) => {
    const save$ = t.cold('|@50');
    t.expectSubs(save$, '^@10 !@20');
    return saving(
      t,
      'a',
      t.write(10),
      { save: () => save$ },
      {
        unsub: '^@0 !@20',
        result: 'a@10',
        saves: 'a@10',
      },
    );
  });
});
