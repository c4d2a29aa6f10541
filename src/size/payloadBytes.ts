import { binaryBytes } from './binaryBytes';
import { heapBytes } from './heapBytes';
import { suitsJson } from './suitsJson';
import { utf8Bytes } from './utf8Bytes';

/**
 * The default `sizeOf`: a string as UTF-8, binary data and Blobs by length, and anything else as
 * JSON. Where JSON would throw or misjudge the content (a cycle, great depth, a BigInt, Map, Set or
 * Error, nested binary data), the whole value is measured by `heapBytes`. It never throws.
 *
 * @example
 * ```ts
 * import { payloadBytes } from 'rxjs-batching';
 *
 * payloadBytes('é'); // 2
 * payloadBytes(new Uint8Array(512)); // 512
 * payloadBytes({ id: 7 }); // 8
 * ```
 */
export function payloadBytes(value: unknown): number {
  if (typeof value === 'string') return utf8Bytes(value);
  try {
    // `jsonBytes` is faster, but as part of the default it would add half a kilobyte to every bundle.
    if (suitsJson(value)) return utf8Bytes(JSON.stringify(value) || '');
    return binaryBytes(value) ?? heapBytes(value);
  } catch {
    // A BigInt, or a getter or a toJSON that throws.
    return heapBytes(value);
  }
}
