import { AsyncSubject, concat, defer, EMPTY, Subscription, type Observable } from 'rxjs';
import type { ObservableInput } from 'rxjs';
import type { Store, StoreEntry } from './Store';

/**
 * An outbox that was unsubscribed from has a last commit to make before it closes its store. The
 * next one on that store waits for this, and is not refused as a second owner.
 */
const closings = new WeakMap<Store, Observable<never>>();

export interface SessionListener {
  onFound(entries: readonly StoreEntry[]): void;
  /** Hears of every failure of the store that a caller does not take itself. */
  onStoreError(error: unknown): void;
}

/** One subscription's use of a store, from opening to closing. Each answer comes as a signal. */
export class StoreSession {
  #state: 'opening' | 'open' | 'closing' | 'closed' = 'opening';
  #runningCalls = 0;
  #listing = Subscription.EMPTY;
  readonly #closed = new AsyncSubject<never>();

  constructor(
    private readonly store: Store,
    private readonly loop: { signal(task: () => void): void },
    private readonly listener: SessionListener,
  ) {}

  get isOpen(): boolean {
    return this.#state === 'open';
  }

  /** Also if it failed to open. */
  get isClosed(): boolean {
    return this.#state === 'closed';
  }

  get isBusy(): boolean {
    return this.#runningCalls > 0;
  }

  open(): void {
    const { store, loop } = this;
    const opening$ = defer(() => store.open());
    this.#listing = concat(closings.get(store) ?? EMPTY, opening$).subscribe({
      next: (entries) => loop.signal(() => this.#onListed(entries)),
      complete: () => loop.signal(() => this.#onListed([])),
      error: (error: unknown) => loop.signal(() => this.#onOpenFailed(error)),
    });
  }

  /** Calls the store, and gives `onDone` the last value of its answer. This runs user code. */
  call<R>(
    ask: (store: Store) => ObservableInput<R>,
    onDone: (value: R | undefined) => void,
    onError = (error: unknown) => this.listener.onStoreError(error),
  ): void {
    let last: R | undefined;
    const answer = (task: () => void) =>
      this.loop.signal(() => {
        this.#runningCalls--;
        task();
      });
    this.#runningCalls++;
    defer(() => ask(this.store)).subscribe({
      next: (value) => (last = value),
      complete: () => answer(() => onDone(last)),
      error: (error: unknown) => answer(() => onError(error)),
    });
  }

  /** Has the store's next session wait until this one is closed. */
  announceClosing(): void {
    if (!this.isClosed) closings.set(this.store, this.#closed);
  }

  /** Only for a session that is open and not busy. */
  close(): void {
    this.#state = 'closing';
    this.#listing.unsubscribe();
    this.call(
      (store) => store.close(),
      () => this.#onClosed(),
      (error) => {
        this.listener.onStoreError(error);
        this.#onClosed();
      },
    );
  }

  #onListed(entries: readonly StoreEntry[]): void {
    if (this.#state === 'opening') this.#state = 'open';
    if (this.isOpen) this.listener.onFound(entries);
  }

  #onOpenFailed(error: unknown): void {
    this.listener.onStoreError(error);
    if (this.#state === 'opening') this.#onClosed();
  }

  #onClosed(): void {
    this.#state = 'closed';
    this.#closed.complete();
  }
}
