import { batchMapFrom, RetryableError, waitThenDrop } from '../../src';
import { busy, receiver, steady } from '../support/receiver';
import { boom, byKind, test } from '../support/scenario';

const after = (afterMs) => new RetryableError('later', { afterMs });
const throttle = (options = {}) => new RetryableError('slow down', { throttled: true, ...options });

/** Item a, whose attempts fail at once with these errors, and then succeed. */
const failing = (t, errors, retry = {}) =>
  batchMapFrom(
    'a',
    t.write(0, { a: errors.map((error) => t.fails(0, error)) }),
    t.options(steady(retry)),
  );

describe('a wait that the receiver names', () => {
  for (const [afterMs, waitMs, rule] of [
    [NaN, 100, 'the usual back-off if it is NaN'],
    [null, 100, 'the usual back-off if it is null'],
    [-3000, 0, 'no wait if it is negative'],
    [1e12, 300_000, 'five minutes if it is longer'],
    [Infinity, 300_000, 'five minutes if it is endless'],
  ]) {
    test(`is ${rule}`, (t) => {
      t.flow(failing(t, [after(afterMs)]), { result: `a|@${waitMs}` });
    });
  }
});

describe('throttled', () => {
  test('backs off as usual, and uses none of retry.count', (t) => {
    t.flow(failing(t, [throttle(), throttle(), throttle(), busy], { count: 1 }), {
      result: 'a|@1500',
      writes: 'a@0 a@100 a@300 a@700 a@1500',
    });
  });

  test('is retried though other failures have used up retry.count', (t) => {
    t.flow(failing(t, [busy, throttle()], { count: 1 }), { result: 'a|@300' });
  });

  test('is not retried with a count of 0', (t) => {
    t.flow(failing(t, [throttle()], { count: 0 }), {
      result: '#@0',
      error: throttle(),
      drops: ['a failed@0'],
    });
  });

  test('waits as long as afterMs says, but never less than retry.delayMs', (t) => {
    const errors = [0, 30, 5000].map((afterMs) => throttle({ afterMs }));
    t.flow(failing(t, errors), { result: 'a|@5200', writes: 'a@0 a@100 a@200 a@5200' });
  });

  test('is not brought under retry.delayMs by jitter', (t) => {
    jest.spyOn(Math, 'random').mockReturnValue(0);
    t.flow(failing(t, [throttle()], { jitter: 1 }), { result: 'a|@100' });
  });

  test('is waited for in a stream, though the wait is longer than maxThrottledMs', (t) => {
    t.flow(failing(t, [throttle({ afterMs: 301_000 })], { maxThrottledMs: 1000 }), {
      result: 'a|@300000',
    });
  });

  test('fails only once it has waited maxThrottledMs', (t) => {
    t.flow(failing(t, Array(9).fill(throttle()), { maxThrottledMs: 301 }), {
      result: '#@700',
      error: throttle(),
      writes: 'a@0 a@100 a@300 a@700',
      drops: ['a failed@700'],
    });
  });

  test('waits five minutes in all by default', (t) => {
    t.flow(failing(t, Array(9).fill(throttle({ afterMs: 100_000 }))), {
      result: '#@300000',
      error: throttle(),
      drops: ['a failed@300000'],
    });
  });

  test('counts no other back-off towards maxThrottledMs', (t) => {
    t.flow(failing(t, [after(5000), throttle({ afterMs: 150 })], { maxThrottledMs: 150 }), {
      result: 'a|@5150',
    });
  });

  test('starts that sum and the back-off afresh when items are accepted', (t) => {
    const write = receiver(t, (_, { attempt }) =>
      attempt < 5 ? throttle(attempt === 3 ? { indexes: [1] } : {}) : undefined,
    );
    t.flow(batchMapFrom('ab', write, t.options(steady({ maxThrottledMs: 300 }))), {
      result: 'b|@650',
      writes: 'ab@0 ab@110 ab@320 b@430 b@640',
    });
  });
});

describe('retry.wakeOn', () => {
  test('ends a back-off at once, and leaves no timer', (t) => {
    t.flow(failing(t, [busy], { delayMs: 30_000, wakeOn: t.hot('w@1100') }), {
      result: 'a|@1100',
      timers: '0-1100',
    });
  });

  test('ends the back-off of every lane', (t) => {
    const write = t.write(10, { a: t.fails(1, busy), A: t.fails(1, busy) });
    const options = t.options({ key: byKind, ...steady({ wakeOn: t.hot('w@20') }) });
    t.flow(waitThenDrop(write, options), {
      source: 'aA|',
      subs: '^-!',
      result: 'a@30 A|@40',
      writes: 'a@0 A@1 a@20 A@30',
    });
  });

  test('ends a throttled back-off too', (t) => {
    t.flow(failing(t, [throttle()], { wakeOn: t.hot('w@20') }), { result: 'a|@20' });
  });

  test('counts only the time that a throttled back-off has lasted against maxThrottledMs', (t) => {
    const retry = { maxThrottledMs: 250, maxDelayMs: 100, wakeOn: t.hot('w@110') };
    t.flow(failing(t, Array(9).fill(throttle()), retry), {
      result: '#@310',
      error: throttle(),
      writes: 'a@0 a@100 a@110 a@210 a@310',
      drops: ['a failed@310'],
    });
    const { metrics } = t.options();
    return () => metrics && expect(metrics.tally.load.throttledMs).toBe(310);
  });

  test('does not end a wait that the receiver named', (t) => {
    t.flow(failing(t, [after(500), throttle({ afterMs: 500 })], { wakeOn: t.hot('w@20 w@520') }), {
      result: 'a|@1000',
      writes: 'a@0 a@500 a@1000',
    });
  });

  test('uses none of retry.count for an attempt that it brings forward', (t) => {
    const retry = { count: 1, maxDelayMs: 100, wakeOn: t.hot('w@10 w@20') };
    t.flow(failing(t, Array(9).fill(busy), retry), {
      result: '#@120',
      error: busy,
      writes: 'a@0 a@10 a@20 a@120',
      drops: ['a failed@120'],
    });
  });

  test('does nothing for a back-off that begins later, nor by completing', (t) => {
    const write = t.write(10, { a: t.fails(10, busy) });
    t.flow(batchMapFrom('a', write, t.options(steady({ wakeOn: t.hot('w@5 |@20') }))), {
      result: 'a|@120',
    });
  });

  test('does not bypass a pause', (t) => {
    const options = { pauseWhen: t.flags('t@5 f@50'), ...steady({ wakeOn: t.hot('w@20') }) };
    t.flow(batchMapFrom('a', t.write(0, { a: t.fails(1, busy) }), t.options(options)), {
      result: 'a|@50',
    });
  });

  test('is followed past the end of the source, until the stream ends', (t) => {
    const wakeOn = t.hot('w@20');
    t.flow(failing(t, [busy], { wakeOn }), { result: 'a|@20' });
    t.expectSubs(wakeOn, '^@0 !@20');
  });
});

describe('retry.onRetry', () => {
  test('hears of each back-off as it begins, and not of the last failure', (t) => {
    const heard = [];
    const errors = [busy, new RetryableError('some', { indexes: [0, 2], afterMs: 7 }), busy];
    const write = receiver(t, (_, { attempt }) => errors[attempt - 1]);
    const onRetry = (retry) => heard.push([t.now, retry]);
    t.flow(batchMapFrom('abc', write, t.options(steady({ count: 2, onRetry }))), {
      result: '#@137',
      error: busy,
      drops: ['ac failed@137'],
    });
    return () =>
      expect(heard).toEqual([
        [10, { error: errors[0], attempt: 1, delayMs: 100, itemCount: 3 }],
        [120, { error: errors[1], attempt: 2, delayMs: 7, itemCount: 2 }],
      ]);
  });

  test('ends the stream at once if it throws', (t) => {
    const onRetry = () => {
      throw boom;
    };
    t.flow(failing(t, [busy], { onRetry }), { result: '#@0', drops: ['a failed@0'] });
  });
});
