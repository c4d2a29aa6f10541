/** 10,000 subscriptions to a silent Subject, each with an operator of its own. */
import assert from 'node:assert/strict';
import { bufferTime, Subject } from 'rxjs';
import * as library from '../../dist/index.mjs';
import { liveBytes } from '../meters.mjs';
import { results } from './common.mjs';

const COUNT = 10_000;
const budget = new library.MemoryBudget();

const idle = (make) => () => {
  const source = new Subject();
  const subscribe = () => source.pipe(make()).subscribe(() => {});
  subscribe().unsubscribe();
  const before = liveBytes();
  const subscriptions = Array.from({ length: COUNT }, subscribe);
  const bytes = (liveBytes() - before) / COUNT;
  const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  assert.equal(subscriptions.filter(({ closed }) => !closed).length, COUNT);
  source.complete();
  return { bytes, timers };
};

export const contenders = {
  bufferTimeOrSize: idle(() => library.bufferTimeOrSize()),
  pooledBuffer: idle(() => library.budgetedBuffer(budget)),
  waitThenDrop: idle(() => library.waitThenDrop(results.promise)),
  batchMap: idle(() => library.batchMap(results.promise, { whenOverloaded: 'drop' })),
  bufferTime: idle(() => bufferTime(50)),
};
