import { concatMap, firstValueFrom, from, mergeMap, NEVER, of } from 'rxjs';
import { BatchQueue, MemoryBudget } from '../../src';
import { pass, useFakeTime } from '../support/fakeTime';
import { observe } from '../support/observe';

useFakeTime();

/** A queue that sends only when it is told to, and whose writes take 10 ms. */
function waitingQueue() {
  const sent = [];
  const write = async (items) => {
    await new Promise((resolve) => setTimeout(resolve, 10));
    sent.push(...items);
    return items.join('');
  };
  return { sent, queue: new BatchQueue(write, { maxAgeMs: Infinity }) };
}

describe('a submit that is awaited', () => {
  it('sends its item once, and gives the same result again', async () => {
    const write = jest.fn((items) => of(items.length));
    const answer = new BatchQueue(write).submit('a');
    const both = (async () => [await answer, await answer])();
    await pass();
    expect(await both).toEqual([1, 1]);
    expect(write).toHaveBeenCalledTimes(1);
  });

  it("rejects with the write's error", async () => {
    const error = new Error('refused');
    const queue = new BatchQueue(() => Promise.reject(error));
    const caught = (async () => queue.submit('a'))().catch((thrown) => thrown);
    await pass();
    expect(await caught).toBe(error);
  });

  it('is still withdrawn by an operator that leaves it', async () => {
    const { queue, sent } = waitingQueue();
    observe(of('a').pipe(mergeMap((item) => queue.submit(item)))).leave();
    queue.close();
    await pass(10);
    expect(sent).toEqual([]);
  });
});

describe.each(['flush', 'close'])('%s()', (method) => {
  const idioms = {
    'awaited in another function': async (queue) => {
      const send = async (item) => void (await queue.submit(item));
      void send('a');
      void send('b');
      return await queue[method]();
    },
    'listed before it in Promise.all': async (queue) =>
      (await Promise.all([queue.submit('a'), queue.submit('b'), queue[method]()]))[2],
    'awaited before an earlier flush': async (queue) => {
      void Promise.resolve(queue.submit('a'));
      queue.flush();
      void Promise.resolve(queue.submit('b'));
      return firstValueFrom(queue[method]());
    },
  };

  it.each(Object.keys(idioms))('sends and waits for a submit that is %s', async (idiom) => {
    const { queue, sent } = waitingQueue();
    const seen = idioms[idiom](queue).then((result) => ({ result, sent: [...sent] }));
    await pass(20);
    expect(await seen).toEqual({ result: { processed: 2, dropped: 0 }, sent: ['a', 'b'] });
  });

  it('sends at the call, and is not held up by a submit that nobody subscribes', async () => {
    const { queue } = waitingQueue();
    const first = observe(from('ab').pipe(concatMap((item) => queue.submit(item))));
    queue.submit('never');
    const seen = observe(queue[method]());
    await pass(10);
    expect(seen.values).toEqual([{ processed: 1, dropped: 0 }]);
    first.leave();
  });
});

it('refuses a submit after close(), while it waits for those before', async () => {
  const { queue, sent } = waitingQueue();
  void Promise.resolve(queue.submit('a'));
  queue.close();
  const late = observe(queue.submit('b'));
  await pass(10);
  expect(late.ending).toMatchObject({ error: { code: 'closed' } });
  expect(sent).toEqual(['a']);
});

it('keeps nothing for flushes that wait for the same calls, and charges for others', () => {
  const budget = new MemoryBudget();
  const queue = new BatchQueue(() => NEVER, { budget, graceMs: 0, timeoutMs: Infinity });
  const grows = (action) => {
    const before = budget.pool.bookkeeping.used;
    action();
    return budget.pool.bookkeeping.used > before;
  };
  observe(queue.submit('a'));
  expect([grows(() => queue.flush()), grows(() => queue.flush())]).toEqual([true, false]);
  queue.close();
  jest.advanceTimersByTime(0);
  expect(budget.pool.bookkeeping.used).toBe(0);
});
