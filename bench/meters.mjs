import assert from 'node:assert/strict';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const WARM_UP_MS = 200;
const MEASURE_MS = Number(process.env.MEASURE_MS ?? 350);

/** Of all threads, so that the collector's work is paid for too. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Repeats `pass`, which must deliver `count` items, and gives the CPU time that it takes. */
export async function timed(count, pass) {
  async function repeatFor(ms) {
    const start = cpuMs();
    let passes = 0;
    do {
      assert.equal(await pass(), count, 'a pass must deliver every item');
      passes++;
    } while (cpuMs() - start < ms);
    return (cpuMs() - start) / passes;
  }
  await repeatFor(WARM_UP_MS);
  const passMs = await repeatFor(MEASURE_MS);
  return { passMs, itemNs: (passMs * 1e6) / count };
}

/** The heap that survives a full collection. */
export function liveBytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}
