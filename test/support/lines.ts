import { Readable } from 'node:stream';
import { lastValueFrom, mergeAll, toArray } from 'rxjs';

export const echo = async (lines) => lines;
export const collect = (batches$) => lastValueFrom(batches$.pipe(mergeAll(), toArray()));
export const streamOf = (...chunks) => Readable.from(chunks.map((chunk) => Buffer.from(chunk)));
export const failingOnce = () => jest.fn(echo).mockRejectedValueOnce(new Error('down'));
export const oneByOne = { maxItems: 1, onWarning() {} };
