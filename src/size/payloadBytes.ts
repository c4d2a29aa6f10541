import { binaryBytes } from './binaryBytes';
import { heapBytes } from './heapBytes';
import { utf8Bytes } from './utf8Bytes';

/**
 * The default `sizeOf`: a string as UTF-8, binary data by length and anything else as JSON, or by
 * `heapBytes` where JSON would throw or misjudge the content.
 *
 * @example
 * ```ts
 * import { payloadBytes } from 'rxjs-batching';
 *
 * payloadBytes({ id: 7 }); // 8
 * ```
 */
export function payloadBytes(value: unknown): number {
  if (typeof value === 'string') return utf8Bytes(value);
  try {
    return (
      binaryBytes(Object(value) as object) ??
      utf8Bytes(JSON.stringify(value, refuseMisjudged) || '')
    );
  } catch {
    return heapBytes(value);
  }
}

function refuseMisjudged(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const given = Object(this[key]) as object;
  const hidden = value instanceof Map || value instanceof Set || value instanceof Error;
  if (hidden || binaryBytes(given) !== undefined) throw new TypeError('not JSON data');
  return value;
}
