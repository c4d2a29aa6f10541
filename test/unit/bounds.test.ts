import { NEVER, of, Subject, tap, timer, VirtualTimeScheduler } from 'rxjs';
import { batchMap, BatchQueue, MemoryBudget } from '../../src';
import { durableBatchMap, memoryStore } from '../../src/outbox';
import { observe } from '../support/observe';
import { stream } from '../support/stream';
import { survivorsOf } from '../support/survivors';

const MiB = 2 ** 20;

describe('a burst', () => {
  it.each(['the subscriber', 'the write'])('from %s is bounded as one from outside is', (place) => {
    let reported = 0;
    let mostUnreported = 0;
    const budget = new MemoryBudget({ bytes: MiB });
    const onDrop = ({ items }) => (reported += items.length);
    const burst = jest.fn().mockImplementationOnce(() =>
      push(3000, (at) => {
        mostUnreported = Math.max(mostUnreported, at - reported);
        return at;
      }),
    );
    const write = jest
      .fn(() => NEVER)
      .mockImplementationOnce(() => {
        if (place === 'the write') burst();
        return of('done');
      });
    const { push, leave } = stream(
      { budget, sizeOf: () => 100_000, maxItems: 1, onDrop },
      write,
      burst,
    );
    push(1);
    // The pool and its waiting room hold 13 such items.
    expect(mostUnreported).toBeLessThanOrEqual(2 * 13);
    expect(reported).toBeGreaterThanOrEqual(3000 - 13);
    leave();
    expect([reported, budget.heldBytes]).toEqual([3000, 0]);
  });

  it('that overflows from the subscriber lets no result overtake the one under way', () => {
    const [source$, first$, results] = [new Subject(), new Subject(), []];
    const operator = batchMap(([item]) => [first$, of('a', 'b')][item] ?? NEVER, {
      ordered: true,
      concurrency: 2,
      maxItems: 1,
      sizeOf: () => 10,
      budget: new MemoryBudget({ bytes: 100 }),
      whenOverloaded: 'drop',
      scheduler: new VirtualTimeScheduler(),
      onWarning() {},
    });
    const burst = jest.fn().mockImplementationOnce(() => {
      for (let item = 2; item < 100; item++) source$.next(item);
    });
    source$.pipe(operator, tap(burst)).subscribe((result) => results.push(result));
    source$.next(0);
    source$.next(1);
    first$.complete();
    expect(results).toEqual(['a', 'b']);
  });

  describe("from an outbox's write", () => {
    /** Gives how many of 100 items `onDrop` had been given when the last was pushed. */
    function reportedDuring(options, item, onEachDrop?) {
      const [source$, scheduler] = [new Subject(), new VirtualTimeScheduler()];
      let reported = 0;
      let reportedAtEnd;
      const write = jest
        .fn(() => of('done'))
        .mockImplementationOnce(() => {
          for (let count = 0; count < 100; count++) source$.next(item);
          reportedAtEnd = reported;
          return of('done');
        });
      const operator = durableBatchMap(write, {
        ...{ store: memoryStore(), whenOverloaded: 'drop', scheduler, onWarning() {} },
        ...{ maxQueuedItems: 10, maxWaitingItems: 0, ...options },
        onDrop: ({ items }) => void ((reported += items.length), onEachDrop?.(source$)),
      });
      observe(source$.pipe(operator));
      source$.next('first');
      scheduler.flush();
      return [reportedAtEnd, reported];
    }

    it.each([
      ['find no room', {}, 'small', 90],
      ['give way', { whenOverloaded: 'dropOldest' }, 'small', 90],
      ['are too large', { maxBytes: 10, whenOversize: 'drop' }, 'far too large', 100],
      ['cannot be serialized', {}, new Map(), 100],
    ])('has the items that %s reported before it returns', (_, options, item, count) => {
      expect(reportedDuring(options, item)).toEqual([count, count]);
    });

    it('does not recurse if onDrop pushes too', () => {
      let left = 20_000;
      const pushAgain = (source$) => left-- > 0 && source$.next('again');
      expect(reportedDuring({}, 'small', pushAgain)).toEqual([90, 90 + 20_000]);
    });
  });

  describe('from a second write', () => {
    /** Gives how many of its `count` items were dropped, and how many were pushed by the first drop. */
    function burstOf(count, options, writeMs) {
      let pushed = 0;
      let pushedAtDrop;
      const onDrop = () => (pushedAtDrop ??= pushed);
      const write = ([item]) => {
        if (item === 'second') push(count, () => ++pushed);
        return writeMs ? timer(writeMs, scheduler) : of(0);
      };
      const { push, scheduler, metrics } = stream({ maxItems: 1, onDrop, ...options }, write);
      for (const item of ['first', 'second']) {
        push(1, () => item);
        scheduler.flush();
      }
      return { pushedAtDrop, dropped: metrics.snapshot().dropped };
    }
    const places = { maxQueuedItems: 5, maxWaitingItems: 3, concurrency: 2 };

    it('is put aside as far as the item limits and the slots could hold it', () => {
      expect(burstOf(50, places, 1).pushedAtDrop).toBe(11);
    });

    it('may pass the item limits if every write has ended at once', () => {
      expect(burstOf(50, places, 0).dropped).toBe(0);
    });

    it('is put aside as far as the budget and its waiting room could hold it', () => {
      const bytes = () => ({
        budget: new MemoryBudget({ bytes: 100, waitingBytes: 50 }),
        sizeOf: () => 10,
      });
      // The write holds 10 bytes, so the fifteenth item passes the room, and the next finds that.
      expect(burstOf(15, bytes(), 0).dropped).toBe(0);
      expect(burstOf(50, bytes(), 0).pushedAtDrop).toBe(16);
    });
  });

  it('of 30 MB fits the private budget of a stream without keys', () => {
    const { push, metrics, scheduler, leave } = stream({ sizeOf: () => 1000 });
    push(30_000);
    scheduler.flush();
    expect(metrics.snapshot()).toMatchObject({ heldItems: 30_000, dropped: 0 });
    leave();
  });

  it('of 30 MB fits that of a queue too', () => {
    const scheduler = new VirtualTimeScheduler();
    const queue = new BatchQueue(() => NEVER, { sizeOf: () => 10_000, scheduler });
    const calls = Array.from({ length: 3000 }, (_, at) => observe(queue.submit(at)));
    scheduler.flush();
    expect(calls.filter(({ ending }) => ending)).toEqual([]);
  });
});

it('frees the items of a write that timed out, though its promise lives on', async () => {
  const promises = [];
  const refs = [];
  const write = () => promises[promises.push(new Promise(() => {})) - 1];
  const options = { maxItems: 1, timeoutMs: 10, retry: { count: 0 }, whenFailed: 'drop' };
  const { push, scheduler, leave } = stream(options, write);
  push(20, (at) => {
    const item = { at };
    refs.push(new WeakRef(item));
    return item;
  });
  scheduler.flush();
  expect([promises.length, await survivorsOf(refs)]).toEqual([20, 0]);
  leave();
});
