import type { Signal } from '@angular/core';
import type { ObservableInput } from 'rxjs';
import { BatchingError } from '../base/errors';
import { aFunction, check, type Uninferred } from '../base/options';
import type { Finished } from '../base/Run';
import type { BatchContext } from '../delivery/Context';
import { BatchQueue } from '../queue/BatchQueue';
import type { BatchQueueOptions } from '../queue/options';
import { overridden, Owner } from './Owner';

/** A {@link index!BatchQueue} that belongs to a component or a service. */
export interface InjectedBatchQueue<T, Result> extends Pick<
  BatchQueue<T, unknown, Result>,
  'submit' | 'flush' | 'close'
> {
  /** How many items are held: waiting, being written or being retried. */
  readonly pending: Signal<number>;
}

const NAME = 'injectBatchQueue';

/**
 * A `BatchQueue` for Angular, made in an injection context. Server rendering and `whenStable()` wait
 * for its callers, who are answered inside the zone. Its timers run outside it. On a server nothing
 * is retried.
 *
 * When its owner is destroyed it closes, and so sends what it holds. Once the application has
 * ended no write starts, and the callers that are left error with the code `closed`.
 */
export function injectBatchQueue<T, Response = unknown, Result = Finished<Response>>(
  write: (items: T[], context: BatchContext) => ObservableInput<Response>,
  options: BatchQueueOptions<Uninferred<T>, Finished<Uninferred<Response>>, Result> = {},
): InjectedBatchQueue<T, Result> {
  const owner = new Owner(NAME, injectBatchQueue);
  check(NAME, 'write', write, aFunction);
  const writeWhileAlive: typeof write = (items, context) => {
    // The services that a write uses, such as HttpClient, have gone with the application.
    if (!owner.hasApplicationEnded) return write(items, context);
    throw new BatchingError('closed', `${NAME}: the application ended before the item was sent`);
  };
  const settings = owner.options(options);
  if (owner.isOnServer) {
    Object.assign(settings, {
      retry: overridden(options.retry ?? {}, { shouldRetry: () => false }),
    });
  }
  const queue = owner.outside(() => new BatchQueue<T, Response, Result>(writeWhileAlive, settings));
  owner.onDestroy(() => queue.close());

  return {
    pending: owner.signalOf(queue.heldItems$, 0),
    submit: (item) => owner.call(() => queue.submit(item)),
    flush: () => owner.call(() => queue.flush()),
    close: () => owner.call(() => queue.close()),
  };
}
