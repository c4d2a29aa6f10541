import {
  BehaviorSubject,
  concat,
  EMPTY,
  finalize,
  NEVER,
  Observable,
  of,
  Subject,
  take,
  takeUntil,
  throwError,
  timer,
} from 'rxjs';
import { BatchMetrics, bufferByBytes, MemoryBudget, RetryableError } from '../../src';
import { pass, takeUnhandled, useFakeTime } from '../support/fakeTime';
import { logDrops, observe, throwing } from '../support/observe';
import { operators } from './operators';

const boom = new Error('boom');
const second = new Error('second');
const none = { overload: 0, oversize: 0, failed: 0, cancelled: 0, unconfirmed: 0 };

useFakeTime();

describe.each(operators)('$name$variant', ({ name, run, delivers, batches }) => {
  let budget, metrics, drops, logging, source;

  beforeEach(() => {
    budget = new MemoryBudget();
    metrics = new BatchMetrics();
    ({ drops, logging } = logDrops());
    source = new Subject();
  });

  afterEach(() => {
    expect(metrics.snapshot()).toMatchObject({ heldItems: 0, heldBytes: 0 });
    expect(budget.snapshot()).toMatchObject({ heldBytes: 0, slots: 0 });
    expect(source.observed).toBe(false);
  });

  const flow = (input, options) => run(input, { metrics, ...logging, ...options }, budget);
  const text = ({ values }) => values.flat().join('');
  const push = async (items) => {
    for (const item of items) source.next(item);
    await pass();
  };
  const failingOnX = (item) => (item === 'x' ? throwing(boom)() : 1);
  /** Options under which an item stays held. */
  const holding = delivers ? { pauseWhen: concat(of(true), NEVER) } : {};

  it('completes without a value when its source is empty', async () => {
    const seen = observe(flow(EMPTY));
    await pass();
    expect(seen).toMatchObject({ values: [], ending: 'complete' });
  });

  it('stays silent, and sets no timer, while its source does', async () => {
    const seen = observe(flow(source));
    await pass();
    expect(jest.getTimerCount()).toBe(0);
    await pass(60_000);
    expect(seen).toMatchObject({ values: [], ending: undefined });
    seen.leave();
  });

  it('sets no timer once all that it held has gone', async () => {
    const seen = observe(flow(source));
    await push('abc');
    await pass(50);
    expect([text(seen), jest.getTimerCount()]).toEqual(['abc', 0]);
    seen.leave();
  });

  it.each([boom, undefined])('passes on an error of an empty source (%s)', async (error) => {
    const seen = observe(flow(throwError(() => error)));
    await pass();
    expect([seen.values, seen.ending]).toStrictEqual([[], { error }]);
  });

  it.each([
    ['completes', EMPTY, 'complete'],
    ['errors', throwError(() => boom), { error: boom }],
  ])('hands on all that it holds before it %s with its source', async (_, end, ending) => {
    const seen = observe(flow(concat('abc', end)));
    await pass();
    expect([text(seen), seen.ending, drops]).toEqual(['abc', ending, []]);
  });

  it('takes undefined, null and other falsy values for items', async () => {
    const items = [undefined, null, 0, '', false];
    const seen = observe(flow(items, { sizeOf: () => 1 }));
    expect([seen.values.flat(), seen.ending]).toStrictEqual([items, 'complete']);
  });

  it('drops what it holds as cancelled when it is unsubscribed', async () => {
    const onDrop = jest.fn();
    const onWarning = jest.fn();
    const seen = observe(flow(source, { ...holding, onDrop, onWarning }));
    await push('a');
    expect(metrics.snapshot()).toMatchObject({ submitted: 1, heldItems: 1, heldBytes: 1 });
    seen.leave();
    expect(onDrop.mock.calls).toEqual([[{ items: ['a'], reason: 'cancelled', rejected: false }]]);
    expect([seen.values, onWarning.mock.calls, jest.getTimerCount()]).toEqual([[], [], 0]);
  });

  describe.each([
    ['its source', (action, options) => flow(source.pipe(finalize(action)), options)],
    ['its subscriber', (action, options) => flow(source, options).pipe(finalize(action))],
  ])('sends nothing once it is unsubscribed, though the teardown of %s', (_, tearingDown) => {
    const expectCancelled = async (action, options) => {
      const write = jest.fn(() => NEVER);
      const seen = observe(tearingDown(action, { ...options, ...(delivers && { write }) }));
      await push('a');
      seen.leave();
      expect([drops, write.mock.calls]).toEqual([['a cancelled'], []]);
    };

    it('brings memory pressure', () => {
      const pressure = new Subject();
      budget = new MemoryBudget({ pressure });
      return expectCancelled(() => pressure.next(true), batches ? {} : holding);
    });

    if (batches) {
      it('flushes', () => {
        const flushOn = new Subject();
        return expectCancelled(() => flushOn.next(), { flushOn });
      });
    }

    if (delivers) {
      it('ends a pause', () => {
        const pauseWhen = new BehaviorSubject(true);
        return expectCancelled(() => pauseWhen.next(false), { pauseWhen });
      });
    }
  });

  it('cancels an item that is pushed while it is being unsubscribed', async () => {
    const write = jest.fn((items) => of(items));
    const farewell = NEVER.pipe(finalize(() => source.next('b')));
    const seen = observe(flow(source, delivers ? { write } : {}).pipe(takeUntil(farewell)));
    await push('a');
    await pass(50);
    seen.leave();
    await pass();
    expect([text(seen), metrics.snapshot().processed]).toEqual(['a', 1]);
    expect(write).not.toHaveBeenCalledWith(['b'], expect.anything());
  });

  it('has reported its drops and left its budget by the time a later finalize runs', async () => {
    let found;
    const look = () => (found = [[...drops], budget.heldBytes, budget.snapshot().slots]);
    const seen = observe(flow(source, delivers ? { write: () => NEVER } : {}).pipe(finalize(look)));
    await push('a');
    seen.leave();
    expect(found).toEqual([[batches ? 'a cancelled' : 'a unconfirmed'], 0, 0]);
  });

  describe('under a synchronous firehose', () => {
    let reads;
    function* firehose() {
      for (reads = 1; reads <= 500; reads++) yield 'a';
    }

    it('stops the source when its subscriber leaves', () => {
      const seen = observe(flow(firehose()).pipe(take(2)));
      expect([seen.ending, drops, reads]).toEqual(['complete', [], batches ? 4 : 2]);
    });

    it('stops the source when it fails', () => {
      const seen = observe(flow(firehose(), { sizeOf: throwing(boom) }));
      expect([seen.ending, drops, reads]).toEqual([{ error: boom }, ['a failed'], 1]);
    });

    it('hands on a long run in order', async () => {
      const items = Array.from({ length: 20_000 }, (_, at) => at);
      const seen = observe(flow(items, { sizeOf: () => 1 }));
      await jest.runAllTimersAsync();
      expect([seen.values.flat().join(), seen.ending]).toEqual([items.join(), 'complete']);
    });
  });

  describe('with a source that is pushed into', () => {
    const expectInOrder = async (seen, items, expected) => {
      await push(items);
      await pass(100);
      source.complete();
      await pass();
      expect([text(seen), seen.ending]).toEqual([expected, 'complete']);
    };

    it('keeps what its subscriber pushes, in order', async () => {
      const echo = (items) => items.includes('b') && [...'rst'].forEach((r) => source.next(r));
      await expectInOrder(observe(flow(source), echo), 'ab', 'abrst');
    });

    it('lets nothing that sizeOf pushes overtake the item being measured', async () => {
      const sizeOf = (item) => (item === 'a' && source.next('r'), 1);
      await expectInOrder(observe(flow(source, { sizeOf })), 'a', 'ar');
    });

    it('lets no news of another stream overtake its first item', async () => {
      const seen = observe(flow(source));
      metrics.flushes$.pipe(take(1)).subscribe(() => source.next('b'));
      const other = new Subject();
      other.pipe(bufferByBytes(1, { metrics })).subscribe(() => source.next('a'));
      other.next('x');
      await pass(50);
      expect(text(seen)).toBe('ab');
      seen.leave();
    });

    it('keeps what a subscriber of its metrics pushes', async () => {
      metrics.flushes$.pipe(take(1)).subscribe(() => source.next('r'));
      await expectInOrder(observe(flow(source)), ['ab'], 'abr');
    });

    if (batches) {
      it.each(['onDrop', 'onWarning'])('keeps what %s pushes', async (callback) => {
        const options = { whenOversize: 'drop', [callback]: () => source.next('r') };
        await expectInOrder(observe(flow(source, options)), ['a', 'huge'], 'ar');
      });
    }

    if (delivers) {
      it('keeps what a write pushes', async () => {
        const write = (items) => (items.includes('b') && source.next('r'), of(items));
        await expectInOrder(observe(flow(source, { write })), 'ab', 'abr');
      });
    }

    it('does not grow the stack when each item leads to the next', async () => {
      const seen = observe(flow(source, { sizeOf: () => 2 }), ([n]) =>
        n < 10_000 ? source.next(n + 1) : source.complete(),
      );
      source.next(1);
      await jest.runAllTimersAsync();
      expect([seen.values.length, seen.ending]).toEqual([10_000, 'complete']);
    });

    it('cancels the item in hand when sizeOf unsubscribes', async () => {
      const seen = observe(flow(source, { sizeOf: () => (seen.leave(), 1) }));
      await push('ab');
      expect([seen.values, drops]).toEqual([[], ['a cancelled']]);
    });
  });

  describe('with sizeOf', () => {
    it('calls it once an item, with the item alone', () => {
      const sizeOf = jest.fn(() => 1);
      observe(flow('abc', { sizeOf }));
      expect(sizeOf.mock.calls).toEqual([['a'], ['b'], ['c']]);
    });

    it('drops the item that it throws on, and errors after handing on the rest', () => {
      const onDrop = jest.fn();
      const seen = observe(flow('axb', { sizeOf: failingOnX, onDrop }));
      expect([text(seen), seen.ending]).toEqual(['a', { error: boom }]);
      expect(onDrop.mock.calls).toEqual([
        [{ items: ['x'], reason: 'failed', error: boom, rejected: false }],
      ]);
    });

    it.each([
      [NaN, RangeError, 'NaN'],
      [-1, RangeError, '-1'],
      ['1', TypeError, "'1'"],
      [1n, TypeError, '1n'],
      [undefined, TypeError, 'undefined'],
    ])('does the same for a size of %p', (size, Kind, shown) => {
      const seen = observe(flow('axb', { sizeOf: (item) => (item === 'x' ? size : 1) }));
      const message = `${name}: the result of sizeOf must be a number, 0 or more; got ${shown}`;
      expect([text(seen), drops]).toEqual(['a', ['x failed']]);
      expect(seen.ending).toStrictEqual({ error: new Kind(message) });
    });

    it.each([
      [0.1, 103 / 1024],
      [0.5, 0.5],
      [2 ** 32, 2 ** 32],
      [Infinity, 4e12],
    ])('counts a size of %p as %p, so that sums stay exact', async (size, bytes) => {
      const flushes = observe(metrics.flushes$);
      observe(flow('a', { sizeOf: () => size }));
      await pass();
      expect(flushes.values).toMatchObject([{ bytes, outcome: 'processed' }]);
    });
  });

  it.each(['onDrop', 'onWarning'])('shows %s none of its own state as `this`', (callback) => {
    const called = jest.fn();
    observe(flow('x', { sizeOf: failingOnX, [callback]: called }));
    expect(called.mock.contexts).toEqual([undefined]);
  });

  describe('with a callback that throws', () => {
    it.each(['onDrop', 'onWarning'])(
      'reports %s as unhandled behind an error',
      async (callback) => {
        const seen = observe(flow('x', { sizeOf: failingOnX, [callback]: throwing(second) }));
        expect([seen.ending, await takeUnhandled()]).toEqual([{ error: boom }, [second]]);
      },
    );

    it('finishes its teardown, and reports onDrop as unhandled', async () => {
      const seen = observe(flow(source, { ...holding, onDrop: throwing(boom) }));
      await push('a');
      seen.leave();
      expect(await takeUnhandled()).toEqual([boom]);
    });

    if (batches) {
      const when = delivers ? 'at once' : 'after the open batch';
      it.each(['onDrop', 'onWarning'])(`errors ${when} if it is %s`, (callback) => {
        const options = { whenOversize: 'drop', [callback]: jest.fn() };
        options[callback].mockImplementationOnce(throwing(boom));
        const seen = observe(flow(['a', 'huge', 'b'], options));
        expect([text(seen), seen.ending]).toEqual([delivers ? '' : 'a', { error: boom }]);
        expect(metrics.snapshot().droppedBy).toEqual({
          ...none,
          oversize: 1,
          cancelled: delivers ? 1 : 0,
        });
      });

      it('errors instead of completing if it is the last warning', () => {
        const onWarning = jest.fn(throwing(boom)).mockImplementationOnce(() => {});
        const seen = observe(flow(['huge', 'huge'], { whenOversize: 'drop', onWarning }));
        expect(seen.ending).toEqual({ error: boom });
      });
    }

    if (delivers) {
      it('fails the write if it is the write', () => {
        const seen = observe(flow(['aa', 'bb'], { write: throwing(boom) }));
        expect([seen.ending, drops]).toEqual([{ error: boom }, ['aa failed']]);
      });

      it('errors at once if it is shouldRetry', () => {
        const options = { write: throwing(second), retry: { shouldRetry: throwing(boom) } };
        const seen = observe(flow(['aa', 'bb'], { ...options, whenFailed: 'drop' }));
        expect([seen.ending, drops]).toEqual([{ error: boom }, ['aa failed']]);
      });

      it('drops the item, and errors after writing the rest, if it is key', () => {
        const seen = observe(flow('axb', { key: failingOnX }));
        expect([text(seen), seen.ending, drops]).toEqual(['a', { error: boom }, ['x failed']]);
      });

      it("finishes its teardown if it is a write's own teardown", async () => {
        const write = () => new Observable(() => throwing(boom));
        const seen = observe(flow(source, { write }));
        await push(['aa', 'bb']);
        seen.leave();
        expect(drops).toEqual(['aa unconfirmed', 'bb cancelled']);
        expect(await takeUnhandled()).toMatchObject([{ errors: [boom] }]);
      });
    }
  });

  if (delivers) {
    it('cancels the item in hand when key unsubscribes', async () => {
      const seen = observe(flow(source, { key: () => seen.leave() }));
      await push('ab');
      expect([seen.values, drops]).toEqual([[], ['a cancelled']]);
    });

    it.each([true, false])('settles a batch once if shouldRetry leaves with %p', async (again) => {
      const retry = { shouldRetry: () => (seen.leave(), again) };
      const seen = observe(flow(source, { write: throwing(boom), retry }));
      await push(['aa']);
      expect(drops).toEqual(['aa failed']);
    });
  }

  it('gives each subscription its own batches and warnings, one after another', () => {
    const onWarning = jest.fn();
    const flow$ = flow('ax', { sizeOf: failingOnX, onWarning });
    expect([observe(flow$).values, observe(flow$).values]).toEqual([[['a']], [['a']]]);
    const warning = {
      dropped: 1,
      totalDropped: 1,
      droppedBy: { ...none, failed: 1 },
      error: boom,
      message: `${name} dropped 1 (1 failed); 1 in all; the latest error: boom`,
    };
    expect(onWarning.mock.calls).toEqual([[warning], [warning]]);
  });

  it('keeps subscriptions that overlap apart', async () => {
    const flow$ = flow(source);
    const first = observe(flow$);
    await push('a');
    const later = observe(flow$);
    await push('b');
    first.leave();
    await push('c');
    later.leave();
    expect([text(first), text(later), drops]).toEqual(['ab', 'bc', []]);
  });

  it('reports every drop and its last warning before it ends', () => {
    const events = [];
    const log = (event) => () => events.push(event);
    const options = { sizeOf: failingOnX, onDrop: log('drop'), onWarning: log('warning') };
    flow('x', options).subscribe({ error: log('error') });
    expect(events).toEqual(['drop', 'warning', 'error']);
  });

  it('moves each of its metrics', async () => {
    const write = (items, { attempt }) =>
      attempt > 1 ? timer(7) : throwError(() => new RetryableError('busy', { afterMs: 3 }));
    observe(flow(source, { sizeOf: failingOnX, ...(delivers && { write }) }));
    await push('ax');
    await pass(10);
    const ms = delivers ? 10 : 0;
    expect(metrics.snapshot()).toEqual({
      submitted: 2,
      processed: 1,
      dropped: 1,
      droppedBy: { ...none, failed: 1 },
      retried: delivers ? 1 : 0,
      collapsed: 0,
      kept: 0,
      heldItems: 0,
      heldBytes: 0,
      queueDepthHighWatermark: 1,
      flushLatencyMs: { count: 1, sum: ms, max: ms, p50: ms, p99: ms },
    });
  });

  if (batches) {
    it('takes a promise for flushOn', async () => {
      const flushOn = new Promise((resolve) => setTimeout(resolve, 5));
      const seen = observe(flow(source, { flushOn }));
      await push('a');
      await pass(5);
      expect(seen.values).toEqual([['a']]);
      seen.leave();
    });

    it('reads nothing from its source if flushOn fails as it is subscribed', () => {
      const seen = observe(flow('ab', { flushOn: throwError(() => boom) }));
      expect([seen.ending, metrics.snapshot().submitted]).toEqual([{ error: boom }, 0]);
    });
  }
});
