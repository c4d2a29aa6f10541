import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

let borrowed: (() => void) | undefined;

/** V8 gives `gc` only to contexts made while its flag is set, so none of the program's gets it. */
function borrowCollector(): () => void {
  setFlagsFromString('--expose-gc');
  try {
    return runInNewContext('gc') as () => void;
  } finally {
    setFlagsFromString('--no-expose-gc');
  }
}

/** Runs a full collection, whether or not Node was started with `--expose-gc`. */
export function collectGarbage(): void {
  try {
    (globalThis.gc ?? (borrowed ??= borrowCollector()))();
  } catch {
    // A runtime that freezes V8's flags is left to collect when it sees fit.
  }
}
