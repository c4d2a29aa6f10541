import { batchSizes, race } from './row.mjs';

export const title = 'Pulling with a checkpoint';
export const about = `The position is a field of the item, and \`save\` returns a resolved promise.`;

export const rows = batchSizes.flatMap((size) =>
  race('pull', 'checkpointed', size, `size=${size}`, { batchMapFrom: 0.8 }),
);
