import { ignoreElements, NEVER, timer } from 'rxjs';
import { BatchingError, batchMap, batchMapFrom, bufferByBytes } from '../../src';
import { busy, receiver, refusing, rejecting } from '../support/receiver';
import { saving } from '../support/saving';
import { boom, sizes, test } from '../support/scenario';

const singles = { maxItems: 1 };
const taking = (ms) => ({ ...singles, onDrop: () => timer(ms) });
const grace = new BatchingError(
  'grace',
  'batchMapFrom: onDrop was still running 50 ms after the stream ended',
);

describe('an onDrop that returns work', () => {
  test('keeps its items from the checkpoint, and the stream from its end, until that is done', (t) =>
    saving(t, 'abc', rejecting('b', t.write(10)), taking(100), {
      result: 'a@10 b@20 c@30 |@120',
      saves: 'a@10 c@120',
    }));

  test('is waited for before an error', (t) => {
    t.flow(
      batchMapFrom('a', () => t.fails(10), t.options(taking(100))),
      { result: '#@110' },
    );
  });

  test('is waited for by a buffer', (t) => {
    const options = { whenOversize: 'drop', sizeOf: sizes({ a: 9 }), onDrop: () => timer(100) };
    t.flow(bufferByBytes(2, t.options(options)), { source: 'a|', subs: '^!', result: '|@100' });
  });

  test('ends the stream when it fails, with the checkpoint before its items', (t) =>
    saving(
      t,
      'abc',
      rejecting('b', t.write(10)),
      { ...singles, onDrop: () => t.fails(50) },
      {
        result: 'a@10 b@20 c@30 #@70',
        saves: 'a@10',
      },
    ));

  test('has a graceMs of its own, after that of the writes', (t) => {
    const options = { ...taking(40), graceMs: 50, whenFailed: 'drop' };
    t.flow(batchMapFrom('a', t.write(Infinity), t.options(options)), { result: '|@90' });
  });

  test('errors the stream when that is over, whatever whenFailed says', (t) => {
    const onDrop$ = t.cold('-');
    const options = { onDrop: () => onDrop$, graceMs: 50, whenFailed: 'drop' };
    t.flow(batchMapFrom('a', t.write(Infinity), t.options(options)), {
      result: '#@100',
      error: grace,
    });
    t.expectSubs(onDrop$, '^@50 !@100');
  });

  test('leaves no timer when the subscriber leaves meanwhile', (t) => {
    const options = { onDrop: () => NEVER, graceMs: 50 };
    t.flow(
      batchMapFrom('a', () => t.fails(10), t.options(options)),
      { unsub: '!@20', result: '' },
    );
  });

  test('pauses a pull source while 16 calls of it run', (t) => {
    const options = t.options({ ...taking(100), whenFailed: 'drop' });
    t.flow(
      batchMapFrom(t.iterable('abcdefghijklmnopqr'), () => t.fails(0), options),
      {
        result: '|@200',
        reads: 'abcdefghijklmnop@0 qr|@100',
      },
    );
  });
});

describe("a drop's `rejected`", () => {
  const noRetry = { whenFailed: 'drop', retry: { count: 0 } };
  for (const [name, rejected, makeWrite, options] of [
    ['reject', true, (t) => rejecting('a', t.write(10)), {}],
    ['splitting', true, (t) => receiver(t, refusing('a')), {}],
    ['an outage', false, (t) => () => t.fails(10, busy), noRetry],
    ['a timeout', false, (t) => t.write(Infinity), { ...noRetry, timeoutMs: 10 }],
    ['an ending', false, (t) => t.write(Infinity), { ...noRetry, graceMs: 10 }],
  ]) {
    test(`is ${rejected} for ${name}`, (t) => {
      const onDrop = jest.fn();
      const stream$ = batchMapFrom('a', makeWrite(t), t.options({ ...options, onDrop }));
      t.flow(stream$.pipe(ignoreElements()), { result: '|@10' });
      return () => expect(onDrop.mock.calls).toMatchObject([[{ items: ['a'], rejected }]]);
    });
  }
});

describe('a rejected item with no onDrop', () => {
  const nowhere = { ...singles, onDrop: undefined };

  test('ends batchMapFrom with its error after what is held, and is not passed', (t) =>
    saving(t, 'abcde', rejecting('b', t.write(10)), nowhere, {
      result: 'a@10 b@20 c#@30',
      error: 'bad b',
      saves: 'a@10',
      reads: 'ab@0 c@10 !@20',
    }));

  test('does the same when splitting has singled it out', (t) =>
    saving(
      t,
      'abc',
      receiver(t, refusing('b', boom)),
      { ...nowhere, maxItems: 3 },
      {
        result: 'a@30 c#@50',
        saves: 'a@30',
      },
    ));

  test("is passed with whenFailed: 'drop'", (t) =>
    saving(
      t,
      'ab',
      rejecting('a', t.write(10)),
      { ...nowhere, whenFailed: 'drop' },
      {
        result: 'a@10 b|@20',
        saves: 'a@10 b@20',
      },
    ));

  test('does not end a pushed stream', (t) => {
    const options = t.options({ ...nowhere, whenOverloaded: 'error' });
    t.flow(batchMap(rejecting('a', t.write(10)), options), {
      source: 'ab|',
      subs: '^-!',
      result: 'a@10 b|@20',
    });
  });

  test('fails the write that its batchMapFrom runs in', (t) => {
    const write = () => batchMapFrom('xy', rejecting('y', t.write(10)), { onWarning() {} });
    return saving(
      t,
      'a',
      write,
      {},
      {
        result: 'x#@10',
        error: 'bad y',
        saves: '',
        drops: ['a failed@10'],
      },
    );
  });
});
