import { createInterface } from 'node:readline';
import { createInterface as createPromisesInterface } from 'node:readline/promises';
import { PassThrough } from 'node:stream';
import { retry, take } from 'rxjs';
import { batchMapFrom } from '../../src';
import { collect, echo, failingOnce, oneByOne, streamOf } from '../support/lines';

describe.each([
  ['readline', createInterface],
  ['readline/promises', createPromisesInterface],
])('an interface of %s', (_, create) => {
  it('is refused as a source, with the name of readLines', () => {
    expect(() => batchMapFrom(create({ input: streamOf() }), echo)).toThrow('readLines');
  });

  it('gives every line under retry() if a function makes it', async () => {
    const open = () => create({ input: streamOf('a\nb\n', 'c\n') });
    const copy$ = batchMapFrom(open, failingOnce(), oneByOne);
    expect(await collect(copy$.pipe(retry(1)))).toEqual(['a', 'b', 'c']);
  });

  it('is closed on release, and then not taken for complete', async () => {
    const input = new PassThrough();
    const lines = create({ input });
    const onClose = jest.fn();
    lines.on('close', onClose);
    const copy$ = batchMapFrom(() => lines, echo, oneByOne);
    const first = collect(copy$.pipe(take(1)));
    input.write('a\n');
    expect(await first).toEqual(['a']);
    expect(onClose).toHaveBeenCalledTimes(1);
    await expect(collect(copy$)).rejects.toThrow('released before its end');
  });
});
