import { mergeMap, of, startWith, timer } from 'rxjs';
import { BatchingError, batchMapFrom, MemoryBudget, waitThenDrop } from '../../src';
import { boom, byKind, sizes, test } from '../support/scenario';

describe('batchMapFrom', () => {
  test('holds one batch more than it writes, and reads on as writes settle', (t) => {
    t.flow(batchMapFrom(t.iterable('abcdefg'), t.write(10), t.options({ maxItems: 2 })), {
      result: 'a@10 c@20 e@30 g|@40',
      reads: 'abcd@0 ef@10 g|@20',
      writes: 'ab@0 cd@10 ef@20 g@30',
      timers: '',
    });
  });

  test('holds at most concurrency + 1 batches', (t) => {
    const options = t.options({ maxItems: 2, concurrency: 2 });
    t.flow(batchMapFrom(t.iterable('abcdefghi'), t.write(10, { cd: 15 }), options), {
      result: 'a@10 c@15 e@20 g@25 i|@30',
      reads: 'abcdef@0 gh@10 i|@15',
      writes: 'ab@0 cd@0 ef@10 gh@15 i@20',
    });
  });

  test('reads no further ahead than its budget allows, and drops nothing', (t) => {
    const budget = new MemoryBudget({ bytes: 40 });
    const options = t.options({ budget, maxBytes: 20, sizeOf: () => 10 });
    t.flow(batchMapFrom(t.iterable('abcdefgh'), t.write(100), options), {
      result: 'a@100 c@200 e@300 g|@400',
      reads: 'abcd@0 ef@100 gh@200 |@300',
      writes: 'ab@0 cd@100 ef@200 gh@300',
    });
  });

  test('reads nothing until it is subscribed', (t) => {
    t.flow(batchMapFrom(t.iterable('ab'), t.write(2), t.options()), {
      unsub: ' ---^',
      result: '-----(a|)',
      reads: 'ab|@3',
    });
  });

  test('stops reading at maxQueuedItems', (t) => {
    const options = t.options({ maxItems: 5, maxQueuedItems: 2 });
    t.flow(batchMapFrom(t.iterable('abcde'), t.write(10), options), {
      result: 'a@10 c@20 e|@30',
      reads: 'abcd@0 e|@10',
      writes: 'ab@0 cd@10 e@20',
    });
  });

  test('reads only what can start at once with a maxQueuedItems of 0', (t) => {
    const options = t.options({ maxQueuedItems: 0, concurrency: 2 });
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10, { b: 15 }), options), {
      result: 'a@10 b@15 c|@20',
      reads: 'ab@0 c@10 |@15',
      writes: 'a@0 b@0 c@10',
    });
  });

  test('reads no further than its share of what a stuck neighbour leaves', (t) => {
    const budget = new MemoryBudget({ bytes: 1000, maxStreamBytes: 500 });
    const options = t.options({ budget, sizeOf: sizes({ X: 800 }, 30) });
    t.flow(waitThenDrop(t.write(Infinity), options), { source: 'X', subs: '^', result: '' });
    // Two of the four slots, of the 200 bytes that are left: three items at a time.
    const pulled = batchMapFrom(t.iterable('abcdefgh'), t.write(10), options);
    t.flow(timer(1, t.m.scheduler).pipe(mergeMap(() => pulled)), {
      result: 'a@11 d@21 g|@31',
      reads: 'abc@1 def@11 gh|@21',
    });
  });

  test('admits an item larger than its budget, and reads on when that is written', (t) => {
    const budget = new MemoryBudget({ bytes: 10 });
    const options = t.options({ budget, sizeOf: sizes({ X: 50, Y: 50 }) });
    t.flow(batchMapFrom(t.iterable('XYa'), t.write(10), options), {
      result: 'X@10 Y@20 a|@30',
      reads: 'X@0 Y@10 a|@20',
    });
  });

  test('may always read when it holds nothing, even from a pool that others have filled', (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    const options = t.options({ budget, sizeOf: sizes({ X: 100 }, 10) });
    t.flow(batchMapFrom(['X'], t.write(Infinity), options), { result: '' });
    t.flow(batchMapFrom(t.iterable('ab'), t.write(10), options), {
      result: 'a@10 b|@20',
      reads: 'a@0 b@10 |@20',
    });
  });

  test('reads past a busy key for as long as the budget allows', (t) => {
    const options = t.options({ key: byKind, maxItems: 1, concurrency: 2 });
    t.flow(batchMapFrom(t.iterable('abcdA'), t.write(10, { A: 5 }), options), {
      result: 'A@5 a@10 b@20 c@30 d|@40',
      reads: 'abcdA|@0',
    });
  });

  test('counts a batch in back-off among those that it holds', (t) => {
    const options = t.options({ maxItems: 1, retry: { jitter: 0, shouldRetry: () => true } });
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10, { a: t.fails(10) }), options), {
      result: 'a@120 b@130 c|@140',
      reads: 'ab@0 c@120 |@130',
    });
  });

  test('reads only as far as it can hold while writes are paused', (t) => {
    const pauseWhen = t.flags('f@20');
    const paused = { maxItems: 1, pauseWhen: pauseWhen.pipe(startWith(true)) };
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10), t.options(paused)), {
      result: 'a@30 b@40 c|@50',
      reads: 'ab@0 c@30 |@40',
    });
  });

  test('writes what it has read and then errors when the source throws', (t) => {
    function* failing() {
      yield* 'abc';
      throw boom;
    }
    t.flow(batchMapFrom(failing, t.write(10), t.options({ maxItems: 2 })), {
      result: 'a@10 c#@20',
      writes: 'ab@0 c@10',
    });
  });

  test('releases the source at an oversize item, and errors after writing what it holds', (t) => {
    const options = t.options({ maxBytes: 10, sizeOf: sizes({ X: 11 }), whenOversize: 'error' });
    t.flow(batchMapFrom(t.iterable('aXb'), t.write(10), options), {
      result: 'a#@10',
      error: new BatchingError(
        'oversize',
        'batchMapFrom: an item of 11 bytes does not fit maxBytes 10',
      ),
      reads: 'aX!@0',
      drops: ['X oversize@0'],
    });
  });

  test('releases the source when it is unsubscribed', (t) => {
    t.flow(batchMapFrom(t.iterable('abcdef'), t.write(10), t.options({ maxItems: 2 })), {
      unsub: '!@5',
      result: '',
      reads: 'abcd@0 !@5',
      aborts: 'ab@5',
      drops: ['ab unconfirmed@5', 'cd cancelled@5'],
    });
  });

  test('releases the source when a write fails', (t) => {
    t.flow(batchMapFrom(t.iterable('abcdef'), t.write(t.fails(5)), t.options({ maxItems: 2 })), {
      result: '#@5',
      reads: 'abcd@0 !@5',
      drops: ['ab failed@5', 'cd cancelled@5'],
    });
  });

  describe('with stopOn', () => {
    const stopping = (t, stopOn, options) =>
      batchMapFrom(
        t.iterable('abcde'),
        t.write(10),
        t.options({ maxItems: 1, stopOn, ...options }),
      );

    test('releases the source at the first value of stopOn, and writes what it holds', (t) => {
      const stopOn = t.hot('s@5 s@7');
      t.flow(stopping(t, stopOn), { result: 'a@10 b|@20', reads: 'ab@0 !@5', aborts: '' });
      t.expectSubs(stopOn, '^@0 !@5');
    });

    test('stops in the same way when an AbortSignal aborts', (t) => {
      const controller = new AbortController();
      t.at(5, () => controller.abort());
      t.flow(stopping(t, controller.signal), { result: 'a@10 b|@20', reads: 'ab@0 !@5' });
    });

    test('reads nothing if it was stopped before it began', (t) => {
      t.flow(stopping(t, AbortSignal.abort()), { result: '|' });
      t.flow(stopping(t, of(1)), { result: '|', reads: '' });
    });

    test('reads on when stopOn completes without a value', (t) => {
      t.flow(stopping(t, t.hot('|@5')), { result: 'a@10 b@20 c@30 d@40 e|@50' });
    });

    test("takes an error of stopOn for the source's", (t) => {
      t.flow(stopping(t, t.hot('#@5')), { result: 'a@10 b#@20', reads: 'ab@0 !@5' });
    });

    test('counts graceMs from the stop', (t) => {
      t.flow(stopping(t, t.hot('s@5'), { graceMs: 10, whenFailed: 'drop' }), {
        result: 'a@10 |@15',
        drops: ['b unconfirmed@15'],
      });
    });
  });
});
