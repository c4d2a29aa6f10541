import { firstValueFrom, Observable } from 'rxjs';

/**
 * An Observable of one value that can be awaited too. The first `await` subscribes to it, and later
 * ones get the same result.
 */
export class Awaitable<T> extends Observable<T> implements PromiseLike<T> {
  #promise: Promise<T> | undefined;

  then<Fulfilled = T, Rejected = never>(
    onFulfilled?: ((value: T) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.#promise ??= firstValueFrom(this);
    return this.#promise.then(onFulfilled, onRejected);
  }
}
