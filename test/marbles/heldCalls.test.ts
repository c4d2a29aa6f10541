import { Subject, takeUntil } from 'rxjs';
import { BatchQueue, MemoryBudget, RetryableError } from '../../src';
import { caseless, playCalls, resultOf } from '../support/calls';
import { busy, receiver, refusing, steady } from '../support/receiver';
import { sizes, test } from '../support/scenario';

describe('a caller that unsubscribes', () => {
  test('withdraws an item that no write has had', (t) =>
    playCalls(
      t,
      t.write(10),
      { maxAgeMs: 5, resultOf },
      {
        submits: 'abc@0',
        leaves: 'b@2',
        writes: 'ac@5',
        answers: 'a=aa0@15 c=ac1@15',
        drops: ['b cancelled@2'],
      },
    ));

  test('has nothing written or asked of an item that it submits and withdraws in a callback', (t) => {
    const key = jest.fn();
    const write = (items, context) => {
      queue.submit('b').subscribe().unsubscribe();
      return t.write(10)(items, context);
    };
    const queue = new BatchQueue(write, t.options({ key }));
    t.flow(queue.submit('a'), { result: 'a|@10', writes: 'a@0', drops: ['b cancelled@0'] });
    return () => expect(key.mock.calls).toEqual([['a']]);
  });

  test('costs no call of resultOf when its item is written all the same', (t) => {
    const unasked = jest.fn();
    const check = playCalls(
      t,
      t.write(10),
      { resultOf: unasked },
      { submits: 'a@0', leaves: 'a@5', answers: '' },
    );
    return () => {
      check();
      expect(unasked).not.toHaveBeenCalled();
    };
  });

  test('leaves no batch and no timer, if it was the only one', (t) =>
    playCalls(
      t,
      t.write(10),
      { maxAgeMs: 5 },
      {
        submits: 'a@0',
        leaves: 'a@2',
        writes: '',
        answers: '',
        timers: '0-2',
        drops: ['a cancelled@2'],
      },
    ));

  test('gives its room to a call that waits', (t) =>
    playCalls(
      t,
      t.write(100),
      { maxQueuedItems: 1 },
      {
        submits: 'a@0 b@1 c@2 d@3',
        leaves: 'c@5 b@6',
        writes: 'a@0 d@100',
        answers: 'a=a@100 d=d@200',
        drops: ['c cancelled@5', 'b cancelled@6'],
      },
    ));

  test('stops neither a write that has had its item, nor the retry', (t) =>
    playCalls(t, t.write(10, { ab: t.fails(10, busy) }), steady(), {
      submits: 'ab@0',
      leaves: 'a@5 b@50',
      writes: 'ab@0 ab@110',
      aborts: '',
      answers: '',
    }));

  test('has no claim on a merged item if it leaves while it is being merged', (t) => {
    const left = new Subject();
    const combine = (older) => (left.next(), older);
    const queue = new BatchQueue(
      t.write(10),
      t.options({ collapseBy: caseless, combine, maxAgeMs: 50 }),
    );
    t.flow(queue.submit('a'), { unsub: '^@0 !@20', result: '' });
    t.flow(queue.submit('A').pipe(takeUntil(left)), { unsub: '^@5', result: '|@5' });
    t.expect({ writes: '', drops: ['a cancelled@20'] });
  });

  test('leaves the newcomer an item of its own if it withdraws in the middle of a merge', (t) => {
    const left = new Subject();
    const combine = (_, newer) => {
      left.next();
      // A burst that overflows has the withdrawal carried out at once.
      for (const item of 'XY') queue.submit(item).subscribe({ error() {} });
      return newer;
    };
    const limits = {
      budget: new MemoryBudget({ bytes: 100 }),
      sizeOf: sizes({ X: 200 }),
      maxBytes: 50,
      whenOversize: 'drop',
    };
    const queue = new BatchQueue(
      t.write(10),
      t.options({ ...limits, collapseBy: caseless, combine, maxAgeMs: 50 }),
    );
    t.flow(queue.submit('a').pipe(takeUntil(left)), { result: '|@5' });
    t.flow(queue.submit('A'), { unsub: '^@5', result: 'A|@65' });
    t.at(60, () => queue.close());
    t.expect({ writes: 'A@55', drops: ['a cancelled@5', 'X oversize@5', 'Y overload@5'] });
  });

  test('withdraws a merged item only once all its callers have left', (t) =>
    playCalls(
      t,
      t.write(10),
      { maxAgeMs: 5, collapseBy: caseless },
      {
        submits: 'aAbBcC@0',
        leaves: 'aBc@1 C@2',
        writes: 'AB@5',
        answers: 'A=A@15 b=A@15',
        drops: ['C cancelled@2'],
      },
    ));
});

describe('heldItems$', () => {
  test('gives the count of a queue now and at each change', (t) =>
    playCalls(
      t,
      t.write(10),
      {},
      {
        submits: 'ab@1 c@5 d@6',
        leaves: 'd@7',
        held: '0@0 1@1 2@1 3@5 4@6 3@7 1@11 0@21',
        answers: 'a=a@11 b=a@11 c=c@21',
        drops: ['d cancelled@7'],
      },
    ));

  test('counts a merged item once, and one that is refused at once not at all', (t) => {
    const options = { collapseBy: caseless, maxBytes: 5, sizeOf: sizes({ x: 6 }) };
    return playCalls(
      t,
      t.write(10),
      { ...options, whenOversize: 'drop' },
      {
        submits: 'aAx@1',
        held: '0@0 1@1 0@11',
        answers: 'x!oversize@1 a=A@11 A=A@11',
        drops: ['x oversize@1'],
      },
    );
  });
});

describe("a queue's defaults", () => {
  test('give a batch up after 8 retries', (t) =>
    playCalls(t, () => t.fails(0, busy), steady(), {
      submits: 'a@0',
      answers: 'a!busy@25500',
      drops: ['a failed@25500'],
    }));

  test('begin no throttled wait that would pass 30 s', (t) => {
    const error = new RetryableError('later', { throttled: true, afterMs: 12_000 });
    return playCalls(
      t,
      () => t.fails(0, error),
      {},
      {
        submits: 'a@0',
        answers: 'a!later@24000',
        drops: ['a failed@24000'],
      },
    );
  });

  test('refuse any number of bad items in a row, and write the good ones behind them', (t) => {
    const drops = [];
    const write = receiver(t, refusing('x'));
    const onDrop = ({ rejected }) => void drops.push(rejected);
    const queue = new BatchQueue(write, t.options({ onDrop }));
    for (const item of 'x'.repeat(300)) queue.submit(item).subscribe({ error() {} });
    t.m.expect(queue.submit('a')).toBeObservable('6s (a|)');
    return () => expect(drops).toEqual(Array(300).fill(true));
  });
});
