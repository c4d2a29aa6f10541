import { batchSizes, race } from './row.mjs';

export const title = 'Pulling';
export const about = `\`batchMapFrom\` and its peers read an async generator into promise writes. \`stream.pipeline\` batches
in a \`Transform\`. The \`for await\` loop is the floor: it keeps no limit of age or memory, and gives
the event loop no turns.`;

export const rows = batchSizes.flatMap((size) =>
  race('pull', 'batchMapFrom', size, `size=${size}`, {
    pipeline: 1,
    ...(size === 100 && { forAwait: null, effect: null }),
  }),
);

export const panels = { 'Pulling an async generator': /^batchMapFrom, 100$/ };
