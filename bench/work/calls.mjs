/** Calls that each get their own result, from promise writes. Settings: size, and the calls in a turn. */
import DataLoader from 'dataloader';
import PQueue from 'p-queue';
import { defer } from 'rxjs';
import * as library from '../../dist/index.mjs';
import { timed } from '../meters.mjs';
import { ITEM_BYTES, items, PASS_ITEMS, Sink } from './common.mjs';

/**
 * Makes a call for each of a turn's items at once, and the next burst when all are answered. `connect`
 * takes the write and the size, and returns the function that makes one call.
 */
const calling =
  (connect, batchSize) =>
  ({ size, turn = items.length }) => {
    const asked = items.slice(0, turn);
    let sink;
    const call = connect((batch) => (sink.take(batch), Promise.resolve(batch)), size);
    let answered = 0;
    const burst = (resolve, reject) => {
      const last = answered + turn;
      const observer = {
        next(result) {
          if (result !== asked[answered % turn]) reject(new Error('a wrong answer'));
          if (++answered === last) resolve();
        },
        error: reject,
      };
      for (const item of asked) call(item, observer);
    };
    return timed(PASS_ITEMS, async (count) => {
      sink = new Sink(batchSize ?? size);
      for (answered = 0; answered < count;) await new Promise(burst);
      return sink.delivered;
    });
  };

const loaderOf = (write, size) => new DataLoader(write, { cache: false, maxBatchSize: size });

export const contenders = {
  submit: calling((write, size) => {
    const queue = new library.BatchQueue(write, {
      maxItems: size,
      sizeOf: () => ITEM_BYTES,
      resultOf: (results, _, index) => results[index],
    });
    return (item, observer) => queue.submit(item).subscribe(observer);
  }),
  batchLoader: calling((write, size) => {
    const loader = new library.BatchLoader(write, {
      maxItems: size,
      resultOf: (results, _, index) => results[index],
    });
    return (item, observer) => loader.load(item).subscribe(observer);
  }),
  deferredLoader: calling((write, size) => {
    const loader = loaderOf(write, size);
    return (item, observer) => defer(() => loader.load(item)).subscribe(observer);
  }),
  loader: calling((write, size) => {
    const loader = loaderOf(write, size);
    return (item, { next, error }) => loader.load(item).then(next, error);
  }),
  pQueue: calling((write, size) => {
    const queue = new PQueue({ concurrency: size });
    const writeOne = (item) => write([item]).then((results) => results[0]);
    return (item, { next, error }) => queue.add(() => writeOne(item)).then(next, error);
  }, 1),
};
