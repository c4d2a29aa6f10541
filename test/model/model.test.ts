import fc from 'fast-check';
import { crowdedSchedules, schedules } from './schedules';
import { play } from './World';

const expectToHold = (family, runs) =>
  expect(fc.assert(fc.asyncProperty(family, play), runs)).resolves.toBeUndefined();

test.each([1, 2, 3])(
  'ledger, limits, order and pool hold at every step of 1,000 random schedules (seed %i)',
  (seed) => expectToHold(schedules, { seed, numRuns: 1000 }),
  300_000,
);

test(
  'no item waits for ever behind open batches, in 3,000 random schedules',
  () => expectToHold(crowdedSchedules, { seed: 1, numRuns: 3000 }),
  300_000,
);
