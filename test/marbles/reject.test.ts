import { batchMapFrom, RetryableError } from '../../src';
import { busy, receiver, rejecting, steady, tooMuch } from '../support/receiver';
import { boom, dropping, test } from '../support/scenario';

const abc = (t, write, options = {}) => batchMapFrom('abc', write, t.options(options));
const retryOnly = (...indexes) => new RetryableError('busy', { indexes });

describe('reject', () => {
  test('drops an item as failed when its attempt ends, and the stream carries on', (t) => {
    t.flow(dropping(t, rejecting('b', t.write(10)), { maxItems: 2, whenFailed: 'error' }), {
      source: 'ab@0 cd@20 |@40',
      subs: '^@0 !@40',
      result: 'a@10 c@30 |@40',
      writes: 'ab@0 cd@20',
      drops: ['b failed@10'],
    });
    return () => expect(t.dropErrors).toEqual({ b: 'bad b' });
  });

  test('lets one attempt reject an item, store another and have a third retried alone', (t) => {
    const write = rejecting('a', t.write(10, { abc: t.fails(10, retryOnly(1)) }));
    t.flow(abc(t, write, steady()), {
      result: 'b|@120',
      writes: 'abc@0 b@110',
      drops: ['a failed@10'],
    });
  });

  test('never retries a rejected item with the rest of its batch', (t) => {
    t.flow(abc(t, rejecting('b', t.write(10, { abc: t.fails(10, busy) })), steady()), {
      result: 'a|@120',
      writes: 'abc@0 ac@110',
      drops: ['b failed@10'],
    });
  });

  test('never retries a rejected item that indexes names', (t) => {
    t.flow(abc(t, rejecting('b', t.write(10, { abc: t.fails(10, retryOnly(1, 2)) })), steady()), {
      result: 'c|@120',
      writes: 'abc@0 c@110',
      drops: ['b failed@10'],
    });
  });

  test('leaves a rejected item out of the halves of a split', (t) => {
    t.flow(abc(t, rejecting('a', t.write(10, { abc: t.fails(10, tooMuch()) }))), {
      result: 'b@20 c|@30',
      writes: 'abc@0 b@10 c@20',
      drops: ['a failed@10'],
    });
  });

  test('neither waits nor fails when an attempt that throws has rejected all its items', (t) => {
    t.flow(abc(t, rejecting('abc', t.write(t.fails(10)))), {
      result: '|@10',
      drops: ['abc failed@10'],
      timers: '',
    });
  });

  test("keeps a rejected item's own error when the rest of its batch fails", (t) => {
    t.flow(abc(t, rejecting('b', t.write(t.fails(10)))), {
      result: '#@10',
      drops: ['bac failed@10'],
    });
    return () => expect(t.dropErrors).toEqual({ a: boom, b: 'bad b', c: boom });
  });

  test('drops a rejected item as failed when its attempt times out', (t) => {
    const write = rejecting('b', t.write(10, { abc: Infinity }));
    t.flow(abc(t, write, { timeoutMs: 50, ...steady() }), {
      result: 'a|@160',
      writes: 'abc@0 ac@150',
      drops: ['b failed@50'],
    });
  });

  test('drops a rejected item as failed when the subscriber leaves during its attempt', (t) => {
    t.flow(abc(t, rejecting('b', t.write(10))), {
      unsub: '^@0 !@5',
      result: '',
      drops: ['b failed@5', 'ac unconfirmed@5'],
    });
  });

  test('drops no item twice when the subscriber leaves an attempt that has rejected them all', (t) => {
    t.flow(abc(t, rejecting('abc', t.write(10))), {
      unsub: '^@0 !@5',
      result: '',
      drops: ['abc failed@5'],
    });
  });

  test('counts an index within the attempt, not within the first batch', (t) => {
    const write = receiver(t, (_, { attempt, reject }) =>
      attempt === 1 ? retryOnly(1, 2) : reject(1, boom),
    );
    t.flow(abc(t, write, steady()), { result: 'b|@120', drops: ['c failed@120'] });
  });

  test('ignores a second rejection of an item', (t) => {
    const write = receiver(t, (_, { reject }) => {
      reject(0, 'first');
      reject(0, 'second');
    });
    t.flow(abc(t, write), { result: 'a|@10', drops: ['a failed@10'] });
    return () => expect(t.dropErrors).toEqual({ a: 'first' });
  });

  test('ignores a rejection after its attempt has ended, even while the next one runs', (t) => {
    const write = receiver(t, (_, { attempt, reject }) => {
      if (attempt > 1) return undefined;
      for (const frame of [50, 115, 200]) t.at(frame, () => [0, 99].map((at) => reject(at, boom)));
      return busy;
    });
    t.flow(abc(t, write, steady()), { result: 'a|@120', writes: 'abc@0 abc@110' });
  });

  test('throws for an index that is not one of the attempt', (t) => {
    const write = receiver(t, (_, { reject }) => {
      for (const index of [-1, 3, 0.5, NaN, '1', undefined]) {
        expect(() => reject(index, boom)).toThrow(/reject must be an integer from 0 to 2/);
      }
    });
    t.flow(abc(t, write), { result: 'a|@10' });
  });
});
