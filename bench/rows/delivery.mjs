import { batchSizes, race } from './row.mjs';

export const title = 'Delivery';
export const about = `Sizes are known, and a write returns a resolved promise. \`waitThenDrop\` and its peer get bursts of
1,000 items, which fit its default queue.`;

export const rows = [
  ...batchSizes.flatMap((size) =>
    race('push', 'batchMap', `${size}, promise`, `size=${size} write=promise`, {
      bufferTimeConcatMap: 1.1,
    }),
  ),
  ...race('push', 'waitThenDrop', 'promise', 'write=promise', { concatMap: null }),
];

export const panels = {
  'Writing items of known size': /^batchMap, 100, promise/,
  'Writing one item at a time': /^waitThenDrop, promise/,
};
