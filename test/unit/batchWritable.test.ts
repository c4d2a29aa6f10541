import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { NEVER, Subject } from 'rxjs';
import { batchWritable } from '../../src';
import { logDrops } from '../support/observe';

const boom = new Error('boom');
const rows = Array.from({ length: 3000 }, (_, id) => id);

/** How a promise stands, once all that can happen without a timer has. */
const stateOf = (promise) =>
  Promise.race([
    promise.then(
      () => 'done',
      (error) => error,
    ),
    nextTurn('pending'),
  ]);

describe('batchWritable', () => {
  it.each(
    Object.entries({
      'a loop': async (writable) => {
        const writer = writable.getWriter();
        for (const row of rows) await writer.write(row);
        await writer.close();
      },
      pipeTo: (writable) => ReadableStream.from(rows).pipeTo(writable),
      pipeline: (writable) => pipeline(Readable.from(rows), writable),
      'Writable.fromWeb': (writable) =>
        pipeline(Readable.from(rows), Writable.fromWeb(writable, { objectMode: true })),
    }),
  )('has stored every row, in order, when %s is done', async (_, fill) => {
    const stored = [];
    const write = async (batch) => stored.push(...(await nextTurn(batch)));
    await fill(batchWritable(write, { maxItems: 70 }));
    expect(stored).toEqual(rows);
  });

  it('makes a write wait for room, and close for the last write and the last save', async () => {
    const [writes$, saves$] = [new Subject(), new Subject()];
    const checkpoint = { positionOf: String, save: () => saves$ };
    const writer = batchWritable(() => writes$, { maxItems: 1, checkpoint }).getWriter();
    const written = [...'abc'].map((item) => writer.write(item));
    const closed = writer.close();
    expect(await Promise.all(written.map(stateOf))).toEqual(['done', 'done', 'pending']);
    writes$.complete();
    expect(await Promise.all([written[2], closed].map(stateOf))).toEqual(['done', 'pending']);
    saves$.complete();
    await closed;
  });

  it('errors the write that waits, and close, when a batch fails', async () => {
    const writes$ = new Subject();
    const { drops, logging } = logDrops();
    const writer = batchWritable(() => writes$, { maxItems: 1, ...logging }).getWriter();
    const calls = [...[...'abc'].map((item) => writer.write(item)), writer.close()];
    await stateOf(calls[2]);
    writes$.error(boom);
    expect(await Promise.all(calls.map(stateOf))).toEqual(['done', 'done', boom, boom]);
    expect(drops).toEqual(['a failed', 'b cancelled']);
  });

  it('is errored by a failure while nothing is being written to it', async () => {
    const options = { maxItems: 1, onWarning() {} };
    const writer = batchWritable(() => Promise.reject(boom), options).getWriter();
    await writer.write('a');
    await expect(writer.closed).rejects.toBe(boom);
  });

  it('gives up at once when it is aborted, though a write waits for room', async () => {
    const { drops, logging } = logDrops();
    const write = jest.fn(() => NEVER);
    const writer = batchWritable(write, { maxItems: 1, ...logging }).getWriter();
    const last = [...'abc'].map((item) => writer.write(item))[2];
    await stateOf(last);
    await writer.abort(boom);
    expect(await stateOf(last)).toBe(boom);
    expect(write.mock.calls[0][1].signal.aborted).toBe(true);
    expect(drops).toEqual(['a unconfirmed', 'b cancelled']);
  });

  it('sends what it holds at stopOn, and refuses what is written after', async () => {
    const stopOn = new Subject();
    const stored = [];
    const write = async (batch) => stored.push(...(await nextTurn(batch)));
    const writer = batchWritable(write, { stopOn }).getWriter();
    await writer.write('a');
    await nextTurn();
    stopOn.next();
    await expect(writer.write('b')).rejects.toMatchObject({
      code: 'closed',
      message: 'batchWritable: an item was written after stopOn',
    });
    expect(stored).toEqual(['a']);
  });
});
