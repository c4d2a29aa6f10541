import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { config } from 'rxjs';
import { isPlanned } from './CheckedScene';
import { playItems } from './items/ItemWorld';
import { itemSchedules, limitedSchedules } from './items/schedules';
import { nestedSchedules, playNested } from './nested';
import { playPipeline } from './pipelines/Chain';
import { pipelineSchedules } from './pipelines/schedules';
import { crowdedSchedules, schedules, weighted } from './schedules';
import { play } from './World';

// A failed assertion is thrown again by the step that it happened in, where it can be shrunk.
config.onUnhandledError = (error) => {
  if (error.code !== 'ERR_ASSERTION' && !isPlanned(error)) throw error;
};

/** Each kind of schedule, with its share of a long run in hundredths. */
const families = {
  operators: { share: 20, schedules, play },
  crowded: { share: 10, schedules: crowdedSchedules, play },
  items: { share: 25, schedules: itemSchedules, play: playItems },
  limited: { share: 15, schedules: limitedSchedules, play: playItems },
  nested: { share: 5, schedules: nestedSchedules, play: playNested },
  pipelines: { share: 25, schedules: pipelineSchedules, play: playPipeline },
};

export const familyNames = Object.keys(families);

/** Throws at the first promise that the schedule breaks. */
export async function playSchedule({ family, schedule }) {
  await families[family].play(schedule);
  // RxJS reports an unhandled error from a timer, and those would else pile up.
  await setImmediate();
}

export const schedulesOf = (...names) =>
  weighted(
    ...names.map((name) => {
      const { share, schedules: schedule } = families[name];
      return [share, fc.record({ family: fc.constant(name), schedule })];
    }),
  );
