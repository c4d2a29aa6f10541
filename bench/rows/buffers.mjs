import { buffers, race } from './row.mjs';

export const title = 'Buffers';
export const about = `A Subject pushes bursts of 10,000 items. The bare subscriber pushes into an array and is the floor.
\`bufferTime + filter\` is \`bufferTime(50, null, n)\` without its empty batches.`;

export const rows = buffers.flatMap((name) =>
  race('push', name, 100, 'size=100', {
    bufferCount: 1,
    ...(name === 'bufferTimeOrSize' && { bare: null, bufferTime: null, pacer: null }),
  }),
);

export const panels = {
  'Buffering items of known size': /^(buffer|budgeted).*, 100$/,
};
