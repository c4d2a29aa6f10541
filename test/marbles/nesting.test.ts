import { ignoreElements, mergeMap, from, of, timer } from 'rxjs';
import { batchMapFrom, BatchQueue, MemoryBudget, RetryableError, waitThenDrop } from '../../src';
import { playCalls } from '../support/calls';
import { busy, receiver, steady, tooMuch } from '../support/receiver';
import { byKind, test } from '../support/scenario';

const secondOnly = () => new RetryableError('busy', { indexes: [1] });
const quiet = { onWarning() {} };
const noRetry = { retry: { count: 0 } };

/** A second copy of the library, as when an app loads both builds. */
let other;
beforeAll(() =>
  jest.isolateModulesAsync(async () => {
    other = await import('../../src');
  }),
);

describe("an error that leaves an operator inside another's write", () => {
  const inners = {
    batchMapFrom: (write, options) => (items) => batchMapFrom(items, write, options),
    "another copy's batchMapFrom": (write, options) => (items) =>
      other.batchMapFrom(items, write, options),
    BatchQueue: (write, options) => {
      const queue = new BatchQueue(write, options);
      return (items) => from(items).pipe(mergeMap((item) => queue.submit(item), 2));
    },
  };

  for (const [name, inner] of Object.entries(inners)) {
    const nest = (t, write, innerOptions, options) => {
      const pairs = { maxItems: 2, scheduler: t.m.scheduler, ...quiet, ...innerOptions };
      return batchMapFrom('abcd', inner(write, pairs), t.options(options)).pipe(ignoreElements());
    };

    test(`fails the whole outer batch, whatever its indexes say (${name})`, (t) => {
      t.flow(
        nest(t, () => t.fails(10, secondOnly()), noRetry, noRetry),
        {
          result: '#@10',
          error: secondOnly(),
          drops: ['abcd failed@10'],
        },
      );
    });

    test(`has the whole outer batch retried (${name})`, (t) => {
      const write = t.write(10, { cd: t.fails(10, secondOnly()) });
      const lengths = [];
      const onRetry = ({ itemCount }) => lengths.push(itemCount);
      t.flow(nest(t, write, noRetry, steady({ onRetry })), { result: '|@140' });
      return () => expect(lengths).toEqual([4]);
    });

    test(`does not split the outer batch (${name})`, (t) => {
      const strict = { maxItems: 1, retry: { maxRejectedInARow: 0 } };
      t.flow(
        nest(t, () => t.fails(10, tooMuch()), strict, noRetry),
        {
          result: '#@10',
          error: tooMuch(),
          drops: ['abcd failed@10'],
        },
      );
    });
  }

  test('says nothing of the item of a waitThenDrop', (t) => {
    const inner = () =>
      batchMapFrom('xy', () => t.fails(10, secondOnly()), { ...quiet, ...noRetry });
    t.flow(waitThenDrop(inner, t.options(steady({ count: 1 }))), {
      source: 'a',
      subs: '^@0 !@120',
      result: '#@120',
      error: secondOnly(),
      drops: ['a failed@120'],
    });
  });

  test('says nothing of a batch two levels out either', (t) => {
    const level = (write) => (items) => batchMapFrom(items, write, { ...quiet, ...noRetry });
    const write = level(level(() => t.fails(10, secondOnly())));
    t.flow(batchMapFrom('abc', write, t.options(noRetry)), {
      result: '#@10',
      error: secondOnly(),
      drops: ['abc failed@10'],
    });
  });
});

describe('an error object that a program throws many times', () => {
  test('is still its own to a stream, after another has dropped a batch for it', (t) => {
    const error = new RetryableError('busy', { indexes: [0] });
    const options = t.options({ whenFailed: 'drop', ...steady({ count: 0 }) });
    t.flow(
      batchMapFrom('x', () => t.fails(5, error), options),
      { result: '|@5' },
    );
    t.flow(
      batchMapFrom('ab', () => t.fails(10, error), options),
      { result: '|@10', drops: ['x failed@5', 'a failed@10'] },
    );
  });

  test('is still its own to a queue that has failed a batch for it', (t) => {
    const error = new RetryableError('busy', { indexes: [0] });
    return playCalls(t, () => t.fails(10, error), steady({ count: 0 }), {
      submits: 'ab@0 cd@20',
      answers: 'b=undefined@10 a!busy@10 d=undefined@30 c!busy@30',
      drops: ['a failed@10', 'c failed@30'],
    });
  });

  test('splits the batches of each stream that runs beside another', (t) => {
    const error = tooMuch();
    const write = receiver(t, (items) => (items.includes('x') ? error : undefined));
    t.flow(batchMapFrom('x', write, t.options()), { result: '|@10' });
    t.flow(batchMapFrom('abxc', write, t.options(steady())), {
      result: 'a@20 c|@50',
      drops: ['x failed@10', 'x failed@40'],
    });
  });
});

describe('pressure on a budget that nested operators share', () => {
  function nested(t, pressure) {
    const budget = new MemoryBudget({ pressure: t.flags(pressure) });
    const inner = (write) => () =>
      batchMapFrom(t.iterable('abcdefgh'), write, { budget, maxItems: 2 });
    return { budget, inner };
  }

  test('lets the inner source go on, so that the outer write settles', (t) => {
    const { budget, inner } = nested(t, 't@5');
    t.flow(batchMapFrom('x', inner(t.write(10)), t.options({ budget })).pipe(ignoreElements()), {
      result: '|@40',
      writes: 'ab@0 cd@10 ef@20 gh@30',
    });
  });

  test('lets an inner source go on that begins under pressure, a batch at a time', (t) => {
    const { budget, inner } = nested(t, 't@5');
    const write = () => timer(10, t.m.scheduler).pipe(mergeMap(inner(t.write(10))));
    t.flow(waitThenDrop(write, t.options({ budget })), {
      source: 'x|',
      subs: '^!',
      result: 'a@20 c@30 e@40 g|@50',
      reads: 'ab@10 cd@20 ef@30 gh@40 |@50',
    });
  });

  for (const [limit, limits] of [
    ['maxBytes', { maxBytes: 2, sizeOf: () => 1 }],
    ['maxQueuedItems', { maxQueuedItems: 2 }],
  ]) {
    test(`lets an inner source with keys read no further than its ${limit} at a time`, (t) => {
      const budget = new MemoryBudget({ pressure: t.flags('t@5') });
      const inner = () =>
        batchMapFrom(t.iterable('aAbB'), t.write(10), {
          budget,
          key: byKind,
          concurrency: 2,
          ...limits,
        });
      const write = () => timer(10, t.m.scheduler).pipe(mergeMap(inner));
      t.flow(of('x').pipe(waitThenDrop(write, t.options({ budget }))), {
        result: 'aA@20 bB|@30',
        reads: 'aA@10 bB@20 |@30',
      });
    });
  }

  test('still pauses a source that is inside no write', (t) => {
    const { budget, inner } = nested(t, 't@5 f@100');
    t.flow(batchMapFrom('123456', t.write(10), t.options({ budget, maxItems: 2 })), {
      result: '1@10 3@20 5|@110',
    });
    t.flow(batchMapFrom('x', inner(t.write(10)), t.options({ budget })).pipe(ignoreElements()), {
      result: '|@40',
    });
  });
});

describe("the retries of an operator inside another's write", () => {
  const nest = (t, write, inner, outer) =>
    batchMapFrom(
      'a',
      (items) => batchMapFrom(items, write, { ...quiet, ...steady(inner) }),
      t.options(steady(outer)),
    );

  test("count against the outer one's", (t) => {
    t.flow(nest(t, t.write(t.fails(0, busy)), { count: 1 }, { count: 3 }), {
      result: '#@300',
      error: busy,
      writes: 'a@0 a@100 a@200 a@300',
      drops: ['a failed@300'],
    });
  });

  test('do so with their throttled time too', (t) => {
    const error = new RetryableError('later', { throttled: true, afterMs: 100_000 });
    t.flow(
      nest(t, () => t.fails(0, error), {}, {}),
      {
        result: '#@300000',
        error,
        drops: ['a failed@300000'],
      },
    );
  });

  test('are not charged to a stream that merely throws the same object', (t) => {
    const write = t.write(0, { a: [t.fails(0, busy), t.fails(0, busy)], b: t.fails(0, busy) });
    t.flow(batchMapFrom('a', write, t.options(steady({ count: 1 }))), {
      result: '#@100',
      error: busy,
    });
    t.flow(waitThenDrop(write, t.options(steady({ count: 1 }))), {
      source: 'b|@500',
      subs: '^@0 !@500',
      result: 'b|@600',
      drops: ['a failed@100'],
    });
  });
});
