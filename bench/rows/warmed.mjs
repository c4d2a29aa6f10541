import { race } from './row.mjs';

export const title = 'After other operators have run';
export const about = `All RxJS operators share a few call sites, which V8 can inline only while it has seen few of them.
Here both sides first run two dozen pipelines over mixed values, as an application would have.`;

export const rows = [
  ...race('push', 'bufferTimeOrSize', 100, 'size=100 warmed', { bufferCount: null }),
  ...race('push', 'batchMap', '100, promise', 'size=100 write=promise warmed', {
    bufferTimeConcatMap: null,
  }),
];
