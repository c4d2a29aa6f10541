import { cost, side, titleOf } from './row.mjs';

export const title = 'Bundle sizes';
export const about = `What an import adds to an app that uses [the common parts of RxJS](work/bundles.mjs) already, bundled and
minified by esbuild, and gzipped. The others do less: none limits bytes or bounds memory by them.`;

const row = ([ours, theirs]) => {
  const [our, their] = [ours, theirs].map((name) => side(`bundles ${name}`, 'gzipBytes'));
  return cost(titleOf(ours), our, titleOf(theirs), their, { once: true });
};

export const rows = [
  ['BatchLoader', 'loader'],
  ['bufferTimeOrSize', 'bufferTime'],
  ['waitThenDrop', 'pQueue'],
  ['batchMap', 'stockDelivery'],
  ['BatchQueue', 'asyncBatcher'],
].map(row);
