import { race } from './row.mjs';

export const title = 'Pipelines';
export const about = `The first of two linked stages gives its items back, and \`mergeAll\` hands them to a \`batchMap\`. Both
writes are instant. Where the second stage's batches are larger than the first's, the figure is
elapsed time, so that any wait for \`maxAgeMs\` would show. Both writable streams are given one item
at a time, with \`await writer.write(item)\`; the bare one gathers the same batches in its sink.`;

const linked = (detail, settings) =>
  race('pull', 'linked', detail, settings, { batchMapFrom: 0.4 });

export const rows = [
  ...linked(100, 'size=100'),
  ...linked('100 then 250, elapsed', 'size=250 first=100 elapsed'),
  ...race('writable', 'batchWritable', 100, 'size=100', { bareWritable: 0.5 }),
];
