export { batchMap, type BatchMapOptions } from './operators/batchMap';
export { batchMapFrom } from './operators/batchMapFrom';
export { batchWritable } from './operators/batchWritable';
export { budgetedBuffer } from './operators/budgetedBuffer';
export { bufferByBytes, type BufferByBytesOptions } from './operators/bufferByBytes';
export { bufferTimeOrSize } from './operators/bufferTimeOrSize';
export { waitThenDrop, type WaitThenDropOptions } from './operators/waitThenDrop';

export { BatchLoader, type BatchLoaderOptions, type LoadContext } from './loader/BatchLoader';
export { BatchQueue } from './queue/BatchQueue';
export type { BatchQueueOptions } from './queue/options';
export type { FlushResult } from './queue/Rounds';

export type { Awaitable } from './base/Awaitable';
export type { Finished, ResultOf } from './base/Run';
export type { BatchOptions, OperatorOptions } from './batching/options';
export type { BatchContext, WriteContext } from './delivery/Context';
export type {
  CollapseOptions,
  DeliveryOptions,
  OrderOptions,
  PriorityOptions,
  WaitingOptions,
} from './delivery/options';
export type { CheckpointOptions } from './intake/Checkpoint';
export type { BatchMapFromOptions } from './intake/pulling';
export type { Pullable, PullSource, ReadableStreamLike } from './intake/Reader';
export type { RetryInfo, RetryOptions } from './delivery/retry';

export type { Limiter } from './delivery/Limiter';
export { AdaptiveLimiter, type AdaptiveLimiterOptions } from './limiters/AdaptiveLimiter';
export { RateLimiter, type RateLimiterOptions } from './limiters/RateLimiter';

export { MemoryBudget, type BudgetSnapshot } from './budget/MemoryBudget';
export type { MemoryBudgetOptions } from './budget/options';

export { BatchMetrics } from './metrics/BatchMetrics';
export type { LatencySummary } from './metrics/Histogram';
export type {
  Drop,
  DropCounts,
  DropReason,
  DropWarning,
  Flush,
  FlushOutcome,
  FlushTrigger,
  MetricsSnapshot,
} from './metrics/reports';

export { heapBytes } from './size/heapBytes';
export { jsonBytes } from './size/jsonBytes';
export { payloadBytes } from './size/payloadBytes';
export { utf8Bytes } from './size/utf8Bytes';

export {
  BatchingError,
  RetryableError,
  type BatchingErrorCode,
  type RetryableErrorOptions,
} from './base/errors';
