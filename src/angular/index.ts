export { injectBatchLoader, type InjectedBatchLoader } from './injectBatchLoader';
export { injectBatchQueue, type InjectedBatchQueue } from './injectBatchQueue';
