import { BatchingError } from '../base/errors';
import { aSize, check } from '../base/options';
import type { Failure } from '../base/Run';
import type { Ack, Settlement } from '../core/Ack';
import type { Drain } from '../core/Drain';
import type { BatchSettings } from './options';

/** Sums of sizes must be exact, or a budget would not come back to 0. These two keep them so. */
const STEPS_PER_BYTE = 1024;
const LARGEST_SIZE = 4e12;

type Stream<T> = Drain<T, BatchSettings<T>>;

/** An item's size, or why it has none. */
export type Measure = number | Failure;

/** This runs user code, and changes nothing. */
export function measure<T>(stream: Stream<T>, item: T): Measure {
  const { sizeOf, name } = stream.settings;
  if (sizeOf === undefined || !stream.isOpen) return 0;
  try {
    const size: unknown = sizeOf(item);
    return typeof size === 'number' && size >>> 0 === size ? size : round(name, size);
  } catch (error) {
    return { error };
  }
}

/** Whether a measured item may go in. If not, it is dropped. */
export function passes<T>(stream: Stream<T>, item: T, size: Measure, ack?: Ack): size is number {
  if (typeof size === 'number' && size <= stream.settings.maxItemBytes && stream.isOpen)
    return true;
  refuse(stream, item, size, ack);
  return false;
}

/** Drops an item that does not pass, for the reason that applies. */
export function refuse<T>(stream: Stream<T>, item: T, size: Measure, ack?: Ack): void {
  const { name, maxBytes, whenOversize, outlivesBadItems } = stream.settings;
  let settlement: Settlement;
  if (typeof size !== 'number') {
    settlement = { outcome: 'failed', error: size.error, isFatal: true };
  } else if (!stream.isOpen) {
    settlement = { outcome: 'cancelled' };
  } else if (whenOversize === 'drop') {
    settlement = { outcome: 'oversize' };
  } else {
    const message = `${name}: an item of ${size} bytes does not fit maxBytes ${maxBytes}`;
    const error = new BatchingError('oversize', message);
    settlement = { outcome: 'oversize', error, isFatal: true };
  }
  // An item's error counts as the source's.
  if (settlement.isFatal && !outlivesBadItems) stream.end({ error: settlement.error });
  drop(stream, item, settlement, ack);
}

/** Drops an item that took no bytes. */
export function drop<T>(stream: Stream<T>, item: T, settlement: Settlement, ack?: Ack): void {
  stream.settle({ items: [item], heldBytes: 0, acks: ack && [ack] }, settlement);
}

function round(name: string, size: unknown): number {
  check(name, 'the result of sizeOf', size, aSize);
  return Math.ceil(Math.min(size as number, LARGEST_SIZE) * STEPS_PER_BYTE) / STEPS_PER_BYTE;
}
