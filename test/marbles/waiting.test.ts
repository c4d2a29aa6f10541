import { concat, defer, from, NEVER, startWith, Subject } from 'rxjs';
import { MemoryBudget } from '../../src';
import { pausedWith, priorityOf } from '../support/backlog';
import { caseless } from '../support/calls';
import { dropping, sizes, test } from '../support/scenario';

const paused = pausedWith({ maxItems: 1, maxQueuedItems: 1, waitMs: 1000 });

const roomToWait = (waitingBytes) => new MemoryBudget({ bytes: 1000, waitingBytes });

describe('items that wait', () => {
  test('are each dropped at their own time, though one between them has left', (t) => {
    const options = { waitMs: 50, maxWaitingItems: 3, priorityOf };
    paused(t, options, {
      source: 'a@1 b@10 1@20 c@30 d@40',
      result: 'a@110',
      drops: ['1 overload@40', 'b overload@60', 'c overload@80', 'd overload@90'],
    });
  });

  test('give up the seats of lower items of their lane to a higher one', (t) => {
    const options = { priorityOf, maxWaitingItems: 2 };
    paused(t, options, {
      source: '-AbcD',
      result: 'A@110 c@120 D@130',
      drops: ['b overload@4'],
    });
  });

  test('give up as many bytes as a higher one needs to wait', (t) => {
    const options = {
      priorityOf,
      budget: roomToWait(100),
      sizeOf: sizes({ E: 40 }, 20),
    };
    paused(t, options, {
      source: '-AbcdE',
      result: 'A@110 c@120 d@130 E@140',
      drops: ['b overload@5'],
    });
  });

  test("take a lower item's room when their time is up, if one ahead of them kept them from it", (t) => {
    const budget = new MemoryBudget({ bytes: 100, waitingBytes: 1000 });
    const sizeOf = sizes({ A: 40, B: 60 }, 30);
    paused(
      t,
      { priorityOf, budget, sizeOf, maxQueuedItems: 9, waitMs: 50 },
      {
        source: '1@1 A@2 B@10 c@20',
        result: 'A@110 c@120',
        drops: ['B overload@60', '1 overload@70'],
      },
    );
  });

  test('make room for another when a merge shrinks one', (t) => {
    const sizeOf = sizes({ b: 70, c: 50 });
    paused(
      t,
      { collapseBy: caseless, budget: roomToWait(100), sizeOf },
      { source: '-abBc', result: 'a@110 B@120 c@130' },
    );
  });

  test('go out as soon as they have room after a flush, with any later item that gets room with them', (t) => {
    const [source$, flushOn] = [new Subject(), new Subject()];
    const pauseWhen = t.flags('t@0 f@100');
    const options = { pauseWhen, flushOn, maxItems: 3, maxQueuedItems: 3, waitMs: 1000 };
    t.at(10, () => {
      for (const item of 'abcd') source$.next(item);
      flushOn.next();
      source$.next('e');
    });
    t.at(200, () => source$.next('f'));
    t.flow(source$.pipe(dropping(t, t.write(10), options)), {
      result: 'a@110 d@120 f@260',
      writes: 'abc@100 de@110 f@250',
    });
  });

  const lastByAge = { result: 'a@110 c@120 e@170', writes: 'ab@100 cd@110 e@160' };

  test('are sent by their age if they came after a flush', (t) => {
    const options = { flushOn: t.hot('f@5'), maxItems: 2, maxQueuedItems: 2 };
    paused(t, options, { source: 'ab@0 c@4 d@6 e@7', ...lastByAge });
  });

  test('are covered by a flush only if they came before it, even in its millisecond', (t) => {
    const flushOn = new Subject();
    const source$ = concat(
      from('abc'),
      defer(() => (flushOn.next(), from('de'))),
      NEVER,
    );
    const options = { flushOn, maxItems: 2, maxQueuedItems: 2, waitMs: 1000 };
    const pauseWhen = t.flags('f@100').pipe(startWith(true));
    t.flow(source$.pipe(dropping(t, t.write(10), { pauseWhen, ...options })), lastByAge);
  });
});
