/** Items written one by one to a web stream, and from there to promise writes. Setting: size. */
import * as library from '../../dist/index.mjs';
import { timed } from '../meters.mjs';
import { byBytes, items, PASS_ITEMS, Sink } from './common.mjs';

const writing = (make) => (settings) =>
  timed(PASS_ITEMS, async (count) => {
    const sink = new Sink(settings.size);
    const writer = make(sink.write, settings).getWriter();
    for (let at = 0; at < count; at++) await writer.write(items[at % items.length]);
    await writer.close();
    return sink.delivered;
  });

export const contenders = {
  batchWritable: writing((write, settings) => library.batchWritable(write, byBytes(settings))),
  bareWritable: writing((write, { size }) => {
    let batch = [];
    const send = () => {
      const full = batch;
      batch = [];
      return write(full);
    };
    return new WritableStream({
      write: (item) => (batch.push(item) === size ? send() : undefined),
      close: () => (batch.length ? send() : undefined),
    });
  }),
};
