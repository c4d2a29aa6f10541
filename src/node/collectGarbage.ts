import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

let borrowed: NodeJS.GCFunction | undefined;

/** V8 gives `gc` only to contexts made while its flag is set, so none of the program's gets it. */
function borrowCollector(): NodeJS.GCFunction {
  setFlagsFromString('--expose-gc');
  try {
    return runInNewContext('gc') as NodeJS.GCFunction;
  } finally {
    setFlagsFromString('--no-expose-gc');
  }
}

/** Runs a full collection, whether or not Node was started with `--expose-gc`. */
export function collectGarbage(): void {
  try {
    const collect = globalThis.gc ?? (borrowed ??= borrowCollector());
    collect();
    // Dead Buffers are reported as in use until the next collection, and a minor one costs little.
    collect({ type: 'minor' });
  } catch {
    // A runtime that freezes V8's flags is left to collect when it sees fit.
  }
}
