/** Items pulled from an async generator into promise writes. Settings: size, first, elapsed. */
import assert from 'node:assert/strict';
import { pipeline } from 'node:stream/promises';
import { mergeAll } from 'rxjs';
import { batchMap, batchMapFrom } from '../../dist/index.mjs';
import { cpuMs, timed } from '../meters.mjs';
import { byBytes, finished, items, nodeStages, PASS_ITEMS, Sink } from './common.mjs';

async function* generate() {
  for (let at = 0; at < PASS_ITEMS; at++) yield items[at % items.length];
}

const pulled = (drain) => (settings) => {
  async function pass() {
    const sink = new Sink(settings.size);
    await drain(generate(), sink.write, settings);
    return sink.delivered;
  }
  return timed(PASS_ITEMS, pass, { clock: settings.elapsed ? () => performance.now() : cpuMs });
};

export const contenders = {
  batchMapFrom: pulled((source, write, settings) =>
    finished(batchMapFrom(source, write, byBytes(settings))),
  ),
  linked: pulled((source, write, { size, first = size }) =>
    finished(
      batchMapFrom(source, async (batch) => batch, byBytes({ size: first })).pipe(
        mergeAll(),
        batchMap(write, { ...byBytes({ size }), whenOverloaded: 'error' }),
      ),
    ),
  ),
  checkpointed: pulled(async (source, write, settings) => {
    let saved;
    const checkpoint = { positionOf: (item) => item.id, save: async (id) => void (saved = id) };
    await finished(batchMapFrom(source, write, { ...byBytes(settings), checkpoint }));
    assert.equal(saved, items.at(-1).id);
  }),

  forAwait: pulled(async (source, write, { size }) => {
    let batch = [];
    for await (const item of source) {
      if (batch.push(item) < size) continue;
      await write(batch);
      batch = [];
    }
    if (batch.length) await write(batch);
  }),
  pipeline: pulled((source, write, { size }) => pipeline(source, ...nodeStages(size, write))),
  async effect(settings) {
    const Effect = await import('effect/Effect');
    const Stream = await import('effect/Stream');
    return pulled((source, write, { size }) =>
      Stream.fromAsyncIterable(source, (error) => error).pipe(
        Stream.groupedWithin(size, '50 millis'),
        Stream.runForEach((batch) => Effect.promise(() => write(batch))),
        Effect.runPromise,
      ),
    )(settings);
  },
};
