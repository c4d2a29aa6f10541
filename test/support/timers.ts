import { asyncScheduler } from 'rxjs';

/** The delay of the timer that watches for hung work, which runs beside nearly every write. */
const WATCHDOG_MS = 60_000;

/** Watches the timers set on the default scheduler, until `stop` is called. */
export function watchTimers() {
  const timers = [];
  const schedule = asyncScheduler.schedule.bind(asyncScheduler);
  const spy = jest.spyOn(asyncScheduler, 'schedule').mockImplementation((work, delay, state) => {
    const timer = { from: asyncScheduler.now(), to: Infinity, isWatchdog: delay === WATCHDOG_MS };
    const end = () => void (timer.to = Math.min(timer.to, asyncScheduler.now()));
    timers.push(timer);
    const action = schedule(
      function (current) {
        end();
        work.call(this, current);
      },
      delay,
      state,
    );
    action.add(end);
    return action;
  });

  return {
    stop: () => spy.mockRestore(),
    /** When the last of them fired or was cleared. */
    lastEnd: () => timers.reduce((last, { to }) => Math.max(last, to), 0),
    /** When each of the watchdog's ran: `'0-60000'`. */
    watchdogs: () =>
      timers
        .filter((it) => it.isWatchdog)
        .map(({ from, to }) => `${from}-${to}`)
        .join(' '),
    /** The stretches in which any other was running: `'250-350 400-410'`. */
    spans() {
      const spans = [];
      for (const { from, to } of timers.filter((it) => it.to > it.from && !it.isWatchdog)) {
        const last = spans.at(-1);
        if (last && from <= last.to) last.to = Math.max(last.to, to);
        else spans.push({ from, to });
      }
      return spans.map(({ from, to }) => `${from}-${to}`).join(' ');
    },
  };
}
