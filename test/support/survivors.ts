import { setImmediate as nextTurn } from 'node:timers/promises';
import { collectGarbage } from '../../src/node/collectGarbage';

/**
 * How many of these WeakRefs outlive garbage collection. One collection is not enough: while V8
 * optimises a function in the background, it keeps what that has closed over.
 */
export async function survivorsOf(refs) {
  const count = () => refs.filter((ref) => ref.deref()).length;
  for (let round = 0; round < 10 && count() > 0; round++) {
    await nextTurn();
    collectGarbage();
  }
  return count();
}
