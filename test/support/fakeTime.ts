import { config } from 'rxjs';

/** Lets `ms` of fake time pass, and every promise settle that can. */
export const pass = (ms = 0) => jest.advanceTimersByTimeAsync(ms);

const unhandled = [];

/** The errors that were reported as unhandled since the last call. */
export async function takeUnhandled() {
  await pass();
  return unhandled.splice(0);
}

/**
 * Runs a file's tests on jest's fake timers, under which promises work, as they do not in marbles.
 * Each test must leave no timer, and no unhandled error that it did not take.
 */
export function useFakeTime() {
  beforeEach(() => {
    jest.useFakeTimers({ now: 0, doNotFake: ['nextTick', 'queueMicrotask'] });
    config.onUnhandledError = (error) => unhandled.push(error);
  });
  afterEach(async () => {
    const left = { unhandled: await takeUnhandled(), timers: jest.getTimerCount() };
    config.onUnhandledError = null;
    jest.useRealTimers();
    expect(left).toEqual({ unhandled: [], timers: 0 });
  });
}
