/** One side of a row: the arguments of `measure.mjs`, and one of the figures that it prints. */
export const side = (command, figure = 'itemNs') => ({ command, figure });

/**
 * A row whose ratio is our figure over the other. `options` may have the target's `min` and `max`,
 * `once` for a figure that does not vary, and the `runs` that make a round.
 */
export const cost = (work, ours, against, theirs, options) => ({
  kind: 'cost',
  work,
  against,
  ours,
  theirs,
  ...options,
});

const titles = {
  pooledBuffer: 'budgetedBuffer on a MemoryBudget',
  bare: 'bare subscriber',
  bareJson: 'bare subscriber + JSON.stringify',
  bufferTime: 'bufferTime + filter',
  bufferTimeConcatMap: 'bufferTime + filter + concatMap',
  stockDelivery: 'bufferTime + concatMap + retry',
  pacer: '@tanstack/pacer',
  asyncBatcher: '@tanstack/pacer AsyncBatcher',
  forAwait: 'for await',
  pipeline: 'stream.pipeline',
  bufferCountMergeMap: 'bufferCount + mergeMap',
  loop: 'a hand-written loop',
  linked: 'two linked stages',
  bareWritable: 'a bare WritableStream',
  submit: 'BatchQueue.submit',
  batchLoader: 'BatchLoader.load',
  deferredLoader: 'DataLoader behind defer',
  loader: 'DataLoader',
  pQueue: 'p-queue',
  batchedService: 'postgres-ingest',
  singleService: 'an INSERT a request',
  checkpointed: 'batchMapFrom with a checkpoint',
  effect: 'Effect groupedWithin',
  stringify: 'JSON.stringify',
  objectSizeof: 'object-sizeof',
  bareFiles: 'bare loop, a file a group',
  sqlite: 'better-sqlite3',
  recordEach: 'an IndexedDB record an item',
};
export const titleOf = (contender) => titles[contender] ?? contender;

/**
 * A row for each peer of a contender in `work/<file>.mjs`, whose ratio is the peer's time over ours.
 * `peers` gives the least speed against each, or null for no target.
 */
export const race = (file, contender, detail, settings, peers) =>
  Object.entries(peers).map(([peer, min]) => ({
    kind: 'speed',
    work: `${titleOf(contender)}, ${detail}`,
    against: titleOf(peer),
    ours: side(`${file} ${contender} ${settings}`.trim()),
    theirs: side(`${file} ${peer} ${settings}`.trim()),
    min: min ?? undefined,
  }));

export const batchSizes = [100, 1000];
export const buffers = ['bufferByBytes', 'bufferTimeOrSize', 'budgetedBuffer', 'pooledBuffer'];
