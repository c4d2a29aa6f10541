import { binaryBytes } from './binaryBytes';

/**
 * An estimate of the memory that a value retains. It takes any value, cycles included.
 *
 * @example
 * ```ts
 * import { heapBytes } from 'rxjs-batching';
 *
 * heapBytes(new Map([['id', 7]]));
 * ```
 */
export function heapBytes(value: unknown): number {
  const found = new Set([value]);
  let bytes = 0;
  for (const next of found) {
    bytes += 16;
    if (typeof next === 'string') bytes += next.length;
    if (typeof next !== 'object' || !next) continue;
    const binary = binaryBytes(next);
    bytes += binary ?? 0;
    if (binary !== undefined) continue;
    for (const child of next instanceof Map || next instanceof Set ? next : Object.values(next)) {
      bytes += 8;
      found.add(child);
    }
  }
  return bytes;
}
