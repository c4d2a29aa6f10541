import { take } from 'rxjs';
import {
  BatchingError,
  batchMapFrom,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  MemoryBudget,
  RetryableError,
  waitThenDrop,
} from '../../src';
import { boom, dropping, test } from '../support/scenario';

const busy = new RetryableError('busy');

describe.each([
  ['bufferByBytes', (options) => bufferByBytes(100, options)],
  ['bufferTimeOrSize', bufferTimeOrSize],
  ['budgetedBuffer', (options) => budgetedBuffer(new MemoryBudget(), options)],
])('the end of %s', (_, buffer) => {
  test('emits the open batch before it completes', (t) => {
    t.flow(buffer(t.options()), {
      source: '-ab--|',
      subs: '  ^----!',
      result: '-----(x|)',
      batches: { x: 'ab' },
    });
  });

  test('emits the open batch before it passes on an error', (t) => {
    t.flow(buffer(t.options()), {
      source: 'a@10 b@20 #@30',
      subs: '^@0 !@30',
      result: '[ab]#@30',
    });
  });

  test('drops the open batch as cancelled when it is unsubscribed', (t) => {
    t.flow(buffer(t.options()), {
      source: '-ab---c',
      unsub: ' ----!',
      subs: '  ^---!',
      result: '',
      drops: ['ab cancelled@4'],
    });
  });
});

describe('the end of a delivery', () => {
  test('writes the open batch at once when the source completes, and then completes', (t) => {
    t.flow(dropping(t, t.write(4)), {
      source: '-ab|',
      subs: '  ^--!',
      result: '-------(a|)',
      writes: 'ab@3',
      timers: '1-3',
    });
  });

  test('delivers all that it holds, retries included, before it passes on an error', (t) => {
    const options = t.options({ maxQueuedItems: 1, retry: { delayMs: 2, jitter: 0 } });
    t.flow(waitThenDrop(t.write(2, { a: t.fails(4, busy) }), options), {
      source: 'abc#',
      subs: '  ^--!',
      result: '--------a-b-(c#)',
    });
  });

  test('errors at once when a write fails for good, with a reason for every item', (t) => {
    const write = t.write(Infinity, { a: t.fails(1, busy), c: t.fails(5) });
    t.flow(waitThenDrop(write, t.options({ concurrency: 3, maxQueuedItems: 1 })), {
      source: 'abcde---f',
      subs: '  ^------!',
      result: '-------#',
      writes: 'a@0 b@1 c@2',
      aborts: 'b@7',
      drops: ['ca failed@7', 'b unconfirmed@7', 'de cancelled@7'],
    });
    return () => expect(t.dropErrors).toEqual({ a: busy, b: boom, c: boom, d: boom, e: boom });
  });

  test('counts a running write as unconfirmed when another fails, even if it has emitted', (t) => {
    const write = t.write(t.fails(3), { a: t.cold('-x') });
    t.flow(waitThenDrop(write, t.options({ concurrency: 2 })), {
      source: 'ab',
      subs: '  ^---!',
      result: '-x--#',
      drops: ['b failed@4', 'a unconfirmed@4'],
    });
  });

  test("drops a failed batch and carries on under whenFailed 'drop'", (t) => {
    t.flow(dropping(t, t.write(2, { ab: t.fails(3) }), { maxItems: 2, whenFailed: 'drop' }), {
      source: 'abcd---|',
      subs: '  ^------!',
      result: '------c|',
      drops: ['ab failed@4'],
    });
  });

  test('aborts running writes and gives a reason for every item when it is unsubscribed', (t) => {
    const running = t.cold('');
    const write = t.write(running, { a: t.fails(1, busy) });
    t.flow(waitThenDrop(write, t.options({ concurrency: 2, maxQueuedItems: 1 })), {
      source: 'abcd----e',
      unsub: ' ------!',
      subs: '  ^-----!',
      result: '',
      aborts: 'b@6',
      drops: ['a failed@6', 'b unconfirmed@6', 'cd cancelled@6'],
    });
    t.expectSubs(running, '-^----!');
  });

  test('leaves an item unconfirmed that was in back-off after a timeout', (t) => {
    t.flow(waitThenDrop(t.write(Infinity), t.options({ timeoutMs: 2 })), {
      source: 'a',
      unsub: ' -----!',
      subs: '  ^----!',
      result: '',
      aborts: 'a@2',
      drops: ['a unconfirmed@5'],
    });
  });

  test('counts a write that has emitted as a success when the subscriber leaves', (t) => {
    const operator = waitThenDrop(t.write(t.cold('---x---|')), t.options());
    t.flow((source) => source.pipe(operator, take(1)), {
      source: 'ab',
      subs: '  ^--!',
      result: '---(x|)',
      writes: 'a@0',
      drops: ['b cancelled@3'],
    });
  });
});

describe('graceMs', () => {
  const grace = (ms) =>
    new BatchingError(
      'grace',
      `waitThenDrop: items were still held ${ms} ms after the source ended`,
    );

  test('errors when the grace is over, with what was running unconfirmed', (t) => {
    t.flow(waitThenDrop(t.write(Infinity), t.options({ graceMs: 50 })), {
      source: 'a@0 b@10 |@20',
      subs: '^@0 !@20',
      result: '#@70',
      error: grace(50),
      aborts: 'a@70',
      timers: '20-70',
      drops: ['a unconfirmed@70', 'b cancelled@70'],
    });
    return () => expect(t.dropErrors.a.code).toBe('grace');
  });

  test("completes when the grace is over under whenFailed 'drop'", (t) => {
    t.flow(waitThenDrop(t.write(Infinity), t.options({ graceMs: 3, whenFailed: 'drop' })), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-----|',
      drops: ['a unconfirmed@5', 'b cancelled@5'],
    });
  });

  for (const whenFailed of ['error', 'drop']) {
    test(`lets the source's error win when the grace is over (${whenFailed})`, (t) => {
      t.flow(waitThenDrop(t.write(Infinity), t.options({ graceMs: 3, whenFailed })), {
        source: 'a-#',
        subs: '  ^-!',
        result: '-----#',
        drops: ['a unconfirmed@5'],
      });
    });
  }

  test('ends as soon as all is delivered, and clears the timer', (t) => {
    t.flow(waitThenDrop(t.write(3), t.options({ graceMs: 50 })), {
      source: 'ab|',
      subs: '  ^-!',
      result: '---a--(b|)',
      timers: '2-6',
    });
  });

  test('cuts short back-off and waiting too', (t) => {
    t.flow(waitThenDrop(t.write(t.fails(1, busy)), t.options({ graceMs: 3, maxQueuedItems: 0 })), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-----#',
      error: grace(3),
      drops: ['a failed@5', 'b cancelled@5'],
    });
  });

  test('still makes a write that needs no time with a graceMs of 0', (t) => {
    t.flow(dropping(t, t.write(0), { graceMs: 0 }), {
      source: 'ab|',
      subs: '  ^-!',
      result: '--(a|)',
      writes: 'ab@2',
    });
  });
});

describe('an item that is still waiting at the end', () => {
  test('is written as soon as it is admitted, not at its age', (t) => {
    const budget = new MemoryBudget({ bytes: 100, waitingBytes: 100 });
    const sizeOf = (item) => (item === 'a' ? 100 : 10);
    t.flow(dropping(t, t.write(5), { budget, sizeOf, maxAgeMs: 1000 }), {
      source: 'ab|',
      subs: '  ^-!',
      result: 'a@5 b|@10',
      writes: 'a@0 b@5',
    });
  });
});

describe('a write that has emitted and not yet completed', () => {
  const slowToEnd = (t) => batchMapFrom('a', () => t.cold('x@10 |@50'), t.options());

  test('counts as done if the subscriber leaves on that value', (t) => {
    t.flow(slowToEnd(t).pipe(take(1)), { result: 'x|@10' });
  });

  test('is unconfirmed if the subscriber leaves later', (t) => {
    t.flow(slowToEnd(t), { unsub: '!@20', result: 'x@10', drops: ['a unconfirmed@20'] });
  });
});
