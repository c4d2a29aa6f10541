import { Observable, type ObservableInput } from 'rxjs';
import { anObject, check, checkOptions, type Uninferred } from '../base/options';
import type { ResultOf } from '../base/Run';
import { batchRules, type BatchOptions } from '../batching/options';
import type { BatchContext } from '../delivery/Context';
import {
  collapseRules,
  deliveryRules,
  type CollapseOptions,
  type DeliveryOptions,
} from '../delivery/options';
import { batchwise } from '../delivery/settings';
import { checkpointSettings, type CheckpointOptions } from '../intake/Checkpoint';
import { Puller } from '../intake/Puller';
import { aPullSource, type PullSource } from '../intake/Reader';
import { aStop } from '../intake/stopOn';

/** The defaults are those of `batchMap`. */
export interface BatchMapFromOptions<T, Position = unknown>
  extends BatchOptions<T>, DeliveryOptions<T>, CollapseOptions<T> {
  /** Saves the position up to which every item is done, so that a restart can resume there. */
  readonly checkpoint?: CheckpointOptions<T, Position> | undefined;
  /** An abort, or a first value, ends pulling as if the source had completed. */
  readonly stopOn?: AbortSignal | ObservableInput<unknown> | undefined;
}

/**
 * Pulls items from a source, collects them into batches and calls `write` for each. It reads only
 * while there is room, so a slow writer slows the source and nothing is lost to overload.
 *
 * ```text
 * reads     (abcd)--(ef)----|          maxItems 2; a write takes 8
 * writes    x-------y-------z-------|  x = [a, b]  y = [c, d]  z = [e, f]
 * ```
 *
 * - **Emits** what the writes emit. They start in order, `concurrency` at a time.
 * - **Holds** at most `concurrency + 1` batches and one item; with `key`, what the budget allows.
 * - **Drops** an oversize item if `whenOversize` says so, an item that the write rejects, and a
 *   batch whose last attempt fails.
 * - **Completes** after the source or `stopOn`, when all that it holds is written and its
 *   checkpoint saved, or `graceMs` is over.
 * - **Errors** at once if a write fails for good or a callback throws; with the source, after
 *   writing what it holds.
 * - **On unsubscribe** it aborts running writes, and drops all that it holds. On every ending it
 *   releases the source at once; what a pending read still yields is dropped as `cancelled`.
 *
 * @param source An iterable, an async iterable such as a Node stream, or a web `ReadableStream`;
 * or a function that makes one for each subscription, and whose signal aborts when pulling ends.
 * A generator or a stream can be read only once, so to `retry` or `repeat`, give a function.
 *
 * @example
 * ```ts
 * import { lastValueFrom } from 'rxjs';
 * import { batchMapFrom } from 'rxjs-batching';
 *
 * const copy = (rows: AsyncIterable<object>, insert: (rows: object[]) => Promise<void>) =>
 *   lastValueFrom(batchMapFrom(rows, insert, { concurrency: 4 }), { defaultValue: undefined });
 * ```
 *
 * @see {@link batchMap}, for an Observable source
 */
export function batchMapFrom<T, O extends ObservableInput<unknown>, Position = unknown>(
  source: PullSource<T>,
  write: (items: Uninferred<T>[], context: BatchContext) => O,
  options?: BatchMapFromOptions<Uninferred<T>, Position>,
): Observable<ResultOf<O>> {
  const name = 'batchMapFrom';
  check(name, 'source', source, aPullSource);
  const checked = checkOptions(name, options, {
    stopOn: aStop,
    checkpoint: anObject,
    ...batchRules(),
    ...deliveryRules(),
    ...collapseRules(),
  });
  const settings = batchwise<T>(name, write, checked, 'pulled');
  const checkpoint =
    checked.checkpoint && checkpointSettings<T, Position>(name, checked.checkpoint);
  const pull = { source, checkpoint, stopOn: checked.stopOn };
  return new Observable((subscriber) => new Puller(subscriber, settings, pull).start());
}
