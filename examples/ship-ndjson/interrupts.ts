import { constants } from 'node:os';
import { fromEvent, map, merge, ReplaySubject, skipUntil, switchMap, take, timer } from 'rxjs';

export const GRACE_MS = 5000;
/** One Ctrl-C can arrive twice: from the terminal, and passed on by npm. */
const ECHO_MS = 300;

/** The first signal stops the reading. A second one, or the end of the grace, stops the waiting. */
export function watchInterrupts() {
  const signal$ = merge(
    ...(['SIGINT', 'SIGTERM', 'SIGHUP'] as const).map((name) =>
      fromEvent(process, name).pipe(map(() => 128 + constants.signals[name])),
    ),
  );
  const stop = new AbortController();
  const giveUp$ = new ReplaySubject<unknown>(1);

  // Never unsubscribed: with no listener a signal would end the process before it has cleaned up.
  signal$.subscribe((exitCode) => {
    process.exitCode ??= exitCode;
    stop.abort();
  });
  signal$
    .pipe(
      take(1),
      switchMap(() => merge(timer(GRACE_MS), signal$.pipe(skipUntil(timer(ECHO_MS))))),
    )
    .subscribe(giveUp$);

  return { stop: stop.signal, giveUp$: giveUp$.asObservable() };
}
