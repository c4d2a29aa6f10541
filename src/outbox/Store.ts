import type { Observable, ObservableInput } from 'rxjs';
import { hasMethod, type Rule } from '../base/options';

/** A record that a store has, without its data. */
export interface StoreEntry {
  readonly key: string;
  /** The length of its data. */
  readonly bytes: number;
}

/**
 * Where an outbox keeps its records. A store need not understand them, check them or order them.
 * Each method may be `async` or return an Observable, and calls for different keys may overlap.
 * A key is lower-case letters, digits and hyphens, and no record is ever overwritten. A call that
 * fails is tried again.
 */
export interface Store {
  /** A record takes up a multiple of this, towards `maxStoredBytes`. Default: 1. */
  readonly blockBytes?: number | undefined;
  /**
   * Takes the store for one owner, and lists its records. If it has an owner already, it fails with
   * the `code` `ELOCKED`, which is not tried again.
   */
  open(): ObservableInput<readonly StoreEntry[]>;
  /**
   * Stores all of `data` or none, and completes once it would survive a crash. For want of room it
   * fails with the `code` `ENOSPC` or `EDQUOT`, or the `name` `QuotaExceededError`.
   */
  put(key: string, data: Uint8Array): ObservableInput<unknown>;
  /**
   * Adds `data` to the end of a record, and completes once it would survive a crash. A crash or a
   * failure may leave a part of it. Without this method, each commit is a record.
   */
  append?(key: string, data: Uint8Array): ObservableInput<unknown>;
  /** Gives a record's data, or `undefined` if there is no such record. */
  get(key: string): ObservableInput<Uint8Array | undefined>;
  /** Deletes a record, if it is there. A crash may undo this. */
  delete(key: string): ObservableInput<unknown>;
  /** Frees the store for its next owner. It follows an `open` that succeeded, and all other calls. */
  close(): ObservableInput<unknown>;
  /** @internal */
  readonly sharing?: Sharing | undefined;
}

/**
 * What one outbox tells the others on its store: the records have `changed`; its lease is `alive`,
 * with its latest `error`; the lease is `wanted`; or the sender is to `flush`, and to `wake` too.
 */
export interface Notice {
  readonly type: 'changed' | 'alive' | 'wanted' | 'flush' | 'wake';
  readonly error?: string | undefined;
}

/**
 * What a store adds so that several outboxes, as in a browser's tabs, can have it open. Any of them
 * may put a record with `NEXT_ORDER`. Other changes fail with `ELEASE` unless it holds the lease.
 */
export interface Sharing {
  /** Takes the place of `open`. It gives the others' notices until it is unsubscribed. */
  join(): Observable<Notice>;
  list(): ObservableInput<readonly StoreEntry[]>;
  tell(notice: Notice): void;
  /** Emits once the lease is granted, and ends if it is stolen. Unsubscribing gives it up. */
  lease(steals: boolean): Observable<unknown>;
  /** Fails unless the lease is still held. */
  confirm(): ObservableInput<unknown>;
}

export const aStore: Rule = {
  accepts: 'a Store, with open, put, get, delete and close',
  test: (value) =>
    ['open', 'put', 'get', 'delete', 'close'].every((name) => hasMethod(value, name)),
};

export const aName: Rule = {
  accepts: 'a string that is not empty',
  test: (value) => typeof value === 'string' && value !== '',
};

/** Another owner; a later format; no way to store at all; a lease that another has taken. */
type StoreErrorCode = 'ELOCKED' | 'EFORMAT' | 'ENOSTORE' | 'ELEASE';

export function storeError(code: StoreErrorCode, message: string): Error {
  return Object.assign(new Error(message), { code });
}

export function isStoreError(error: unknown, ...codes: StoreErrorCode[]): boolean {
  return codes.includes((Object(error) as { code: StoreErrorCode }).code);
}

/** Whether a call failed for want of room. */
export function isStoreFull(error: unknown): boolean {
  const { code, name } = Object(error) as { code?: unknown; name?: unknown };
  return code === 'ENOSPC' || code === 'EDQUOT' || name === 'QuotaExceededError';
}
