import fc from 'fast-check';
import { crowdedSchedules, schedules } from './schedules';
import { play } from './World';

test.each([1, 2, 3])(
  'ledger, limits, order and pool hold at every step of 1,000 random schedules (seed %i)',
  async (seed) => {
    await expect(
      fc.assert(fc.asyncProperty(schedules, play), { seed, numRuns: 1000 }),
    ).resolves.toBeUndefined();
  },
  300_000,
);

test('no item waits for ever behind open batches, in 3,000 random schedules', async () => {
  await expect(
    fc.assert(fc.asyncProperty(crowdedSchedules, play), { seed: 1, numRuns: 3000 }),
  ).resolves.toBeUndefined();
}, 300_000);
