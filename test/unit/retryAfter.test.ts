import { asyncScheduler, lastValueFrom } from 'rxjs';
import { httpWrite } from '../../src/http';

const DAY_MS = 86_400_000;

/** The wait that a 429 with these headers asks for, at `now` by this device's clock. */
async function waitMs(headers, now = '2026-11-06T08:49:30Z') {
  jest.spyOn(asyncScheduler, 'now').mockReturnValue(Date.parse(now));
  const write = httpWrite(async () => new Response(null, { status: 429, headers }));
  const error = await lastValueFrom(write([], {})).catch((error) => error);
  expect(error.throttled).toBe(true);
  return error.afterMs;
}

test.each([
  ['0', 0],
  ['120', 120_000],
  ['007', 7000],
  ['Fri, 06 Nov 2026 08:49:37 GMT', 7000],
  ['Friday, 06-Nov-26 08:49:37 GMT', 7000],
  ['Fri Nov  6 08:49:37 2026', 7000],
  ['Mon Nov 16 08:49:30 2026', 10 * DAY_MS],
  ['Wednesday, 11-Nov-26 08:49:30 GMT', 5 * DAY_MS],
  ['Fri, 06 Nov 2026 08:49:29 GMT', 0],
  ['Sunday, 06-Nov-77 08:49:37 GMT', 0],
  ['9'.repeat(400), 2 ** 31 - 1],
])('Retry-After: %s is a wait of %d ms', async (value, ms) => {
  expect(await waitMs({ 'retry-after': value })).toBe(ms);
});

test.each([
  '',
  'soon',
  '-1',
  '+1',
  '1.5',
  '1e3',
  '0x10',
  '5 s',
  '5, 5',
  'Infinity',
  '2026-11-06T08:49:37Z',
  'Fri, 06 Nov 2026 08:49:37 PST',
  'Fri, 06 Nov 2026 08:49:37 GMT+1',
  'at Fri, 06 Nov 2026 08:49:37 GMT',
  'at Friday, 06-Nov-26 08:49:37 GMT',
  'Friday, 06-Nov-26 08:49:37 GMT+1',
  'at Fri Nov  6 08:49:37 2026',
  'Fri Nov  6 08:49:37 2026 PST',
  'Fri, 06 Now 2026 08:49:37 GMT',
  'Sat, 00 Nov 2026 08:49:37 GMT',
  'Fri, 06 Nov 2026 08:60:00 GMT',
])('Retry-After: %s is ignored', async (value) => {
  expect(await waitMs({ 'retry-after': value })).toBeUndefined();
});

test('every month is known', async () => {
  for (let month = 0; month < 12; month++) {
    const now = Date.UTC(2027, month, 15);
    const headers = { 'retry-after': new Date(now + 3000).toUTCString() };
    expect(await waitMs(headers, new Date(now).toISOString())).toBe(3000);
  }
});

test('a year of four digits is taken as it stands', async () => {
  expect(await waitMs({ 'retry-after': 'Sat, 06 Nov 1926 08:49:37 GMT' })).toBe(0);
});

test("a date is measured from the answer's own, if it has one that can be read", async () => {
  const headers = { 'retry-after': 'Fri, 06 Nov 2026 08:49:37 GMT' };
  expect(await waitMs({ ...headers, date: 'Fri, 06 Nov 2026 08:49:35 GMT' })).toBe(2000);
  expect(await waitMs({ ...headers, date: 'today' })).toBe(7000);
});
