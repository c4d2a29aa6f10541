import { computed, linkedSignal, signal, type Signal } from '@angular/core';
import {
  BehaviorSubject,
  combineLatest,
  concat,
  EMPTY,
  filter,
  map,
  merge,
  mergeMap,
  NEVER,
  of,
  skip,
  throwError,
  type Observable,
  type ObservableInput,
} from 'rxjs';
import { BatchingError } from '../base/errors';
import type { Uninferred } from '../base/options';
import { offline } from '../browser/offline';
import { pageHidden } from '../browser/pageHidden';
import {
  DurableQueue,
  memoryStore,
  type DurableContext,
  type DurableEntry,
  type DurableQueueOptions,
  type DurableStatus,
  type Store,
} from '../outbox';
import { outboxSettings } from '../outbox/options';
import { overridden, Owner } from './Owner';

/** The options of a `DurableQueue`, with a store that may change. */
export interface InjectedDurableQueueOptions<T> extends Omit<DurableQueueOptions<T>, 'store'> {
  /**
   * A store, or a function that reads signals and gives one, such as the current user's. It is
   * asked again before each attempt. On a change, running writes are aborted and the new store
   * opens. While there is none, `add` errors with the code `closed`.
   */
  readonly store: Store | (() => Store | null | undefined);
}

/** A {@link outbox!DurableQueue} that belongs to a component or a service. */
export interface InjectedDurableQueue<T> extends Pick<
  DurableQueue<T>,
  'add' | 'flush' | 'retry' | 'discard' | 'clear' | 'close'
> {
  /** How many items are still to be delivered. Earlier runs' count once the store is open. */
  readonly pending: Signal<number>;
  /** How many items are set aside. */
  readonly failed: Signal<number>;
  /** The latest failure while sending is failing, or why an `add` has found no store. */
  readonly error: Signal<unknown>;
  /** The oldest 1,000 items of each state. It costs nothing until it is first read. */
  readonly entries: Signal<readonly DurableEntry<T>[]>;
}

const NAME = 'injectDurableQueue';

/** One store's time as the wanted one. Making it opens nothing, so a `computed` may. */
class Session<T> {
  readonly queue$ = new BehaviorSubject<DurableQueue<T> | undefined>(undefined);
  /** Stands in for the status until the store is open. */
  readonly added = signal(0);
  readonly status: Signal<DurableStatus | undefined>;
  readonly entries: Signal<readonly DurableEntry<T>[]>;

  constructor(
    readonly store: Store,
    owner: Owner,
  ) {
    const { queue$ } = this;
    this.status = owner.signalOf(queue$.pipe(mergeMap((it) => it?.status$ ?? EMPTY)), undefined);
    this.entries = owner.signalOf(queue$.pipe(mergeMap((it) => it?.entries$ ?? EMPTY)), []);
  }
}

/**
 * A `DurableQueue` for Angular, made in an injection context. It pauses while the browser is
 * offline, wakes when the network returns, and flushes when the page is hidden. Its timers run
 * outside the zone, and its callers are answered inside it. On a server it opens no store.
 *
 * When its owner is destroyed it closes, and what it has not sent stays in the store.
 */
export function injectDurableQueue<T>(
  write: (items: T[], context: DurableContext) => ObservableInput<unknown>,
  options: InjectedDurableQueueOptions<Uninferred<T>>,
): InjectedDurableQueue<T> {
  const owner = new Owner(NAME, injectDurableQueue);
  const settings = owner.options(options);
  const given = options.store;
  const isFixed = typeof given !== 'function';
  // Bad arguments throw now, though there may be no store to make a queue with until later.
  outboxSettings(
    'DurableQueue',
    write,
    overridden(options, isFixed ? {} : { store: memoryStore() }) as DurableQueueOptions<T>,
  );
  let closed$: Observable<void> | undefined;

  const store = computed(() => {
    if (owner.isOnServer) return undefined;
    return isFixed ? given : given();
  });
  // The signals read this and not `opened`, so that they never show one user's items to the next.
  const wanted = computed(() => {
    const current = store();
    return current ? new Session<T>(current, owner) : undefined;
  });
  let opened: Session<T> | undefined;
  /** The result of `add` may be ignored, and the form must not then say that all is saved. */
  const refusal = linkedSignal({ source: wanted, computation: (): unknown => undefined });

  /** Makes the wanted store the open one, and returns its queue. */
  function follow(): DurableQueue<T> | undefined {
    const [left, session] = [opened, closed$ ? undefined : wanted()];
    if (session !== left) {
      opened = session;
      void left?.queue$.value?.close();
      session?.queue$.next(open(session));
    }
    return opened?.queue$.value;
  }

  function open(session: Session<T>): DurableQueue<T> {
    const guarded: typeof write = (items, context) => {
      // An effect runs too late: an attempt in between would go out as the next user.
      owner.outside(follow);
      return opened === session ? write(items, context) : NEVER;
    };
    return new DurableQueue(guarded, withPageEvents(settings, session.store));
  }

  function noStore(): BatchingError {
    const why = owner.isOnServer ? 'a server has no store' : 'its store function gives no store';
    return new BatchingError('closed', `${NAME}: ${closed$ ? 'it has been closed' : why}`);
  }

  const call = <Answer>(
    method: (queue: DurableQueue<T>) => Observable<Answer>,
    onNoStore?: (error: BatchingError) => void,
  ) =>
    owner.call(() => {
      const queue = follow();
      if (queue) return method(queue);
      const error = noStore();
      onNoStore?.(error);
      return throwError(() => error);
    });

  const close = () =>
    owner.call(() => (closed$ ??= opened?.queue$.value?.close() ?? of(undefined)));

  owner.onDestroy(close);
  // A function may read what is not ready yet, such as a component's inputs.
  if (isFixed) owner.outside(follow);
  else owner.onChange(wanted, follow);

  return {
    pending: computed(() => wanted()?.status()?.pending ?? wanted()?.added() ?? 0),
    failed: computed(() => wanted()?.status()?.failed ?? 0),
    error: computed(() => refusal() ?? wanted()?.status()?.error),
    entries: computed(() => wanted()?.entries() ?? []),
    add: (item) =>
      call(
        (queue) => {
          opened?.added.update((count) => count + 1);
          return queue.add(item);
        },
        (error) => refusal.update(() => error),
      ),
    flush: () => call((queue) => queue.flush()),
    retry: (id) => call((queue) => queue.retry(id)),
    discard: (id) => call((queue) => queue.discard(id)),
    clear: () => call((queue) => queue.clear()),
    close,
  };
}

/** Adds the page's and the network's events to the user's own. */
function withPageEvents<T>(
  options: InjectedDurableQueueOptions<T>,
  store: Store,
): DurableQueueOptions<T> {
  const { flushOn = NEVER, pauseWhen = NEVER, retry = {} } = options;
  const { wakeOn = NEVER } = retry;
  const online$ = offline().pipe(
    skip(1),
    filter((isOffline) => !isOffline),
  );
  return overridden(options, {
    store,
    flushOn: merge(flushOn, pageHidden()),
    pauseWhen: combineLatest([offline(), concat(of(false), pauseWhen)]).pipe(
      map((reasons) => reasons.includes(true)),
    ),
    retry: overridden(retry, { wakeOn: merge(wakeOn, online$) }),
  }) as DurableQueueOptions<T>;
}
