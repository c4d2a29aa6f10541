import fc from 'fast-check';
import { playSchedule, schedulesOf } from './families';

test.each([
  ['ledger, limits, order and pool hold at every step', 700, 'operators'],
  ['no item waits for ever behind open batches', 1000, 'crowded'],
  ['each item is stored or dropped once, and each call answered once', 700, 'items'],
  ['limiters let no write start too soon, and keep none waiting idly', 500, 'limited'],
  ["an operator inside another's write loses nothing, and ends under pressure", 300, 'nested'],
  ['linked stages never stall, overflow or save a position too soon', 2000, 'pipelines'],
])(
  '%s, in %i random schedules',
  (_, numRuns, family) => {
    const property = fc.asyncProperty(schedulesOf(family), playSchedule);
    return expect(fc.assert(property, { seed: 1, numRuns })).resolves.toBeUndefined();
  },
  300_000,
);
