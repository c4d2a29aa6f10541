import { Quota } from '../../src/budget/Quota';

it.each([
  [true, 80],
  [false, 100],
])('a Quota of 100 (shared: %p) has plenty up to %p', (shared, plenty) => {
  const quota = new Quota(100, shared);
  quota.occupy(30);
  expect([quota.hasPlenty(plenty - 30), quota.hasPlenty(plenty - 29)]).toEqual([true, false]);
});

it.each([
  ['that holds nothing needs only the size', 0, 10, 10],
  ['that holds little needs four times what it will hold to stay free', 5, 10, 70],
  ['that holds much needs the last fifth to stay free', 100, 10, 210],
])('a lane %s', (_, held, size, need) => {
  expect(new Quota(1000).need(held, size)).toBe(need);
});

it('a Quota that is not shared keeps no reserve', () => {
  expect(new Quota(1000, false).need(100, 10)).toBe(10);
});

it('the first item larger than a Quota takes none of it, but a second does', () => {
  const quota = new Quota(10);
  const [one, other] = [{}, {}];
  expect([quota.occupy(10, one), quota.free]).toEqual([false, 0]);
  quota.vacate(10, one);
  expect([quota.occupy(11, one), quota.free, quota.used]).toEqual([true, 10, 11]);
  expect([quota.occupy(12, other), quota.free, quota.used]).toEqual([false, -2, 23]);
  expect([quota.vacate(12, other), quota.free]).toEqual([false, 10]);
  expect(quota.vacate(11, one)).toBe(true);
  expect([quota.free, quota.used, quota.occupy(13, other)]).toEqual([10, 0, true]);
});

it('a Quota keeps what it holds through a resize', () => {
  const quota = new Quota(100);
  quota.occupy(60);
  quota.resize(50);
  expect([quota.free, quota.reserve, quota.hasPlenty(0)]).toEqual([-10, 10, false]);
});

it('a Quota allows what just fits', () => {
  const quota = new Quota(10, false);
  expect([quota.allows(0, 10), quota.allows(0, 11)]).toEqual([true, false]);
});
