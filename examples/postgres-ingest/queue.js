import { BatchQueue } from 'rxjs-batching';
import { isTransient } from '../postgres-copy/transient.js';
import { isBadRow, storeRows } from './database.js';

/** Rows that arrive during one commit share the next, and each caller hears of its own row. */
export function createQueue(pool, maxQueuedItems) {
  return new BatchQueue((rows) => storeRows(pool, rows), {
    maxItems: 1000,
    maxQueuedItems,
    waitMs: 0,
    graceMs: 10_000,
    // PostgreSQL does not say which row it refused, so the batch is halved until that one is alone.
    retry: { shouldSplit: isBadRow, shouldRetry: isTransient, count: 12, maxDelayMs: 1000 },
  });
}
