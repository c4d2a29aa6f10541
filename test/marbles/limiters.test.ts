import { asyncScheduler, mergeMap, of, range, timer } from 'rxjs';
import {
  AdaptiveLimiter,
  batchMapFrom,
  RateLimiter,
  RetryableError,
  waitThenDrop,
} from '../../src';
import { boom, dropping, sizes, test } from '../support/scenario';

const down = new RetryableError('down');
const busy = (afterMs?) => new RetryableError('busy', { throttled: true, afterMs });
const tooLarge = new RetryableError('too large', { split: true });

/** Writes single items, for a test that looks only at the logs. */
function send(t, diagram, write, options) {
  return t
    .hot(diagram)
    .pipe(dropping(t, write, { maxItems: 1, ...options }))
    .subscribe();
}

/** Sends `count` numbers at once, each with a key of its own. Gives the times of the attempts. */
function sendKeyed(t, count, answer, options) {
  const starts = [];
  const write = () => {
    starts.push(t.now);
    return answer(starts.length);
  };
  const keyed = { key: (item) => item, maxItems: 1, ...options };
  range(count)
    .pipe(dropping(t, write, keyed))
    .subscribe();
  return starts;
}

describe('a RateLimiter', () => {
  test('sends a backlog at its rate, and the wait is no part of timeoutMs', (t) => {
    const limiter = new RateLimiter({ writes: 5 });
    const starts = sendKeyed(t, 20, () => of(0), { limiter, timeoutMs: 500 });
    return () => expect(starts).toEqual([0, 1000, 2000, 3000].flatMap((at) => Array(5).fill(at)));
  });

  test('slides its window, and has a timer only while a write waits', (t) => {
    const limiter = new RateLimiter({ writes: 2, perMs: 100 });
    t.flow(waitThenDrop(t.write(0), t.options({ limiter })), {
      source: 'a@0 b@90 c@95 d@110 e@400 |@600',
      subs: '^@0 !@600',
      result: 'a@0 b@90 c@100 d@190 e@400 |@600',
      timers: '95-100 110-190',
    });
  });

  test('lets the open batch fill while it waits', (t) => {
    const limiter = new RateLimiter({ writes: 1, perMs: 100 });
    send(t, 'a@0 b@10 c@50 d@99', t.write(0), { limiter, maxItems: 10, maxAgeMs: 5 });
    t.expect({ writes: 'a@5 bcd@105' });
  });

  test('closes batches within the items of a window', (t) => {
    const limiter = new RateLimiter({ items: 3, perMs: 100 });
    send(t, '(abcdefg)', t.write(0), { limiter, maxItems: 10, maxAgeMs: 5 });
    t.expect({ writes: 'abc@0 def@100 g@200' });
  });

  test('closes batches within the bytes of a window, and sends a larger item alone', (t) => {
    const limiter = new RateLimiter({ bytes: 4, perMs: 100 });
    const sizeOf = sizes({ X: 9 }, 2);
    send(t, '(abcXd)', t.write(0), { limiter, sizeOf, maxItems: 10, maxAgeMs: 5 });
    t.expect({ writes: 'ab@0 c@100 X@200 d@300' });
  });

  test('measures the items of waitThenDrop when it limits bytes', (t) => {
    const limiter = new RateLimiter({ bytes: 4, perMs: 100 });
    const options = t.options({ limiter, sizeOf: () => 2, concurrency: 4 });
    t.hot('(abc)')
      .pipe(waitThenDrop(t.write(0), options))
      .subscribe();
    t.expect({ writes: 'a@0 b@0 c@100' });
  });

  test('counts retries, by the items that they carry', (t) => {
    const limiter = new RateLimiter({ items: 4, perMs: 100 });
    const partly = new RetryableError('one', { indexes: [2] });
    const write = t.write(0, { abc: t.fails(0, partly), c: t.fails(0, down) });
    send(t, '(abc)', write, { limiter, maxItems: 3, retry: { delayMs: 10, jitter: 0 } });
    t.expect({ writes: 'abc@0 c@10 c@100' });
  });

  const retryingTheRest = {
    'were stored': (t) => t.fails(0, new RetryableError('one', { indexes: [2] })),
    'were rejected': (t, reject) => (reject(0, boom), reject(1, boom), t.fails(0, down)),
  };
  for (const [fate, fail] of Object.entries(retryingTheRest)) {
    test(`counts a retry by its own bytes and framing, without the items that ${fate}`, (t) => {
      const starts = [];
      const write = (items, { reject, attempt }) => {
        starts.push(`${items.join('')}@${t.now}`);
        return attempt === 1 && items.length > 1 ? fail(t, reject) : of(0);
      };
      // abc takes 14 bytes, c takes 8, and so does d.
      const framing = { sizeOf: () => 2, itemOverheadBytes: 1, batchOverheadBytes: 5 };
      const options = { ...framing, maxItems: 3, maxAgeMs: 5, retry: { delayMs: 10, jitter: 0 } };
      const behind = (bytes) => ({ ...options, limiter: new RateLimiter({ bytes, perMs: 100 }) });
      send(t, 'abc@0 d@20', write, behind(22));
      send(t, 'ABC@200', write, behind(21));
      t.expect({ drops: fate === 'were rejected' ? ['ab failed@0', 'AB failed@200'] : [] });
      return () => expect(starts).toEqual(['abc@0', 'c@10', 'd@100', 'ABC@200', 'C@300']);
    });
  }

  test('counts the halves of a split batch', (t) => {
    const limiter = new RateLimiter({ writes: 1, perMs: 100 });
    send(t, '(abcd)', t.write(0, { abcd: t.fails(0, tooLarge) }), { limiter, maxItems: 4 });
    t.expect({ writes: 'abcd@0 ab@100 cd@200' });
  });

  test('starts no attempt of any key for as long as a throttling receiver asks', (t) => {
    const options = { limiter: new RateLimiter(), concurrency: 4 };
    const answer = (count) => (count === 1 ? t.fails(5, busy(1000)) : timer(10));
    const starts = sendKeyed(t, 200, answer, options);
    return () => {
      expect(starts.slice(0, 5)).toEqual([0, 0, 0, 0, 1005]);
      expect(starts).toHaveLength(201);
    };
  });

  test('holds its other users too, for no more than maxThrottledMs', (t) => {
    const limiter = new RateLimiter();
    const write = t.write(0, { a: t.fails(0, busy(9000)) });
    send(t, 'a', write, { limiter, whenFailed: 'drop', retry: { maxThrottledMs: 300 } });
    send(t, 'B@10', write, { limiter });
    t.expect({ writes: 'a@0 B@300 a@9000' });
  });

  test('holds them for no more than five minutes', (t) => {
    const limiter = new RateLimiter();
    const write = t.write(0, { a: t.fails(0, busy(900_000)) });
    send(t, 'a', write, { limiter, retry: { maxThrottledMs: Infinity } });
    send(t, 'B@10', write, { limiter });
    t.expect({ writes: 'a@0 B@300000 a@300000' });
  });

  test('holds back a write that the failure itself sets off', (t) => {
    const limiter = new RateLimiter();
    const write = t.write(0, { a: t.fails(5, busy(300)) });
    const onRetry = () => batchMapFrom('B', write, { limiter }).subscribe();
    send(t, 'a', write, { limiter, retry: { onRetry } });
    t.expect({ writes: 'a@0 B@305 a@305' });
  });

  test('keeps its window and a named wait when wakeOn fires', (t) => {
    const limiter = new RateLimiter({ writes: 1, perMs: 100 });
    const write = t.write(0, { a: t.fails(0, busy(300)) });
    send(t, 'a', write, { limiter });
    send(t, 'B@10 C@11', write, { limiter, retry: { wakeOn: t.hot('w@50 w@350') } });
    t.expect({ writes: 'a@0 B@300 a@400 C@500' });
  });

  test('lengthens no wait when the clock is set back', (t) => {
    const scheduler = {
      now: () => t.now - (t.now > 40 ? 60_000 : 0) - (t.now > 150 ? 30 : 0),
      schedule: (work, ms) => asyncScheduler.schedule(work, ms),
    };
    const limiter = new RateLimiter({ writes: 1, perMs: 100, scheduler });
    send(t, 'a@0 b@1 c@60 d@160', t.write(0), { limiter });
    t.expect({ writes: 'a@0 b@100 c@200 d@300' });
  });

  test('waits out a timer that fires a millisecond early', (t) => {
    const scheduler = {
      now: () => t.now,
      schedule: (work, ms) => t.m.scheduler.schedule(work, ms > 1 ? ms - 1 : ms),
    };
    const limiter = new RateLimiter({ writes: 1, perMs: 100, scheduler });
    send(t, '(abc)', t.write(0), { limiter });
    t.expect({ writes: 'a@0 b@100 c@200', timers: '' });
  });

  test('gives up a waiting write when the grace ends', (t) => {
    const limiter = new RateLimiter({ writes: 1, perMs: 100 });
    t.flow(dropping(t, t.write(0), { limiter, maxItems: 1, graceMs: 20, whenFailed: 'drop' }), {
      source: 'a@0 b@1 |@10',
      subs: '^@0 !@10',
      result: 'a@0 |@30',
      drops: ['b cancelled@30'],
      timers: '1-30',
    });
  });
});

describe('the users of a limiter', () => {
  const each100Ms = (writes = 1) => new RateLimiter({ writes, perMs: 100 });

  test('take turns', (t) => {
    const limiter = each100Ms(2);
    send(t, '(abcde)', t.write(0), { limiter });
    send(t, 'ABC@1', t.write(0), { limiter });
    t.expect({ writes: 'a@0 b@0 c@100 A@100 d@200 B@200 e@300 C@300' });
  });

  test('do not let small writes keep a large one waiting', (t) => {
    const options = { limiter: new RateLimiter({ bytes: 4, perMs: 100 }), sizeOf: sizes({ X: 4 }) };
    send(t, 'a@0 b@60 c@120', t.write(0), options);
    send(t, 'X@10', t.write(0), options);
    t.expect({ writes: 'a@0 X@100 b@200 c@200' });
  });

  test('lose their place, and leave no timer, when they unsubscribe', (t) => {
    const limiter = each100Ms();
    const first = send(t, '(ab)', t.write(0), { limiter, onWarning: () => {} });
    const second = send(t, 'A@1 B@2', t.write(0), { limiter });
    t.at(50, () => first.unsubscribe());
    t.at(150, () => second.unsubscribe());
    t.expect({
      writes: 'a@0 A@100',
      drops: ['b cancelled@50', 'B cancelled@150'],
      timers: '0-150',
    });
  });

  test('keep nobody waiting while they are paused', (t) => {
    const limiter = each100Ms();
    send(t, '(ab)', t.write(0), { limiter, pauseWhen: t.flags('t@50 f@500') });
    send(t, 'A@1', t.write(0), { limiter });
    t.expect({ writes: 'a@0 A@100 b@500' });
  });

  test('take from all their limiters or from none', (t) => {
    const [shared, own] = [each100Ms(), new RateLimiter({ writes: 1, perMs: 1000 })];
    send(t, '(ab)', t.write(0), { limiter: [shared, own] });
    send(t, 'ABC@1', t.write(0), { limiter: shared });
    t.expect({ writes: 'a@0 A@100 B@200 C@300 b@1000' });
  });

  test('do not wait for each other when they name limiters in opposite orders', (t) => {
    const [x, y] = [new AdaptiveLimiter({ max: 1 }), new AdaptiveLimiter({ max: 1 })];
    send(t, '(abc)', t.write(10), { limiter: [x, y] });
    send(t, 'ABC@1', t.write(10), { limiter: [y, x, y] });
    t.expect({ writes: 'a@0 A@10 b@20 B@30 c@40 C@50' });
  });

  test('are not starved by two busy limiters that are never free together', (t) => {
    const [x, y] = [each100Ms(), each100Ms()];
    send(t, '(abcd)', t.write(0), { limiter: x });
    send(t, 'A@50 B@60 C@61 D@62', t.write(0), { limiter: y });
    send(t, '1@70', t.write(0), { limiter: [x, y] });
    t.expect({ writes: 'a@0 A@50 b@100 B@150 c@200 1@300 C@400 d@400 D@500' });
  });

  test('are served in order, with no recursion, however many wait', () => {
    const limiter = new RateLimiter({ writes: 5000, perMs: 100 });
    const written = [];
    const operator = waitThenDrop((item) => of(item), { limiter });
    range(10_000)
      .pipe(mergeMap((item) => of(item).pipe(operator)))
      .subscribe((item) => written.push(item));
    return () => expect(written).toEqual([...Array(10_000).keys()]);
  });
});

describe('an AdaptiveLimiter', () => {
  const endless = { count: Infinity, delayMs: 1, maxDelayMs: 1, jitter: 0 };

  /** Sends a backlog of single items, and logs each value of the limit. */
  function limitsOf(t, limiter, count, answer, options?) {
    const limits = [];
    limiter.limit$.subscribe((limit) => limits.push(`${limit}@${t.now}`));
    sendKeyed(t, count, answer, { limiter, ...options });
    return limits;
  }

  test('starts at 1 and grows to max, which is the default concurrency', (t) => {
    const limiter = new AdaptiveLimiter({ max: 3 });
    send(t, '(abcdefghijklmnop)', t.write(10), { limiter });
    t.sample(() => limiter.limit, { 39: 1, 41: 2, 61: 3, 200: 3 });
    t.expect({
      writes: 'a@0 b@10 c@20 d@30 e@40 f@40 g@50 h@50 i@60 j@60 k@60 l@70 m@70 n@70 o@80 p@80',
    });
  });

  test('stays within a concurrency that is given', (t) => {
    send(t, '(abcdefg)', t.write(10), { limiter: new AdaptiveLimiter(), concurrency: 1 });
    t.expect({ writes: 'a@0 b@10 c@20 d@30 e@40 f@50 g@60' });
  });

  for (const [cause, ending, limits] of [
    ['a throttle', (t) => t.fails(15, busy()), '1@0 2@40 1@55'],
    ['a timeout', () => timer(99), '1@0 2@40 1@55'],
    ['another error', (t) => t.fails(15, boom), '1@0 2@40'],
    ['a retryable error', (t) => t.fails(15, down), '1@0 2@40'],
  ]) {
    test(`is cut by throttles and timeouts alone (${cause})`, (t) => {
      const answer = (count) => (count === 5 ? ending(t) : timer(10));
      const options = { timeoutMs: 16 - Number(cause === 'a timeout'), whenFailed: 'drop' };
      const quiet = { ...options, onDrop: () => {} };
      const seen = limitsOf(t, new AdaptiveLimiter({ max: 2 }), 6, answer, quiet);
      return () => expect(seen.join(' ')).toBe(limits);
    });
  }

  test('lets a pull source read ahead by its present limit', (t) => {
    const options = t.options({ limiter: new AdaptiveLimiter(), maxItems: 1 });
    batchMapFrom(t.iterable('abcdefghij'), t.write(10), options).subscribe();
    t.expect({ reads: 'ab@0 c@10 d@20 e@30 fg@40 hi@50 j|@60' });
  });

  test('frees the slot of a user that unsubscribes', (t) => {
    const limiter = new AdaptiveLimiter();
    const first = send(t, 'a', t.write(Infinity), { limiter });
    send(t, 'A@1', t.write(0), { limiter });
    t.at(30, () => first.unsubscribe());
    t.expect({ writes: 'a@0 A@30', drops: ['a unconfirmed@30'] });
  });

  test('tries a receiver that is down at doubling waits, whatever the number of keys', (t) => {
    const answer = () => (t.now < 10_000 ? t.fails(0, down) : of(0));
    const options = { limiter: new AdaptiveLimiter(), retry: { count: Infinity } };
    const starts = sendKeyed(t, 1000, answer, options);
    return () => {
      expect(starts.slice(0, 12)).toEqual([0, 0, 0, 0, 0, 100, 300, 700, 1500, 3100, 6300, 11_300]);
      expect(starts).toHaveLength(1011);
      expect(starts.at(-1)).toBeLessThan(12_500);
    };
  });

  test('counts an error that shouldRetry accepts as a failure', (t) => {
    const retry = { ...endless, shouldRetry: () => true };
    const answer = (count) => (count < 7 ? t.fails(0, boom) : of(0));
    const starts = sendKeyed(t, 1, answer, { limiter: new AdaptiveLimiter(), retry });
    return () => expect(starts).toEqual([0, 1, 2, 3, 4, 104, 304]);
  });

  test('does not count throttles or splits as failures', (t) => {
    const limiter = new AdaptiveLimiter();
    const answer = (count) => (count < 8 ? t.fails(0, busy()) : of(0));
    const starts = sendKeyed(t, 1, answer, { limiter, retry: endless });
    const halves = [];
    const write = (items) => {
      halves.push(t.now);
      return items.length > 1 ? t.fails(0, tooLarge) : of(0);
    };
    range(64)
      .pipe(dropping(t, write, { limiter: new AdaptiveLimiter(), maxItems: 64 }))
      .subscribe();
    return () => {
      expect(starts).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
      expect(halves).toEqual(Array(127).fill(0));
    };
  });

  test('ends its wait when wakeOn fires', (t) => {
    const retry = { ...endless, wakeOn: t.hot('w@150') };
    const answer = (count) => (count < 8 ? t.fails(0, down) : of(0));
    const starts = sendKeyed(t, 1, answer, { limiter: new AdaptiveLimiter(), retry });
    return () => expect(starts).toEqual([0, 1, 2, 3, 4, 104, 150, 550]);
  });
});
