import { Observable, Subject, takeUntil, type ObservableInput } from 'rxjs';
import { BatchingError } from '../base/errors';
import type { Uninferred } from '../base/options';
import type { Finished } from '../base/Run';
import { BatchLoader, type BatchLoaderOptions, type LoadContext } from '../loader/BatchLoader';
import { Owner } from './Owner';

/** A {@link index!BatchLoader} that belongs to a component or a service. */
export interface InjectedBatchLoader<Id, Result> {
  /** As the class's. The caller is a pending task while it waits, and is answered inside the zone. */
  load(id: Id): Observable<Result>;
}

const NAME = 'injectBatchLoader';

/**
 * A `BatchLoader` for Angular, made in an injection context. Server rendering and `whenStable()`
 * wait for its callers, and its timer runs outside the zone.
 *
 * When its owner is destroyed, its requests are aborted and their callers complete, as with
 * `takeUntilDestroyed`. A later `load` errors with the code `closed`.
 */
export function injectBatchLoader<Id, Response, Result>(
  loadMany: (ids: Id[], context: LoadContext) => ObservableInput<Response>,
  options: BatchLoaderOptions<Uninferred<Id>, Finished<Uninferred<Response>>, Result>,
): InjectedBatchLoader<Id, Result> {
  const owner = new Owner(NAME, injectBatchLoader);
  const loader = new BatchLoader<Id, Response, Result>(loadMany, owner.options(options));
  const closed$ = new Subject<void>();
  let isClosed = false;
  owner.onDestroy(() => {
    isClosed = true;
    closed$.next();
  });

  return {
    load: (id) =>
      new Observable((subscriber) => {
        if (isClosed) throw new BatchingError('closed', `${NAME}: its owner has been destroyed`);
        return owner.wait(loader.load(id).pipe(takeUntil(closed$)), subscriber);
      }),
  };
}
