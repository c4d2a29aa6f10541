import { ReadableStream } from 'node:stream/web';
import { lastValueFrom, of, retry, throwError, toArray } from 'rxjs';
import { batchMapFrom } from '../../src';

function* letters() {
  yield* 'abcdef';
}

const oneShots = {
  'a generator': letters,
  'an async generator': async function* () {
    yield* letters();
  },
  'a web stream': () => ReadableStream.from(letters()),
};

const all = (observable) => lastValueFrom(observable.pipe(toArray()));

/** Pulls single items into a write that fails the first time, and subscribes again after that. */
function retried(source) {
  let writes = 0;
  const write = ([item]) => (writes++ ? of(item) : throwError(() => new Error('refused')));
  return all(batchMapFrom(source, write, { maxItems: 1, onWarning: () => {} }).pipe(retry(1)));
}

describe.each(Object.entries(oneShots))('subscribing again to %s', (_, make) => {
  it('errors if it was released early, where it would seem complete', async () => {
    await expect(retried(make())).rejects.toEqual(
      new TypeError(
        'batchMapFrom: the source was released before its end; to subscribe again, give a function that makes a new one',
      ),
    );
  });

  it('starts afresh if a function makes it', async () => {
    expect(await retried(make)).toEqual([...'abcdef']);
  });

  it('completes empty if it was read to its end', async () => {
    const batches$ = batchMapFrom(make(), (items) => of(items.join('')));
    expect([await all(batches$), await all(batches$)]).toEqual([['abcdef'], []]);
  });
});

it('reads an array again from its start', async () => {
  expect(await retried([...'abcdef'])).toEqual([...'abcdef']);
});
