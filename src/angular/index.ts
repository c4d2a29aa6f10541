export { injectBatchLoader, type InjectedBatchLoader } from './injectBatchLoader';
export { injectBatchQueue, type InjectedBatchQueue } from './injectBatchQueue';
export {
  injectDurableQueue,
  type InjectedDurableQueue,
  type InjectedDurableQueueOptions,
} from './injectDurableQueue';
