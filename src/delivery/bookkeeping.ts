import { heapBytes } from '../size/heapBytes';

/** What the library keeps on the heap for each of these, in 64-bit V8, beside the items' bytes. */
export const BOOKKEEPING_BYTES = {
  item: 24,
  /** To find an item again: to merge, evict or withdraw it. */
  ticket: 260,
  /** To tell a checkpoint or a store. */
  ack: 80,
  /** A queue's caller, with its subscription and its async context. */
  caller: 500,
  /** An item that was pushed from a callback, until that returns. */
  deferred: 100,
  batch: 250,
  lane: 500,
  tail: 1000,
  /** With its timer, and an error that has a stack and perhaps a response. */
  backoff: 6000,
  flush: 1000,
} as const;

/** An object that began as `{}` keeps room for four properties, which `heapBytes` cannot see. */
const LEAST_OBJECT_BYTES = 56;
/** So that one large item does not stand for a million small ones. */
const MOST_EXCESS_BYTES = 256;

/** How much more heap an item takes than the `size` that it measures. It is slow, so for samples. */
export function excessBytes(item: unknown, size: number): number {
  const bytes = Math.max(heapBytes(item), typeof item === 'object' ? LEAST_OBJECT_BYTES : 0);
  return Math.min(Math.max(0, bytes - size), MOST_EXCESS_BYTES);
}
