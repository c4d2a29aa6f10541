import { NEVER } from 'rxjs';
import { batchMapFrom } from '../../src';
import { httpWrite } from '../../src/http';
import { test } from '../support/scenario';

/** As Angular's HttpClient fails. Its Observables, unlike `fetch`, can run in virtual time. */
const answer = (status, headers = {}) => ({
  name: 'HttpErrorResponse',
  status,
  headers: new Headers(headers),
});

const delivery = (t, items, send, options = {}) =>
  batchMapFrom([...items], httpWrite(send), t.options({ retry: { jitter: 0 }, ...options }));

describe('httpWrite', () => {
  test('retries after the seconds of Retry-After', (t) => {
    const send = t.write(10, { a: t.fails(10, answer(429, { 'retry-after': '2' })) });
    t.flow(delivery(t, 'a', send), { writes: 'a@0 a@2010', result: 'a@2020 |@2020' });
  });

  test('retries at the date of Retry-After', (t) => {
    const busy = answer(503, { 'retry-after': 'Thu, 01 Jan 1970 00:00:05 GMT' });
    const send = t.write(10, { a: t.fails(10, busy) });
    t.flow(delivery(t, 'a', send), { writes: 'a@0 a@5000', result: 'a@5010 |@5010' });
  });

  test('backs off from a 429 without Retry-After, for longer than retry.count', (t) => {
    const send = t.write(0, { a: Array(4).fill(t.fails(0, answer(429))) });
    t.flow(delivery(t, 'a', send), {
      writes: 'a@0 a@100 a@300 a@700 a@1500',
      result: 'a@1500 |@1500',
    });
  });

  test('backs off as usual after no answer or a 500', (t) => {
    const failures = [answer(0), answer(500, { 'retry-after': '9' })];
    const send = t.write(0, { a: failures.map((failure) => t.fails(0, failure)) });
    t.flow(delivery(t, 'a', send), { writes: 'a@0 a@100 a@300', result: 'a@300 |@300' });
  });

  test('sends halves at once after a 413, and drops only an item that is too large alone', (t) => {
    const tooLarge = t.fails(10, answer(413));
    const send = t.write(10, { abc: tooLarge, c: tooLarge });
    t.flow(delivery(t, 'abc', send), {
      writes: 'abc@0 ab@10 c@20',
      drops: ['c failed@30'],
      result: 'a@20 |@30',
    });
    return () => expect(t.dropErrors.c.status).toBe(413);
  });

  test('tries again after 5 minutes when Retry-After names more', (t) => {
    const send = t.write(0, { a: t.fails(0, answer(503, { 'retry-after': '301' })) });
    t.flow(delivery(t, 'a', send), { writes: 'a@0 a@300000', result: 'a@300000 |@300000' });
  });

  test('retries a request that has had no answer for 30 s', (t) => {
    const send = t.write(0, { a: NEVER });
    t.flow(delivery(t, 'a', send), { writes: 'a@0 a@30100', result: 'a@30100 |@30100' });
  });

  test('waits longer than 30 s for an answer if timeoutMs does', (t) => {
    const options = { timeoutMs: 50_000 };
    t.flow(delivery(t, 'a', t.write(40_000), options), {
      writes: 'a@0',
      result: 'a@40000 |@40000',
    });
  });

  test('does not send a batch again because its read takes over 30 s', (t) => {
    const write = httpWrite(t.write(10), () => t.cold('r@40000 |@40000'));
    t.flow(batchMapFrom(['a'], write, t.options()), { writes: 'a@0', result: 'r@40010 |@40010' });
  });

  test('counts the time of its read towards timeoutMs', (t) => {
    const write = httpWrite(t.write(10), () => t.cold('r@50 |@50'));
    const options = t.options({ timeoutMs: 55, retry: { count: 0 }, whenFailed: 'drop' });
    t.flow(batchMapFrom(['a'], write, options), { drops: ['a unconfirmed@55'], result: '|@55' });
  });
});
