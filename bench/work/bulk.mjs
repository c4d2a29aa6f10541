/** 800 MB of 100 KB rows, in batches of ten, into a write that takes a millisecond. */
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { batchMapFrom, MemoryBudget } from '../../dist/index.mjs';
import { cpuMs } from '../meters.mjs';
import { finished, nodeStages, Sink } from './common.mjs';

const ROWS = 8000;
const ROW_BYTES = 100_000;
const BATCH_ROWS = 10;

async function* generate() {
  const bytes = Buffer.alloc(ROW_BYTES, 'row ');
  // Decoding makes a flat string of its own each time, as reading from a socket does.
  for (let id = 0; id < ROWS; id++) yield { id, text: bytes.toString() };
}

const shipping = (ship) => async () => {
  const sink = new Sink(BATCH_ROWS, () => delay(1));
  const start = { cpu: cpuMs(), clock: performance.now() };
  await ship(generate(), sink.write);
  assert.equal(sink.delivered, ROWS);
  return {
    cpuMs: cpuMs() - start.cpu,
    elapsedMs: performance.now() - start.clock,
    bytes: process.resourceUsage().maxRSS * 1024,
  };
};

export const contenders = {
  batchMapFrom: shipping((source, write) =>
    finished(
      batchMapFrom(source, write, {
        budget: new MemoryBudget({ bytes: 32 * 2 ** 20 }),
        maxBytes: BATCH_ROWS * ROW_BYTES,
        sizeOf: (row) => row.text.length,
      }),
    ),
  ),
  pipeline: shipping((source, write) => {
    const options = { highWaterMark: 1 };
    return pipeline(Readable.from(source, options), ...nodeStages(BATCH_ROWS, write, options));
  }),
};
