/**
 * What is compared with what, and the targets. A side of a row is the arguments of `measure.mjs`
 * and the name of one of the figures that it prints.
 */
import { shapes } from './shapes.mjs';

const side = (command, figure = 'itemNs') => ({ command, figure });

/** The ratio is the peer's time over ours. */
const speed = (section, work, ours, [against, theirs], min) => ({
  section,
  kind: 'speed',
  work,
  against,
  ours: side(ours),
  theirs: side(theirs),
  min,
});

/** The ratio is our figure over the other. */
const cost = (section, work, ours, against, theirs, target) => ({
  section,
  kind: 'cost',
  work,
  against,
  ours,
  theirs,
  ...target,
});

const sizes = [100, 1000];
const writes = ['sync', 'promise'];
const buffers = ['bufferByBytes', 'bufferTimeOrSize', 'budgetedBuffer', 'pooledBuffer'];
const shapeNames = Object.keys(shapes);

const titles = {
  pooledBuffer: 'budgetedBuffer on a MemoryBudget',
  bare: 'bare subscriber',
  bareTimer: 'bare subscriber + timer',
  bareJson: 'bare subscriber + JSON.stringify',
  bufferTime: 'bufferTime + filter',
  bufferTimeConcatMap: 'bufferTime + filter + concatMap',
  pacer: '@tanstack/pacer',
  forAwait: 'for await',
  pipeline: 'stream.pipeline',
  effect: 'Effect groupedWithin',
  stringify: 'JSON.stringify',
  objectSizeof: 'object-sizeof',
};
const title = (name) => titles[name] ?? name;

/** One row for each peer. `peers` gives the least speed against each, or null for no target. */
const race = (section, work, name, detail, settings, peers) =>
  Object.entries(peers).map(([peer, min]) =>
    speed(
      section,
      `${title(name)}, ${detail}`,
      `${work} ${name} ${settings}`,
      [title(peer), `${work} ${peer} ${settings}`],
      min ?? undefined,
    ),
  );

const bufferRows = sizes.flatMap((size) => [
  ...buffers.flatMap((name) =>
    race('buffers', 'push', name, size, `size=${size}`, {
      bare: 0.8,
      bufferCount: 1,
      bufferTime: 1.75,
      ...(name === 'bufferTimeOrSize' && { pacer: null }),
    }),
  ),
  ...race('buffers', 'push', 'bareTimer', size, `size=${size}`, { bufferTime: null }),
]);

const deliveryRows = [
  ...writes.flatMap((write) => [
    ...sizes.flatMap((size) =>
      race('delivery', 'push', 'batchMap', `${size}, ${write}`, `size=${size} write=${write}`, {
        bufferTimeConcatMap: 1.25,
      }),
    ),
    ...race('delivery', 'push', 'waitThenDrop', write, `write=${write}`, { concatMap: 1.5 }),
  ]),
  ...sizes.flatMap((size) =>
    race('delivery', 'pull', 'batchMapFrom', size, `size=${size}`, {
      forAwait: 0.8,
      pipeline: 1.1,
      effect: null,
    }),
  ),
];

const sizeRows = shapeNames.flatMap((shape, at) => [
  ...race('sizes', 'sizes', 'jsonBytes', shape, `shape=${at}`, { stringify: 1.5 }),
  ...race('sizes', 'sizes', 'heapBytes', shape, `shape=${at}`, {
    stringify: 3,
    objectSizeof: null,
  }),
]);

const defaultSizeRows = [
  ...race('default-sizeOf', 'push', 'bufferTimeOrSize', 100, 'size=100 rows', {
    bareJson: null,
    bufferTime: null,
  }),
  ...race(
    'default-sizeOf',
    'push',
    'bufferTimeOrSize',
    '100, with jsonBytes',
    'size=100 rows json',
    {
      bareJson: null,
    },
  ),
  ...race('default-sizeOf', 'push', 'batchMap', '100, promise', 'size=100 write=promise rows', {
    bufferTimeConcatMap: null,
  }),
];

const warmedRows = [
  ...race('warmed', 'push', 'bufferTimeOrSize', 100, 'size=100 warmed', {
    bare: null,
    bufferCount: null,
    bufferTime: null,
  }),
  ...race('warmed', 'push', 'batchMap', '100, promise', 'size=100 write=promise warmed', {
    bufferTimeConcatMap: null,
  }),
  ...race('warmed', 'push', 'waitThenDrop', 'promise', 'write=promise warmed', { concatMap: null }),
];

const accuracyRows = shapeNames.map((shape, at) => {
  const figure = (name) => side(`sizes accuracy shape=${at}`, name);
  const [estimate, real] = [figure('estimatedBytes'), figure('realBytes')];
  const target = { min: 0.85, max: 1.15, once: true };
  return cost('accuracy', `heapBytes, ${shape}`, estimate, 'retained heap', real, target);
});

const metricsRows = [
  ['bufferTimeOrSize, 100', 'push bufferTimeOrSize size=100'],
  ['bufferTimeOrSize, 1000', 'push bufferTimeOrSize size=1000'],
  ['batchMap, 100, promise', 'push batchMap size=100 write=promise'],
  ['batchMap, 1000, promise', 'push batchMap size=1000 write=promise'],
  ['waitThenDrop, promise', 'push waitThenDrop write=promise'],
  ['batchMapFrom, 100', 'pull batchMapFrom size=100'],
].map(([work, command]) =>
  cost('metrics', work, side(`${command} metrics`), 'no metrics', side(command), { max: 1.1 }),
);

const idleRows = [...buffers, 'waitThenDrop', 'batchMap'].flatMap((name) =>
  [
    ['heap', 'bytes', 0.5],
    ['timers', 'timers', 0],
  ].map(([what, figure, max]) => {
    const [ours, theirs] = [side(`idle ${name}`, figure), side('idle bufferTime', figure)];
    return cost('idle', `${title(name)}, ${what}`, ours, 'bufferTime', theirs, { max, once: true });
  }),
);

const scalingRows = [
  ['items through batchMap', 'items', 200_000],
  // The twentieth allows for compiled code, which lives in the heap too.
  ['items through batchMap, live heap', 'itemsHeap', 500_000, 'bytes', 1.05],
  ['streams of budgetedBuffer', 'bufferStreams', 2000],
  ['streams of budgetedBuffer', 'bufferStreams', 20_000],
  ['streams of bufferTime', 'stockStreams', 2000, 'passMs', null],
  ['streams of batchMap', 'deliveryStreams', 2000],
  ['streams of batchMap', 'deliveryStreams', 20_000],
  ['keys in batchMap', 'keys', 5000],
  ['keys in batchMap', 'keys', 50_000],
  ['items of backlog in waitThenDrop', 'itemBacklog', 20_000],
  ['items of backlog in waitThenDrop', 'itemBacklog', 200_000],
  ['items of backlog, live heap once written', 'drainedHeap', 50_000, 'bytes', 1.05],
  ['items of backlog in batchMap', 'batchBacklog', 200_000],
].map(([what, name, count, figure = 'passMs', max = 12]) => {
  const [large, small] = [10 * count, count].map((n) => side(`scale ${name} count=${n}`, figure));
  const work = `${(10 * count).toLocaleString('en')} ${what}`;
  const target = { max: max ?? undefined, once: figure === 'bytes' };
  return cost('scaling', work, large, 'a tenth as many', small, target);
});

const bulkRows = [
  ['peak RSS', 'bytes'],
  ['CPU time', 'cpuMs'],
  ['elapsed time', 'elapsedMs'],
].map(([what, figure]) => {
  const [ours, theirs] = [side('bulk batchMapFrom', figure), side('bulk pipeline', figure)];
  // A process gives one figure and takes no turns, so a round needs several of them.
  const target = { max: 1.1, runs: 5 };
  return cost('bulk', `batchMapFrom, ${what}`, ours, title('pipeline'), theirs, target);
});

export const rows = [
  bufferRows,
  deliveryRows,
  sizeRows,
  defaultSizeRows,
  warmedRows,
  accuracyRows,
  metricsRows,
  idleRows,
  scalingRows,
  bulkRows,
].flat();
