import { cost, side, titleOf } from './row.mjs';

export const title = '800 MB through a 32 MiB budget';
export const about = `Rows of 100 KB go in batches of ten to a write that takes a millisecond. Every stage of the pipeline
has \`highWaterMark: 1\`. Both processes load the same modules, and each runs three times a round.
\`batchMapFrom\` gives the event loop a turn every three of these rows, so that timers and I/O are not
starved. The pipeline takes no such turns.`;

export const rows = [
  ['peak RSS', 'bytes', 1.1],
  ['CPU time', 'cpuMs'],
  ['elapsed time', 'elapsedMs', 1.1],
].map(([what, figure, max]) => {
  const [ours, theirs] = [side('bulk batchMapFrom', figure), side('bulk pipeline', figure)];
  // A process gives one figure and takes no turns, so a round needs several of them.
  const target = { max, runs: 3 };
  return cost(`batchMapFrom, ${what}`, ours, titleOf('pipeline'), theirs, target);
});
