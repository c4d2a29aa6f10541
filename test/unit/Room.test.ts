import { Room } from '../../src/budget/Room';

it.each([
  [true, 80],
  [false, 100],
])('a Room of 100 (shared: %p) has plenty up to %p', (shared, plenty) => {
  const room = new Room(100, shared);
  room.take(30);
  expect([room.hasPlenty(plenty - 30), room.hasPlenty(plenty - 29)]).toEqual([true, false]);
});

it.each([
  ['that holds nothing needs only the size', 0, 10, 10],
  ['that holds little needs four times what it will hold to stay free', 5, 10, 70],
  ['that holds much needs the last fifth to stay free', 100, 10, 210],
])('a lane %s', (_, held, size, need) => {
  expect(new Room(1000).need(held, size)).toBe(need);
});

it('a Room that is not shared keeps no reserve', () => {
  expect(new Room(1000, false).need(100, 10)).toBe(10);
});

it('the first item larger than a Room takes none of it, but a second does', () => {
  const room = new Room(10);
  expect([room.take(10), room.free]).toEqual([false, 0]);
  room.release(10, false);
  expect([room.take(11), room.free, room.used]).toEqual([true, 10, 11]);
  expect([room.take(12), room.free, room.used]).toEqual([false, -2, 23]);
  room.release(12, false);
  expect(room.free).toBe(10);
  room.release(11, true);
  expect([room.free, room.used, room.take(13)]).toEqual([10, 0, true]);
});

it('a Room keeps what it holds through a resize', () => {
  const room = new Room(100);
  room.take(60);
  room.resize(50);
  expect([room.free, room.reserve, room.hasPlenty(0)]).toEqual([-10, 10, false]);
});
