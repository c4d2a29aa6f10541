import { asyncScheduler, EMPTY } from 'rxjs';
import { batchMapFrom, MemoryBudget } from '../../src';
import { sizes, test } from '../support/scenario';

/** A turn of this scheduler takes a frame, so that marbles can show it. */
const scheduler = {
  now: () => asyncScheduler.now(),
  schedule: (work, ms) => asyncScheduler.schedule(work, ms || 1),
};

const pull = (t, items, options) =>
  batchMapFrom(
    t.iterable(items),
    () => EMPTY,
    t.options({ scheduler, maxAgeMs: Infinity, ...options }),
  );

describe('fuel', () => {
  test('gives the event loop a turn every 256 KiB by default', (t) => {
    t.flow(pull(t, 'abcdefghi', { sizeOf: () => 65_536 }), {
      result: '--|',
      reads: 'abcd@0 efgh@1 i|@2',
    });
  });

  test('counts an item for at least 256 bytes', (t) => {
    const budget = new MemoryBudget({ yieldEveryBytes: 768 });
    t.flow(pull(t, 'abcdefg', { budget, sizeOf: () => 0 }), {
      result: '--|',
      reads: 'abc@0 def@1 g|@2',
    });
  });

  test('counts each item at its own size', (t) => {
    const budget = new MemoryBudget({ yieldEveryBytes: 1000 });
    t.flow(pull(t, 'aXbcdef', { budget, sizeOf: sizes({ X: 5000 }, 300) }), {
      result: '--|',
      reads: 'aX@0 bcde@1 f|@2',
    });
  });

  test('shares one counter among the pull sources of a budget, which take turns', (t) => {
    const budget = new MemoryBudget({ yieldEveryBytes: 512 });
    t.flow(pull(t, 'abcde', { budget }), { result: '---|' });
    t.flow(pull(t, 'ABCDE', { budget }), { result: '-----|' });
    // The read that finds the end costs as much as any other.
    t.expect({ reads: 'ab@0 cd@1 AB@2 e|@3 CD@4 E|@5' });
  });

  test('gives sources on different budgets a counter each', (t) => {
    t.flow(pull(t, 'abc', { sizeOf: () => 131_072 }), { result: '-|' });
    t.flow(pull(t, 'ABC', { sizeOf: () => 131_072 }), { result: '-|' });
    t.expect({ reads: 'abAB@0 c|C|@1' });
  });

  test('takes its turn with it when the last source that waits for it leaves', (t) => {
    const budget = new MemoryBudget({ yieldEveryBytes: 256 });
    t.flow(pull(t, 'abcde', { budget }), {
      unsub: ' --!',
      result: '',
      reads: 'a@0 b@1 !@2',
      drops: ['ab cancelled@2'],
    });
  });

  test('keeps the turn for the others when one source leaves', (t) => {
    const budget = new MemoryBudget({ yieldEveryBytes: 512 });
    t.flow(pull(t, 'abc', { budget }), { unsub: '-!', result: '', drops: ['ab cancelled@1'] });
    t.flow(pull(t, 'A', { budget }), { result: '-|', reads: 'ab@0 !A|@1' });
  });
});
