import { Observable, type ObservableInput } from 'rxjs';
import { aBoolean, anObject, checkOptions } from '../base/options';
import { batchRules, type BatchOptions } from '../batching/options';
import type { BatchContext } from '../delivery/Context';
import {
  collapseRules,
  deliveryRules,
  type CollapseOptions,
  type DeliveryOptions,
  type OrderOptions,
} from '../delivery/options';
import { batchwise } from '../delivery/settings';
import { checkpointSettings, type CheckpointOptions } from './Checkpoint';
import { Puller } from './Puller';
import type { PullSource } from './Reader';
import { aStop } from './stopOn';

/** The defaults are those of `batchMap`. */
export interface BatchMapFromOptions<T, Position = unknown>
  extends BatchOptions<T>, DeliveryOptions<T>, CollapseOptions<T>, OrderOptions {
  /**
   * Saves the position up to which every item is done, so that a restart can resume there. That
   * includes the delivery operators that the results flow into, but not what another operator holds
   * on the way, as `delay` and `bufferCount` do, nor an operator inside a `mergeMap`.
   */
  readonly checkpoint?: CheckpointOptions<T, Position> | undefined;
  /** An abort, or a first value, ends pulling as if the source had completed. */
  readonly stopOn?: AbortSignal | ObservableInput<unknown> | undefined;
}

/** Checks the options of an operator that pulls, and gives the function that runs it on a source. */
export function pulling<T, Position>(
  name: string,
  write: (items: T[], context: BatchContext) => unknown,
  options: BatchMapFromOptions<T, Position> | undefined,
): (source: PullSource<T>) => Observable<unknown> {
  const checked = checkOptions(name, options, {
    stopOn: aStop,
    checkpoint: anObject,
    ordered: aBoolean,
    ...batchRules(),
    ...deliveryRules(),
    ...collapseRules(),
  });
  const settings = batchwise<T>(name, write, checked, 'pulled');
  const checkpoint = checked.checkpoint && checkpointSettings(name, checked.checkpoint);
  return (source) => {
    const pull = { source, checkpoint, stopOn: checked.stopOn };
    return new Observable((subscriber) => new Puller(subscriber, settings, pull).start());
  };
}
