import { cost, side } from './row.mjs';

export const title = 'Ten times the work';
export const about = `Streams join one \`MemoryBudget\`, and every stream or key holds an open batch at the same time. Their
target is wider because a small run dies in V8's young generation and a large one is copied out of
it. A backlog builds up behind \`pauseWhen\` and is then written.
Live heap is read after a full collection, with the subscription still open.`;

const ofItems = { figure: 'passMs', max: 12 };
const ofStreams = { figure: 'passMs', max: 25 };
const liveHeap = { figure: 'bytes', once: true };

export const rows = [
  ['items through batchMap', 'items', 200_000, ofItems],
  ['items through batchMap, live heap', 'itemsHeap', 500_000, liveHeap],
  ['streams of budgetedBuffer', 'bufferStreams', 2000, ofStreams],
  ['streams of batchMap', 'deliveryStreams', 2000, ofStreams],
  ['keys in batchMap', 'keys', 5000, ofStreams],
  ['items of backlog in waitThenDrop', 'itemBacklog', 20_000, ofItems],
  ['items of backlog, live heap once written', 'drainedHeap', 50_000, liveHeap],
  ['items of backlog in batchMap', 'batchBacklog', 200_000, ofItems],
].map(([what, name, count, { figure, ...options }]) => {
  const [large, small] = [10 * count, count].map((n) => side(`scale ${name} count=${n}`, figure));
  const work = `${(10 * count).toLocaleString('en')} ${what}`;
  return cost(work, large, 'a tenth as many', small, options);
});
