import {
  defer,
  EMPTY,
  filter,
  fromEvent,
  map,
  merge,
  NEVER,
  type Observable,
  startWith,
  switchMap,
} from 'rxjs';

/**
 * Emits, synchronously, at each moment that may be a page's last: when it is hidden, left, closed
 * or frozen. Give it to a buffer as `flushOn`, and send with `navigator.sendBeacon` or a keepalive
 * `fetch`.
 *
 * - It emits after the app's own `pagehide`, `visibilitychange` and `freeze` handlers, also those
 *   added later, so what they record is flushed too. One departure emits several times.
 * - It leaves the page fit for the back/forward cache, and goes on after a restore.
 * - It never completes. Where there is no document, as in server rendering, it does nothing.
 *
 * @example
 * ```ts
 * import { Subject } from 'rxjs';
 * import { bufferTimeOrSize } from 'rxjs-batching';
 * import { pageHidden } from 'rxjs-batching/browser';
 *
 * const lines$ = new Subject<string>();
 * lines$
 *   .pipe(bufferTimeOrSize({ maxBytes: 16_384, maxAgeMs: 5000, flushOn: pageHidden() }))
 *   .subscribe((lines) => {
 *     if (!navigator.sendBeacon('/logs', lines.join(''))) console.warn('beacon refused');
 *   });
 * ```
 */
export function pageHidden(): Observable<void> {
  return defer(() => {
    const page = typeof document === 'undefined' ? null : document.defaultView;
    return page ? lastMoments(page).pipe(map(() => undefined)) : NEVER;
  });
}

/**
 * Listeners run in the order in which they were added, and nothing runs after the page's last one.
 * So each listener here is added anew, at the back, on an event known to come just before its own.
 */
function lastMoments(page: Window): Observable<Event> {
  const isHidden = () => page.document.visibilityState === 'hidden';
  const captured = (type: string) => fromEvent(page, type, { capture: true });

  // For an event of the document, that is its own capture at the window. The capture emits as
  // well, because a handler may stop the event on its way.
  const firstAndLast = (type: string, lastStop: EventTarget) =>
    captured(type).pipe(switchMap((event) => fromEvent(lastStop, type).pipe(startWith(event))));

  // `pagehide` starts at the window, where Chromium has no capture phase. A visible page gets a
  // `visibilitychange` beside it, but a hidden one only `beforeunload`. A listener for that can
  // keep a page out of the back/forward cache, so there is none while the page is visible.
  const beforePageHide = captured('visibilitychange').pipe(
    startWith(0),
    switchMap(() => (isHidden() ? fromEvent(page, 'beforeunload') : EMPTY).pipe(startWith(0))),
  );

  return merge(
    beforePageHide.pipe(switchMap(() => fromEvent(page, 'pagehide'))),
    firstAndLast('visibilitychange', page).pipe(filter(isHidden)),
    firstAndLast('freeze', page.document),
  );
}
