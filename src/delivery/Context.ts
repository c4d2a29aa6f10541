import { Subscription, type Unsubscribable } from 'rxjs';

/** What a write is told about the attempt that it makes. */
export interface WriteContext {
  /** Aborted when the attempt times out or the stream ends before it does. */
  readonly signal: AbortSignal;
  /** Unique, and the same over retries of the same items: fit for an idempotency key. */
  readonly batchId: string;
  /** 1 for the first. */
  readonly attempt: number;
  /**
   * Has the attempt time out after `ms`, unless this is unsubscribed first or the operator has a
   * `timeoutMs` of its own.
   *
   * @internal
   */
  limitTime?(ms: number): Unsubscribable;
}

/** What a write of a batch is told, and what it can say of single items. */
export interface BatchContext extends WriteContext {
  /**
   * Refuses the item at `index` for good. When the attempt ends, however it ends, that item is
   * dropped as `failed` with `error`. The stream carries on, unless its source can wait and neither
   * `onDrop` nor `whenFailed: 'drop'` says where the item goes. A repeat is ignored, and so is a call after the attempt has ended. An index out of range throws.
   */
  readonly reject: (index: number, error: unknown) => void;
}

/** The request behind a context, for as long as its attempt runs. */
export interface ContextOwner {
  reject(index: number, error: unknown): void;
  limitTime(ms: number): Unsubscribable;
}

/** The id of one set of items, which the attempts at them share. It is made when first read. */
export class BatchId {
  #value: string | undefined;

  /** 128 random bits. `randomUUID` would do, but pages served over plain HTTP lack it. */
  get value(): string {
    this.#value ??= [...crypto.getRandomValues(new Uint32Array(4))]
      .map((word) => word.toString(16).padStart(8, '0'))
      .join('');
    return this.#value;
  }
}

/** Has getters, since the signal and the id each cost more to make than all else in a write. */
export class Context implements BatchContext {
  readonly #id: BatchId;
  /** Unset when the attempt ends, so a write that goes on is not heard, and keeps no items alive. */
  #owner: ContextOwner | undefined;
  #controller: AbortController | undefined;

  constructor(
    readonly attempt: number,
    id: BatchId,
    owner: ContextOwner,
  ) {
    this.#id = id;
    this.#owner = owner;
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get reject(): BatchContext['reject'] {
    return (index, error) => this.#owner?.reject(index, error);
  }

  get batchId(): string {
    return this.#id.value;
  }

  limitTime(ms: number): Unsubscribable {
    return this.#owner?.limitTime(ms) ?? Subscription.EMPTY;
  }

  end(): void {
    this.#owner = undefined;
  }

  abort(reason: unknown): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }
}
