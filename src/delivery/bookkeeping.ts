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
