import { asyncScheduler, NEVER } from 'rxjs';
import { bufferByBytes, waitThenDrop } from '../../src';
import { boom, sizes, test } from '../support/scenario';

const none = { overload: 0, oversize: 0, failed: 0, cancelled: 0, unconfirmed: 0 };

/** It drops every item as it comes. */
const refusing = (t, options) =>
  bufferByBytes(
    1,
    t.options({ sizeOf: () => 2, whenOversize: 'drop', onDrop: undefined, ...options }),
  );

describe('warnings', () => {
  test('warns of the first drop at once, and sums the rest at the end of the window', (t) => {
    const options = { maxQueuedItems: 0, waitMs: 50, warnEveryMs: 1000 };
    t.flow(waitThenDrop(t.write(Infinity), t.options(options)), {
      source: 'ax@0 y@10 z@20',
      subs: '^',
      result: '',
      drops: ['x overload@50', 'y overload@60', 'z overload@70'],
      warnings: '1@50 2@1050 0@60000',
      timers: '0-1050',
    });
  });

  test('has a window of 5 s by default, and a timer only while a warning is owed', (t) => {
    t.flow(refusing(t), {
      source: 'x@10 y@2000 z@3000',
      subs: '^',
      result: '',
      warnings: '1@10 2@5010',
      timers: '2000-5010',
    });
  });

  test('starts a new window with each warning', (t) => {
    t.flow(refusing(t, { warnEveryMs: 5 }), {
      source: 'xxxx--xxx--x',
      subs: '^',
      result: '',
      warnings: '1@0 3@5 3@10 1@15',
    });
  });

  test('warns at once again after a quiet window', (t) => {
    t.flow(refusing(t, { warnEveryMs: 5 }), {
      source: 'x----x-------x',
      subs: '^',
      result: '',
      warnings: '1@0 1@5 1@13',
      timers: '',
    });
  });

  test('warns of every drop with a window of 0', (t) => {
    t.flow(refusing(t, { warnEveryMs: 0 }), {
      source: '(xy)z',
      subs: '^',
      result: '',
      warnings: '1@0 1@0 1@4',
    });
  });

  test('warns only first and last with a window of Infinity', (t) => {
    t.flow(refusing(t, { warnEveryMs: Infinity }), {
      source: 'x-y-z-|',
      subs: '  ^-----!',
      result: '------|',
      warnings: '1@0 2@6',
      timers: '',
    });
  });

  for (const [way, ending] of [
    ['completion', { source: 'xyz--|', result: '-----|' }],
    ['an error', { source: 'xyz--#', result: '-----#' }],
    ['unsubscribing', { source: 'xyz', unsub: '-----!', result: '' }],
  ]) {
    test(`gives the warning that is owed at teardown (${way})`, (t) => {
      t.flow(refusing(t), { ...ending, subs: '^----!', warnings: '1@0 2@5', timers: '1-5' });
    });
  }

  test('waits no longer than a window when the clock is set back', (t) => {
    const scheduler = {
      now: () => t.now - (t.now > 0 ? 60_000 : 0),
      schedule: (work, ms) => asyncScheduler.schedule(work, ms),
    };
    const warnedAt = [];
    const onWarning = () => warnedAt.push(t.now);
    t.flow(refusing(t, { warnEveryMs: 5, scheduler, onWarning }), {
      source: 'x-y',
      subs: '^',
      result: '',
    });
    return () => {
      expect(warnedAt).toHaveLength(2);
      expect(warnedAt[1]).toBeLessThanOrEqual(7);
    };
  });

  test('breaks each warning down by reason, and adds up to the total', (t) => {
    const onWarning = jest.fn();
    const options = {
      maxQueuedItems: 0,
      waitMs: 0,
      whenFailed: 'drop',
      onWarning,
      onDrop: undefined,
    };
    t.flow(waitThenDrop(t.write(t.fails(4)), t.options(options)), {
      source: 'axyz-|',
      subs: '  ^----!',
      result: '-----|',
    });
    return () =>
      expect(onWarning.mock.calls.flat()).toStrictEqual([
        {
          dropped: 1,
          totalDropped: 1,
          droppedBy: { ...none, overload: 1 },
          message: 'waitThenDrop dropped 1 (1 overload); 1 in all',
        },
        {
          dropped: 3,
          totalDropped: 4,
          droppedBy: { ...none, overload: 2, failed: 1 },
          error: boom,
          message:
            'waitThenDrop dropped 3 (2 overload, 1 failed); 4 in all; the latest error: boom',
        },
      ]);
  });

  test('goes to console.warn unless there is an onWarning', (t) => {
    const warn = jest
      .spyOn(console, 'warn')
      .mockReset()
      .mockImplementation(() => {});
    t.flow(refusing(t, { onWarning: undefined }), { source: 'x', subs: '^', result: '' });
    t.flow(refusing(t), { source: '-y', subs: '^', result: '', warnings: '1@1' });
    return () =>
      expect(warn.mock.calls).toEqual([['bufferByBytes dropped 1 (1 oversize); 1 in all']]);
  });

  describe('of drops caused by unsubscribing', () => {
    const leaving = { source: 'ab', unsub: '---!', subs: '^--!', result: '' };

    test('are left out in a buffer', (t) => {
      t.flow(refusing(t, { sizeOf: sizes({}, 0) }), { ...leaving, warnings: '' });
    });

    test('are left out in a delivery that has an onDrop', (t) => {
      t.flow(
        waitThenDrop(() => NEVER, t.options()),
        {
          ...leaving,
          warnings: '',
          drops: ['a unconfirmed@3', 'b cancelled@3'],
        },
      );
    });

    test('are given in a delivery that has no onDrop', (t) => {
      t.flow(
        waitThenDrop(() => NEVER, t.options({ onDrop: undefined })),
        { ...leaving, warnings: '2@3' },
      );
    });
  });
});
