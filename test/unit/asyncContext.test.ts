import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { lastValueFrom, map, Observable, Subject, tap } from 'rxjs';
import {
  batchMap,
  batchMapFrom,
  BatchQueue,
  batchWritable,
  MemoryBudget,
  RetryableError,
} from '../../src';

const tenant = new AsyncLocalStorage();
const tenants = [...'abcdefghij'];

/** Callbacks that note whose context they run in. Every first attempt fails, and `b` is rejected. */
function witnesses() {
  const seen = new Set();
  const note = (what) => () => void seen.add(`${what} ${tenant.getStore()}`);
  const write = async (items, { attempt, reject }) => {
    note('write')();
    await nextTurn();
    if (attempt === 1) throw new RetryableError();
    if (items.includes('b')) reject(items.indexOf('b'), new Error('refused'));
  };
  const options = { maxItems: 2, retry: { delayMs: 0 }, onDrop: note('drop'), onWarning() {} };
  return { note, write, options, all: () => [...seen].sort() };
}

describe("no item's async context reaches what serves many items", () => {
  it.each([{}, { maxQueuedItems: 1, waitMs: Infinity }, { key: String, maxAgeMs: 0 }])(
    'in batchMap with %p',
    async (more) => {
      const { note, write, options, all } = witnesses();
      const items$ = new Subject();
      const operator = batchMap(write, { ...options, ...more, whenOverloaded: 'error' });
      const done = tenant.run('app', () => lastValueFrom(items$.pipe(operator, tap(note('next')))));
      for (const item of tenants) tenant.run(item, () => items$.next(item));
      tenant.run('last', () => items$.complete());
      await done;
      expect(all()).toEqual(['drop app', 'next app', 'write app']);
    },
  );

  it("in a write whose values come in another's context", async () => {
    const { note, all } = witnesses();
    const write = () =>
      new Observable((subscriber) => {
        tenant.run('other', setImmediate, () => (subscriber.next(1), subscriber.complete()));
      });
    const checkpoint = { positionOf: String, save: note('save') };
    const stream$ = batchMapFrom('ab', write, { checkpoint }).pipe(tap(note('next')));
    await tenant.run('app', () => lastValueFrom(stream$));
    expect(all()).toEqual(['next app', 'save app']);
  });

  it('in batchWritable', async () => {
    const { write, options, all } = witnesses();
    const writer = tenant.run('app', () => batchWritable(write, options)).getWriter();
    for (const item of tenants) await tenant.run(item, () => writer.write(item));
    await writer.close();
    expect(all()).toEqual(['drop app', 'write app']);
  });

  it('in streams that wake each other through a budget', async () => {
    const budget = new MemoryBudget({ bytes: 1 });
    const runs = ['one', 'two'].map(async (name) => {
      const { write, options, all } = witnesses();
      const stream$ = batchMapFrom(tenants, write, { ...options, budget });
      await tenant.run(name, () => lastValueFrom(stream$));
      return all();
    });
    expect(await Promise.all(runs)).toEqual([
      ['drop one', 'write one'],
      ['drop two', 'write two'],
    ]);
  });

  it('in a queue, whose callers are each answered in their own', async () => {
    const { write, options, all } = witnesses();
    const queue = tenant.run('app', () => new BatchQueue(write, options));
    const heardIn = (item) =>
      new Promise((resolve) => {
        const error = () => resolve(tenant.getStore());
        const answer$ = queue.submit(item).pipe(map(() => tenant.getStore()));
        tenant.run(item, () => answer$.subscribe({ next: resolve, error }));
      });
    expect(await Promise.all(tenants.map(heardIn))).toEqual(tenants);
    expect(all()).toEqual(['drop app', 'write app']);
  });
});
