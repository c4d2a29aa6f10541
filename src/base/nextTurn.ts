import type { SchedulerLike } from 'rxjs';

/**
 * Runs `task` once the event loop has had a turn, and returns a function that cancels it. Without a
 * scheduler it takes the platform's fastest macrotask, since a timer waits 1 ms in Node and up to
 * 4 ms in a browser.
 */
export function nextTurn(task: () => void, scheduler: SchedulerLike | undefined): () => void {
  if (scheduler) {
    const action = scheduler.schedule(task);
    return () => action.unsubscribe();
  }
  if (typeof setImmediate === 'function') {
    const immediate = setImmediate(task);
    return () => clearImmediate(immediate);
  }
  if (typeof MessageChannel === 'function') {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = task;
    port2.postMessage(0);
    return () => {
      port1.onmessage = null;
      port1.close();
    };
  }
  const timeout = setTimeout(task);
  return () => clearTimeout(timeout);
}
