import { race } from './row.mjs';

export const title = 'With the default `sizeOf`';
export const about = `Flat rows of eleven fields, in batches of 100 under a limit of 1 MiB. The bare subscriber sums
\`Buffer.byteLength(JSON.stringify(row))\` and cuts the same batches. The \`bufferTime\` chain measures
nothing, so it wins wherever the default \`sizeOf\` has to.`;

const settings = 'size=100 write=promise rows';

export const rows = [
  ...race('push', 'batchMap', '100, promise', settings, { bareJson: 2, bufferTimeConcatMap: null }),
  ...race('push', 'bufferByBytes', 100, settings, { bareJson: 2 }),
];

export const panels = { 'Writing JSON rows, with the default sizeOf': /^batchMap/ };
