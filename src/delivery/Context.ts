/** What a write is told about the attempt that it makes. */
export interface WriteContext {
  /** Aborted when the attempt times out or the stream ends before it does. */
  readonly signal: AbortSignal;
  /** Unique, and the same over retries of the same items: fit for an idempotency key. */
  readonly batchId: string;
  /** 1 for the first. */
  readonly attempt: number;
}

/** By the batch's array of items, which a partial retry replaces and a whole one keeps. */
const ids = /* @__PURE__ */ new WeakMap<object, string>();

/** Makes the signal and the id only when they are read: each costs more than all else in a write. */
export class Context implements WriteContext {
  readonly #owner: { controller: AbortController | undefined };
  readonly #items: object;

  constructor(
    readonly attempt: number,
    owner: { controller: AbortController | undefined },
    items: object,
  ) {
    this.#owner = owner;
    this.#items = items;
  }

  get signal(): AbortSignal {
    return (this.#owner.controller ??= new AbortController()).signal;
  }

  get batchId(): string {
    const id = ids.get(this.#items) ?? randomId();
    ids.set(this.#items, id);
    return id;
  }
}

/** 128 random bits. `randomUUID` would do, but pages served over plain HTTP lack it. */
function randomId(): string {
  const words = [...crypto.getRandomValues(new Uint32Array(4))];
  return words.map((word) => word.toString(16).padStart(8, '0')).join('');
}
