import { interval, take } from 'rxjs';
import { outsideZone } from '../../src/browser';

beforeEach(() => jest.useFakeTimers({ now: 1000 }));
afterEach(() => jest.useRealTimers());

const anyZone = { runOutsideAngular: (work) => work() };

test('a timer is set while the zone is left', () => {
  const timers = [];
  const scheduler = outsideZone({
    runOutsideAngular(work) {
      timers.push(jest.getTimerCount());
      const result = work();
      timers.push(jest.getTimerCount());
      return result;
    },
  });
  scheduler.schedule(() => {}, 10);
  expect(timers).toEqual([0, 1]);
});

test('work runs after its delay, with its state, on the clock of asyncScheduler', () => {
  const scheduler = outsideZone(anyZone);
  const runs = [];
  scheduler.schedule((state) => runs.push([state, scheduler.now()]), 10, 'state');
  jest.advanceTimersByTime(100);
  expect(runs).toEqual([['state', 1010]]);
});

test('unsubscribing clears the timer', () => {
  outsideZone(anyZone)
    .schedule(() => {}, 10)
    .unsubscribe();
  expect(jest.getTimerCount()).toBe(0);
});

test('it drives the operators of RxJS that reschedule themselves', () => {
  const ticks = [];
  interval(10, outsideZone(anyZone))
    .pipe(take(3))
    .subscribe(() => ticks.push(Date.now()));
  jest.advanceTimersByTime(100);
  expect(ticks).toEqual([1010, 1020, 1030]);
});

test.each([
  [undefined, 'undefined'],
  [{ run() {} }, 'an object'],
  [class NgZone {}, 'a function'],
])('%p is refused at the call', (value, shown) => {
  expect(() => outsideZone(value)).toThrow(
    new TypeError(`outsideZone: ngZone must be an NgZone; got ${shown}`),
  );
});
