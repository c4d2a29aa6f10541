import { Readable } from 'node:stream';
import { NEVER, of, Subject, throwError, timer } from 'rxjs';
import { batchMapFrom, BatchMetrics, MemoryBudget } from '../../src';
import { pass, takeUnhandled, useFakeTime } from '../support/fakeTime';
import { logDrops, observe, throwing } from '../support/observe';

const boom = new Error('boom');
const join = (items) => of(items.join(''));
const slowly = (ms) => (items) => new Promise((done) => setTimeout(done, ms, items.join('')));

let drops, logging;
useFakeTime();
beforeEach(() => void ({ drops, logging } = logDrops()));

// Each makes a source that gives what the test feeds it, and otherwise leaves its read pending.
function fedIterable() {
  let feed;
  const reader = new ReadableStream({ start: (stream) => void (feed = stream) }).getReader();
  const iterator = { next: () => reader.read(), return: jest.fn() };
  return {
    source: { [Symbol.asyncIterator]: () => iterator },
    give: (item) => feed.enqueue(item),
    end: () => feed.close(),
    fail: (error) => feed.error(error),
    isReleased: () => iterator.return.mock.calls.length === 1,
  };
}

function fedReadable() {
  const source = new Readable({ objectMode: true, read() {} });
  return {
    source,
    give: (item) => source.push(item),
    end: () => source.push(null),
    fail: (error) => source.destroy(error),
    isReleased: () => source.destroyed,
  };
}

function fedWebStream() {
  let feed;
  let isOver = false;
  const source = new ReadableStream({
    start: (stream) => void (feed = stream),
    cancel: () => void (isOver = true),
  });
  return {
    source,
    give: (item) => feed.enqueue(item),
    end: () => ((isOver = true), feed.close()),
    fail: (error) => ((isOver = true), feed.error(error)),
    isReleased: () => isOver && !source.locked,
  };
}

describe.each([
  ['an async iterable', fedIterable],
  ['a Node Readable', fedReadable],
  ['a web ReadableStream', fedWebStream],
])('pulling from %s', (_, makeFed) => {
  let fed, signal;

  async function start(write, options) {
    fed = makeFed();
    [...'abc'].forEach(fed.give);
    const factory = (given) => ((signal = given), fed.source);
    const seen = observe(batchMapFrom(factory, write, { maxItems: 2, ...logging, ...options }));
    await pass();
    expect([fed.isReleased(), signal.aborted]).toEqual([false, false]);
    return seen;
  }

  const expectReleased = () => expect([fed.isReleased(), signal.aborted]).toEqual([true, true]);

  it('writes all that it gives, in order, and completes with it', async () => {
    const seen = await start(slowly(10));
    [...'defg'].forEach(fed.give);
    fed.end();
    await pass(40);
    expect([seen.values, seen.ending, drops]).toEqual([['ab', 'cd', 'ef', 'g'], 'complete', []]);
    expectReleased();
  });

  it('sends a batch that is old enough while a read is pending', async () => {
    const seen = await start(join);
    await pass(50);
    expect(seen.values).toEqual(['ab', 'c']);
  });

  it('writes what it has read before it passes on its error', async () => {
    const seen = await start(slowly(10));
    fed.fail(boom);
    await pass(20);
    expect([seen.values, seen.ending, drops]).toEqual([['ab', 'c'], { error: boom }, []]);
    expectReleased();
  });

  it('passes on an error that it had before the first read', async () => {
    const fed = makeFed();
    const pressure = new Subject();
    const budget = new MemoryBudget({ pressure });
    const member = budget.join();
    pressure.next(true);
    const seen = observe(batchMapFrom(fed.source, join, { budget }));
    fed.fail(boom);
    await pass();
    pressure.next(false);
    await pass();
    expect(seen.ending).toEqual({ error: boom });
    member.unsubscribe();
  });

  describe('releases it without waiting for a pending read', () => {
    it('when it is unsubscribed', async () => {
      (await start(() => NEVER)).leave();
      expectReleased();
      expect(drops).toEqual(['ab unconfirmed', 'c cancelled']);
    });

    it('when a write fails', async () => {
      const write = new Subject();
      const seen = await start(() => write);
      write.error(boom);
      expectReleased();
      expect([seen.ending, drops]).toEqual([{ error: boom }, ['ab failed', 'c cancelled']]);
    });

    it.each([
      ['stopOn emits', 'stopOn', (input) => input.next(), 'complete'],
      ['flushOn errors', 'flushOn', (input) => input.error(boom), { error: boom }],
    ])('when %s, and then writes what it holds', async (_, option, act, ending) => {
      const input = new Subject();
      const seen = await start(slowly(10), { [option]: input });
      act(input);
      expectReleased();
      await pass(20);
      expect([seen.values, seen.ending, drops]).toEqual([['ab', 'c'], ending, []]);
    });
  });
});

describe('pulling from an async generator', () => {
  let reads, isReleased;

  async function* rows(readMs) {
    reads = 0;
    isReleased = false;
    try {
      for (const item of 'abcdefgh') {
        if (readMs) await slowly(readMs)([]);
        reads++;
        yield item;
      }
    } finally {
      isReleased = true;
    }
  }

  it('reads no further ahead than its budget allows, and drops nothing', async () => {
    const options = { budget: new MemoryBudget({ bytes: 40 }), maxBytes: 20, sizeOf: () => 10 };
    const seen = observe(batchMapFrom(rows(0), slowly(100), { ...options, ...logging }));
    await pass(99);
    expect(reads).toBe(4);
    await pass(301);
    expect([seen.values, seen.ending, drops]).toEqual([['ab', 'cd', 'ef', 'gh'], 'complete', []]);
  });

  it('has one read pending at a time, whatever else happens', async () => {
    const next = jest.fn(() => new Promise(() => {}));
    const flushOn = new Subject();
    observe(batchMapFrom({ [Symbol.asyncIterator]: () => ({ next }) }, join, { flushOn }));
    flushOn.next();
    await pass();
    expect(next).toHaveBeenCalledTimes(1);
  });

  it.each([
    ['is unsubscribed', (seen) => seen.leave(), ['a cancelled', 'b cancelled']],
    ['has stopped', (_, stopOn) => stopOn.next(), ['b cancelled']],
  ])('cancels what a pending read yields after it %s', async (_, end, dropped) => {
    const metrics = new BatchMetrics();
    const stopOn = new Subject();
    const sizeOf = jest.fn(() => 1);
    const seen = observe(batchMapFrom(rows(10), join, { metrics, stopOn, sizeOf, ...logging }));
    await pass(15);
    end(seen, stopOn);
    await pass(100);
    expect([drops, reads, isReleased]).toEqual([dropped, 2, true]);
    expect(metrics.snapshot()).toMatchObject({ submitted: 2, heldItems: 0, heldBytes: 0 });
    expect(sizeOf).toHaveBeenCalledTimes(1);
  });

  it('warns at once of what a pending read yields after teardown, and sets no timer', async () => {
    const onWarning = jest.fn();
    const seen = observe(batchMapFrom(rows(10), join, { onWarning }));
    await pass(15);
    seen.leave();
    await pass(5);
    expect(onWarning.mock.calls.map(([{ totalDropped }]) => totalDropped)).toEqual([1, 2]);
  });

  it('cancels what a pending read yields while the rest is still being written', async () => {
    const seen = observe(batchMapFrom(rows(10), slowly(30), { stopOn: timer(15), ...logging }));
    await pass(45);
    expect([seen.values, seen.ending, drops]).toEqual([['a'], 'complete', ['b cancelled']]);
  });

  it('sends at once an item whose read began before memory pressure did', async () => {
    const pressure = new Subject();
    const metrics = new BatchMetrics();
    const flushes = observe(metrics.flushes$);
    observe(batchMapFrom(rows(10), join, { budget: new MemoryBudget({ pressure }), metrics }));
    pressure.next(true);
    await pass(100);
    expect([reads, flushes.values]).toMatchObject([1, [{ trigger: 'pressure', ageMs: 0 }]]);
  });

  it.each([
    [
      'an AbortSignal',
      () => {
        const controller = new AbortController();
        setTimeout(() => controller.abort(), 25);
        return controller.signal;
      },
      'ab',
      'complete',
    ],
    ['an Observable', () => timer(25), 'ab', 'complete'],
    ['a promise', () => slowly(25)([]), 'ab', 'complete'],
    ['a promise that rejects', () => slowly(25)([]).then(throwing(boom)), 'ab', { error: boom }],
    ['an array with a value', () => [1], '', 'complete'],
    ['an empty array', () => [], 'abcdefgh', 'complete'],
  ])('takes %s for stopOn', async (_, makeStop, written, ending) => {
    const seen = observe(batchMapFrom(rows(10), join, { stopOn: makeStop(), ...logging }));
    await pass(100);
    expect([seen.values.join(''), seen.ending]).toEqual([written, ending]);
  });

  it('stops listening to an AbortSignal when it ends', () => {
    const { signal: stopOn } = new AbortController();
    const remove = jest.spyOn(stopOn, 'removeEventListener');
    observe(batchMapFrom('a', join, { stopOn }));
    expect(remove.mock.calls.map(([type]) => type)).toEqual(['abort']);
  });
});

it('keeps the open batch open when it drops an item larger than its budget', async () => {
  const budget = new MemoryBudget({ bytes: 100 });
  const options = { budget, maxBytes: 10, whenOversize: 'drop', ...logging };
  expect(observe(batchMapFrom(['a', 'X'.repeat(1000), 'b'], join, options)).values).toEqual(['ab']);
});

describe('a source function', () => {
  it('is called for each subscription, with a signal of its own', () => {
    const factory = jest.fn(() => 'ab');
    const flow = batchMapFrom(factory, join);
    expect(factory).not.toHaveBeenCalled();
    expect([observe(flow).values, observe(flow).values]).toEqual([['ab'], ['ab']]);
    expect(new Set(factory.mock.calls.flat()).size).toBe(2);
  });

  it('errors the stream if it throws, and has its signal aborted', () => {
    const factory = jest.fn(throwing(boom));
    expect(observe(batchMapFrom(factory, join)).ending).toEqual({ error: boom });
    expect(factory.mock.calls[0][0].aborted).toBe(true);
  });

  it.each([
    ['an Observable', of('a'), 'an object'],
    ['a promise', Promise.resolve(['a']), 'an object'],
    ['nothing', undefined, 'undefined'],
  ])('errors the stream if it returns %s', (_, result, shown) => {
    const error = new TypeError(
      `batchMapFrom: the source function's result must be an iterable, an async iterable or a ReadableStream; got ${shown}`,
    );
    expect(observe(batchMapFrom(() => result, join)).ending).toStrictEqual({ error });
  });
});

describe('an awkward source', () => {
  const pending = () => new Promise(() => {});
  const asyncSource = (iterator, extras) => ({ [Symbol.asyncIterator]: () => iterator, ...extras });

  it('may lack a return method', async () => {
    observe(batchMapFrom(asyncSource({ next: pending }), join)).leave();
    const endless = { [Symbol.iterator]: () => ({ next: () => ({ value: 'a' }) }) };
    observe(batchMapFrom(endless, () => NEVER, { maxItems: 1, ...logging })).leave();
    expect(await takeUnhandled()).toEqual([]);
  });

  it('may fail in its asynchronous cleanup', async () => {
    const fail = () => Promise.reject(boom);
    const sources = [
      asyncSource({ next: pending, return: fail }),
      new ReadableStream({ cancel: fail }),
    ];
    const seen = sources.map((source) => observe(batchMapFrom(source, join, { stopOn: timer(1) })));
    await pass(1);
    expect(seen.map(({ ending }) => ending)).toEqual(['complete', 'complete']);
  });

  it('errors the stream if its synchronous cleanup throws, and still has its signal aborted', () => {
    const iterator = { next: () => ({ value: 'a' }), return: throwing(boom) };
    const factory = jest.fn(() => ({ [Symbol.iterator]: () => iterator }));
    const stopOn = new Subject();
    const seen = observe(batchMapFrom(factory, () => NEVER, { maxItems: 1, stopOn, ...logging }));
    stopOn.next();
    expect([seen.ending, factory.mock.calls[0][0].aborted]).toEqual([{ error: boom }, true]);
  });

  it('errors the stream if an async read throws at once', () => {
    const seen = observe(batchMapFrom(asyncSource({ next: throwing(boom) }), join));
    expect(seen.ending).toEqual({ error: boom });
  });

  it.each([
    ['throws at once', throwing(boom), boom],
    ['gives no result', async () => undefined, expect.any(TypeError)],
  ])('writes what it has read before it errors, if a later read %s', async (_, next, error) => {
    const iterator = { next: jest.fn(next).mockResolvedValueOnce({ value: 'a' }) };
    const seen = observe(batchMapFrom(asyncSource(iterator), join));
    await pass();
    expect(seen).toMatchObject({ values: ['a'], ending: { error } });
  });

  it('may answer an async read without a promise, as for await allows', async () => {
    const seen = observe(batchMapFrom(asyncSource(['a', 'b'].values()), join));
    await pass();
    expect(seen).toMatchObject({ values: ['ab'], ending: 'complete' });
  });

  it('errors the stream if it is a web stream that is locked', () => {
    const source = new ReadableStream();
    source.getReader();
    expect(observe(batchMapFrom(source, join)).ending.error.code).toBe('ERR_INVALID_STATE');
  });

  it.each(['destroy', 'on'])('is not taken for a Node stream for having only %s', (method) => {
    const call = jest.fn();
    const seen = observe(batchMapFrom(asyncSource({ next: pending }, { [method]: call }), join));
    seen.leave();
    expect([call.mock.calls, seen.ending]).toEqual([[], undefined]);
  });

  it('is released unread if the budget has failed', () => {
    const { source } = fedReadable();
    const budget = new MemoryBudget({ bytes: throwError(() => boom) });
    const seen = observe(batchMapFrom(source, join, { budget }));
    expect([seen.ending, source.destroyed]).toEqual([{ error: boom }, true]);
  });
});
