/** What an import adds to the minified, gzipped bundle of an app that uses RxJS already. */
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const APP = {
  rxjs: 'BehaviorSubject, Observable, Subject, defer, filter, finalize, from, map, mergeMap, of, tap, timer',
};

async function bundleBytes(...imports) {
  const contents = imports
    .flatMap(Object.entries)
    .map(([from, names]) => `export { ${names} } from '${from}';`)
    .join('\n');
  const stdin = { contents, resolveDir: fileURLToPath(new URL('.', import.meta.url)) };
  const options = { bundle: true, minify: true, format: 'esm', write: false };
  const { outputFiles } = await build({ stdin, ...options });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

const adding = (imports) => async () => ({
  gzipBytes: (await bundleBytes(APP, imports)) - (await bundleBytes(APP)),
});

const OURS = ['BatchLoader', 'bufferTimeOrSize', 'waitThenDrop', 'batchMap', 'BatchQueue'];

export const contenders = {
  ...Object.fromEntries(OURS.map((name) => [name, adding({ '../../dist/index.mjs': name })])),

  loader: adding({ dataloader: 'default' }),
  bufferTime: adding({ rxjs: 'bufferTime' }),
  stockDelivery: adding({ rxjs: 'bufferTime, concatMap, retry' }),
  asyncBatcher: adding({ '@tanstack/pacer/async-batcher': 'AsyncBatcher' }),
  pQueue: adding({ 'p-queue': 'default' }),
};
