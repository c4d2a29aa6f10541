import {
  defer,
  distinctUntilChanged,
  EMPTY,
  fromEvent,
  interval,
  map,
  merge,
  NEVER,
  type Observable,
  of,
  startWith,
} from 'rxjs';

const WORKER_POLL_MS = 1000;

/**
 * Whether the browser is offline: the state on subscribing, and then each change. Give it to
 * `pauseWhen`, so that no retries are spent on a network that is known to be down.
 *
 * - It never completes. In a worker it sees a change within a second.
 * - Without a browser, as in server rendering, it is `false`.
 * - `false` means that the device has a network, not that your server can be reached.
 *
 * @example
 * ```ts
 * import { filter } from 'rxjs';
 * import { offline } from 'rxjs-batching/browser';
 *
 * const options = {
 *   pauseWhen: offline(),
 *   retry: { wakeOn: offline().pipe(filter((isOffline) => !isOffline)) },
 * };
 * ```
 */
export function offline(): Observable<boolean> {
  return defer(() => {
    // Node has a `navigator` too, but one that knows nothing of the network.
    if (typeof navigator === 'undefined' || !('onLine' in navigator)) {
      return NEVER.pipe(startWith(false));
    }
    // Chromium changes `onLine` in a worker, but fires neither event there.
    const polls$ = 'WorkerGlobalScope' in globalThis ? interval(WORKER_POLL_MS) : EMPTY;
    return merge(
      fromEvent(globalThis, 'online'),
      fromEvent(globalThis, 'offline'),
      polls$,
      of('now'),
    ).pipe(
      map(() => !navigator.onLine),
      distinctUntilChanged(),
    );
  });
}
