import { BehaviorSubject } from 'rxjs';
import { batchMapFrom, budgetedBuffer, MemoryBudget, waitThenDrop } from '../../src';
import { byKind, dropping, sizes, test } from '../support/scenario';

describe('pressure', () => {
  test('sends every open batch when it turns true, and only then', (t) => {
    const budget = new MemoryBudget({ pressure: t.flags('f--t---t-f') });
    const options = { budget, maxAgeMs: 20 };
    t.flow(budgetedBuffer(budget, t.options({ maxAgeMs: 20 })), {
      source: '-a---b',
      subs: '^',
      result: '[a]@3 [b]@25',
    });
    t.flow(dropping(t, t.write(1), { ...options, key: byKind }), {
      source: '-cC---d',
      subs: '^',
      result: 'c@4 C@5 d@27',
    });
    t.sample(() => budget.snapshot().underPressure, { 2: false, 4: true, 10: false });
  });

  test('leaves the share as it is', (t) => {
    const budget = new MemoryBudget({ bytes: 100, pressure: t.flags('-t-f') });
    t.flow(budget.streamBytes$, { result: 'a', values: { a: 100 } });
  });

  test('gives pushed items a quarter of the pool while it lasts', (t) => {
    const budget = new MemoryBudget({ bytes: 100, pressure: t.flags('t----f') });
    const options = t.options({ budget, sizeOf: sizes({ a: 20, b: 5 }) });
    const stream = (source, result) =>
      t.flow(waitThenDrop(t.write(10), options), { source, subs: '^', result });
    stream('-a', 'a@11');
    stream('--b', 'b@12');
    stream('---c', 'c@15');
  });

  test('pauses a pull source, which goes on writing what it holds', (t) => {
    const budget = new MemoryBudget({ pressure: t.flags('t@5 f@50') });
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10), t.options({ budget, maxItems: 1 })), {
      result: 'a@10 b@20 c|@60',
      reads: 'ab@0 c|@50',
    });
  });

  test('pauses a pull source even when it holds nothing', (t) => {
    const pressure = new BehaviorSubject(true);
    t.at(7, () => pressure.next(false));
    const options = t.options({ budget: new MemoryBudget({ pressure }) });
    t.flow(batchMapFrom(t.iterable('ab'), t.write(1), options), {
      result: 'a|@8',
      reads: 'ab|@7',
      timers: '',
    });
  });

  test('ends when its Observable completes', (t) => {
    const budget = new MemoryBudget({ pressure: t.flags('t@5 |@50') });
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10), t.options({ budget, maxItems: 1 })), {
      result: 'a@10 b@20 c|@60',
      reads: 'ab@0 c|@50',
    });
  });

  test('lets a paused pull source be stopped', (t) => {
    const budget = new MemoryBudget({ pressure: new BehaviorSubject(true) });
    const options = t.options({ budget, stopOn: t.hot('---s') });
    t.flow(batchMapFrom(t.iterable('ab'), t.write(1), options), { result: '---|', reads: '' });
  });

  test('lasts through a resize', (t) => {
    const bytes = t.cold('a--b', { a: 1000, b: 2000 });
    const budget = new MemoryBudget({ bytes, pressure: t.flags('-t') });
    budget.join();
    t.sample(() => budget.snapshot(), {
      4: { bytes: 2000, heldBytes: 0, streamBytes: 2000, slots: 1, underPressure: true },
    });
  });

  test('takes an error of its Observable for a source error', (t) => {
    const budget = new MemoryBudget({ pressure: t.flags('t@2 #@5') });
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10), t.options({ budget, maxItems: 1 })), {
      result: 'a@10 b#@20',
      reads: 'ab@0 !@5',
    });
  });
});
