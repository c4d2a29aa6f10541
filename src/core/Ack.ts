import type { FlushOutcome } from '../metrics/reports';

/** How items left. */
export interface Settlement {
  readonly outcome: FlushOutcome;
  readonly error?: unknown;
  /** The item itself was refused: by `reject`, or when splitting had `isolated` it. */
  readonly rejected?: 'named' | 'isolated';
  /** Its error ends the stream, so the items are not done with. */
  readonly isFatal?: boolean;
  /** The last value of the attempt that processed them, if it gave one. */
  readonly response?: { readonly value: unknown } | undefined;
}

export const PROCESSED: Settlement = { outcome: 'processed' };

/** Tells a caller, a checkpoint or a store what became of one item. */
export interface Ack {
  /** Called once, from the loop. `index` is the item's place in the attempt that it left. */
  settle(settlement: Settlement, index: number): void;
  /** Only for one that must find its item again. */
  moveTo?(batch: object, index: number): void;
}

/** Whoever gave a stream's items their acks. */
export interface AckSource {
  /** The ack for an item that is pushed in. */
  newAck?(): Ack;
  /** The acks of items that left together have all been settled. */
  onAcknowledged(): void;
}

/** Items that leave together. */
export interface Leaving<T> {
  readonly items: T[];
  /** What they counted for while they were held. */
  readonly heldBytes: number;
  readonly acks?: readonly (Ack | undefined)[] | undefined;
  /** Their places in the attempt that they leave, if that had others too. */
  readonly indexes?: readonly number[] | undefined;
}
