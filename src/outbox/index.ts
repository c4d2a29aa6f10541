export { durableBatchMap } from './durableBatchMap';
export { DurableQueue, type DurableFlush, type DurableStatus } from './DurableQueue';
export type { DurableEntry } from './Entries';
export { memoryStore } from './memoryStore';
export type { DurableBatchMapOptions, DurableContext, DurableQueueOptions } from './options';
export type { Store, StoreEntry } from './Store';
