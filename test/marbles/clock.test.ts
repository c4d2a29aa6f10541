import { asyncScheduler } from 'rxjs';
import { RetryableError } from '../../src';
import { dropping, test } from '../support/scenario';

/** A delivery that sets every kind of timer: age, wait, timeout, back-off, warning and grace. */
function everyTimer(t, scheduler, logs) {
  const write = t.write(Infinity, { a: [Infinity, t.fails(1, new RetryableError('busy'))] });
  const options = {
    scheduler,
    maxAgeMs: 2,
    maxQueuedItems: 1,
    waitMs: 3,
    timeoutMs: 10,
    retry: { count: 1, delayMs: 5, jitter: 0 },
    whenFailed: 'drop',
    warnEveryMs: 4,
    graceMs: 4,
  };
  t.flow(dropping(t, write, options), {
    source: 'a@0 b@3 x@4 y@5 |@20',
    subs: '^@0 !@20',
    result: '|@24',
    writes: 'a@2 a@17 b@18',
    aborts: 'a@12 b@24',
    drops: ['x overload@7', 'y overload@8', 'a failed@18', 'b unconfirmed@24'],
    warnings: '1@7 1@11 1@18 1@24',
    ...logs,
  });
}

describe('the clock of a delivery', () => {
  test('sets every timer on the scheduler that it is given', (t) => {
    everyTimer(t, t.m.scheduler, { timers: '' });
  });

  const shifted = (t, shiftMs, fromMs) => ({
    now: () => t.now + (t.now > fromMs ? shiftMs : 0),
    schedule: (work, ms) => asyncScheduler.schedule(work, ms),
  });

  test('keeps every deadline of a delivery when the clock is set back', (t) => {
    everyTimer(t, shifted(t, -60_000, 4));
  });

  test('keeps them when it is set forward between attempts', (t) => {
    everyTimer(t, shifted(t, 60_000, 13));
  });

  test('takes a clock that is set forward during a write for a freeze, and times it once more', (t) => {
    const options = { scheduler: shifted(t, 60_000, 4), maxItems: 1, timeoutMs: 10 };
    t.flow(dropping(t, t.write(15), options), { source: 'a|', subs: '^!', result: 'a|@15' });
  });

  test('counts the age of a batch from the admission of an item that had to wait', (t) => {
    t.flow(dropping(t, t.write(10), { maxItems: 2, maxQueuedItems: 2, maxAgeMs: 30 }), {
      source: 'abcde',
      subs: '^',
      result: 'a@11 c@21 e@51',
      writes: 'ab@1 cd@11 e@41',
    });
  });
});
