// Plays more schedules than the test suite has time for: npm run test:model -- [count] [seed]
import fc from 'fast-check';
import { config } from 'rxjs';
import { schedules } from './schedules';
import { play } from './World';

const [numRuns = 1_000_000, seed = 100] = process.argv.slice(2).map(Number);

// A failed assertion is thrown again by the step that it happened in, where it can be shrunk.
config.onUnhandledError = (error) => {
  if (error.code !== 'ERR_ASSERTION') throw error;
};

fc.assert(fc.asyncProperty(schedules, play), { numRuns, seed }).then(
  () =>
    console.log(`${numRuns} schedules held (seed ${seed}) in ${Math.round(process.uptime())} s`),
  (error) => {
    console.error(error.message, error.cause);
    process.exit(1);
  },
);
