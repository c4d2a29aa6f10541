import { batchMapFrom } from '../../src';
import { busy, receiver, refusing, rejecting, steady, tooMuch } from '../support/receiver';
import { boom, byKind, dropping, test } from '../support/scenario';

const atMost = (count) => (items) => (items.length > count ? tooMuch() : undefined);
const pull = (t, items, judge, options = {}) =>
  batchMapFrom(items, receiver(t, judge), t.options(options));

describe('split', () => {
  test('writes the halves with no back-off, the first taking an odd item', (t) => {
    t.flow(pull(t, 'abcde', atMost(3)), {
      result: 'a@20 d|@30',
      writes: 'abcde@0 abc@10 de@20',
      timers: '',
    });
  });

  test("writes all the halves before the lane's newer batches", (t) => {
    t.flow(pull(t, 'abcdef', refusing('b'), { maxItems: 4 }), {
      result: 'a@30 c@50 e|@60',
      writes: 'abcd@0 ab@10 a@20 b@30 cd@40 ef@50',
      drops: ['b failed@40'],
    });
  });

  test('writes the halves one after the other, though there are slots for both', (t) => {
    t.flow(pull(t, 'abcd', atMost(2), { concurrency: 3 }), {
      result: 'a@20 c|@30',
      writes: 'abcd@0 ab@10 cd@20',
    });
  });

  test('lets other lanes take their turns between the halves', (t) => {
    t.flow(pull(t, 'abcdAB', atMost(2), { key: byKind }), {
      result: 'A@20 a@30 c|@40',
      writes: 'abcd@0 AB@10 ab@20 cd@30',
    });
  });

  test('sends no accepted half again when a later one fails and is retried', (t) => {
    const judge = (items, { attempt }) =>
      items.join('') === 'cd' && attempt === 1 ? busy : atMost(3)(items);
    t.flow(pull(t, 'abcdefghijklmnop', judge, { maxItems: 8, ...steady() }), {
      result: 'a@30 c@150 e@170 g@180 i@210 k@220 m@240 o|@250',
      writes:
        'abcdefgh@0 abcd@10 ab@20 cd@30 cd@140 efgh@150 ef@160 gh@170 ' +
        'ijklmnop@180 ijkl@190 ij@200 kl@210 mnop@220 mn@230 op@240',
    });
  });

  test('gives each half its own batchId, attempts and retries', (t) => {
    const ids = [];
    const judge = (items, { attempt, batchId }) => {
      ids.push(batchId);
      return attempt === 1 ? busy : atMost(1)(items);
    };
    t.flow(pull(t, 'ab', judge, steady({ count: 1 })), {
      result: 'a@240 b|@360',
      writes: 'ab@0 ab@110 a@120 a@230 b@240 b@350',
    });
    return () => expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 2, 4, 4]);
  });

  test('halves only the items that indexes names, and counts the others as processed', (t) => {
    const judge = (items) => (items.length > 2 ? tooMuch({ indexes: [4, 1, 2] }) : undefined);
    t.flow(pull(t, 'abcde', judge), { result: 'b@20 e|@30', writes: 'abcde@0 bc@10 e@20' });
  });

  test('tries an item alone before it rejects it, though indexes names no other', (t) => {
    const judge = (items) => tooMuch({ indexes: [items.indexOf('b')] });
    t.flow(pull(t, 'abc', judge), { result: '|@20', writes: 'abc@0 b@10', drops: ['b failed@20'] });
  });

  test("rejects an item that fails alone with the error's cause, or else the error", (t) => {
    const judge = (items) => tooMuch(items[0] === 'a' ? { cause: boom } : {});
    t.flow(pull(t, 'ab', judge), { result: '|@30', drops: ['a failed@20', 'b failed@30'] });
    return () => expect(t.dropErrors).toEqual({ a: boom, b: tooMuch() });
  });

  test('asks neither retry.count nor shouldRetry, and tells onRetry nothing', (t) => {
    const ask = jest.fn(() => false);
    t.flow(pull(t, 'ab', atMost(1), steady({ count: 0, shouldRetry: ask, onRetry: ask })), {
      result: 'a@20 b|@30',
    });
    return () => expect(ask).not.toHaveBeenCalled();
  });

  test('fails a write once maxRejectedInARow items are rejected with none accepted', (t) => {
    t.flow(pull(t, 'abcd', refusing('abcd'), steady({ maxRejectedInARow: 2 })), {
      result: '#@60',
      error: tooMuch(),
      writes: 'abcd@0 ab@10 a@20 b@30 cd@40 c@50',
      drops: ['a failed@30', 'b failed@40', 'cd failed@60'],
    });
  });

  test("carries on past maxRejectedInARow with a whenFailed of 'drop'", (t) => {
    const options = { maxItems: 1, whenFailed: 'drop', ...steady({ maxRejectedInARow: 1 }) };
    t.flow(pull(t, 'abc', refusing('ab', boom), options), {
      result: 'c|@30',
      drops: ['a failed@10', 'b failed@20'],
    });
  });

  test('counts rejections in a row afresh after each accepted item', (t) => {
    t.flow(
      pull(t, 'abcde', refusing('acde'), { maxItems: 1, ...steady({ maxRejectedInARow: 2 }) }),
      {
        result: 'b@20 #@50',
        error: tooMuch(),
        drops: ['a failed@10', 'c failed@30', 'd failed@40', 'e failed@50'],
      },
    );
  });

  test('counts rejections in a row across the lanes of a subscription', (t) => {
    t.flow(pull(t, 'aA', refusing('aA'), { key: byKind, ...steady({ maxRejectedInARow: 1 }) }), {
      result: '#@20',
      error: tooMuch(),
      drops: ['a failed@10', 'A failed@20'],
    });
  });

  test('counts no item that the write has rejected by name among those in a row', (t) => {
    const write = rejecting('ab', receiver(t, refusing('c')));
    const options = t.options({ maxItems: 1, ...steady({ maxRejectedInARow: 1 }) });
    t.flow(batchMapFrom('abc', write, options), {
      result: 'a@10 b@20 |@30',
      drops: ['a failed@10', 'b failed@20', 'c failed@30'],
    });
  });

  test('starts no half while paused', (t) => {
    t.flow(pull(t, 'ab', atMost(1), { pauseWhen: t.flags('t@15 f@50') }), {
      result: 'a@20 b|@60',
      writes: 'ab@0 a@10 b@50',
    });
  });

  test('reports the half that waits its turn when the subscriber leaves', (t) => {
    t.flow(dropping(t, receiver(t, atMost(2)), { maxItems: 4 }), {
      source: 'abcd@0',
      subs: '^@0 !@15',
      unsub: '^@0 !@15',
      result: '',
      aborts: 'ab@15',
      drops: ['ab unconfirmed@15', 'cd failed@15'],
    });
  });
});

describe('retry.shouldSplit', () => {
  const invalid = new Error('invalid');
  const choosy = (t) => receiver(t, (items) => (items.includes('x') ? invalid : undefined));
  const shouldSplit = (error) => error === invalid;

  test('has a batch halved at once, and is asked before shouldRetry', (t) => {
    const options = t.options({ retry: { shouldSplit, shouldRetry: () => true } });
    t.flow(batchMapFrom('abxc', choosy(t), options), {
      result: 'a@20 c|@50',
      writes: 'abxc@0 ab@10 xc@20 x@30 c@40',
      drops: ['x failed@40'],
    });
    return () => expect(t.dropErrors.x).toBe(invalid);
  });

  test('splits though no retry is left, and up to maxRejectedInARow', (t) => {
    const options = t.options({ retry: { shouldSplit, count: 0, maxRejectedInARow: 1 } });
    t.flow(
      batchMapFrom('ab', () => t.fails(10, invalid), options),
      {
        result: '#@30',
        error: invalid,
        drops: ['a failed@20', 'b failed@30'],
      },
    );
  });

  test('is not asked about an error that asks for a split itself', (t) => {
    const retry = { shouldSplit: jest.fn(() => true) };
    t.flow(pull(t, 'ab', refusing('b', boom), { retry }), {
      result: 'a@20 |@30',
      drops: ['b failed@30'],
    });
    return () => expect([retry.shouldSplit.mock.calls, t.dropErrors.b]).toEqual([[], boom]);
  });

  test('is asked alone when no retry is left', (t) => {
    const retry = { shouldSplit, shouldRetry: jest.fn(() => true), count: 0 };
    t.flow(
      batchMapFrom('a', () => t.fails(10), t.options({ retry })),
      { result: '#@10', drops: ['a failed@10'] },
    );
    return () => expect(retry.shouldRetry).not.toHaveBeenCalled();
  });

  test('leaves other errors to shouldRetry', (t) => {
    const write = t.write(10, { ab: t.fails(10, busy) });
    t.flow(batchMapFrom('ab', write, t.options(steady({ shouldSplit }))), { result: 'a|@120' });
  });
});
