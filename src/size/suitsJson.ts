import { MAX_DEPTH, MAX_LENGTH } from './jsonLimits';
import { kindOf } from './kindOf';

/** Whether JSON would see all that a value holds, and come to an end. A `toJSON` is trusted. */
export const suitsJson = (value: unknown): boolean => leastLength(value, 0) < MAX_LENGTH;

/** A lower bound on the length of a value's JSON, or Infinity. A cycle reaches `MAX_DEPTH`. */
function leastLength(value: unknown, depth: number): number {
  if (typeof value !== 'object' || !value) return typeof value === 'string' ? value.length : 1;
  // Before toJSON, which would copy a Buffer into an array of numbers.
  if (depth >= MAX_DEPTH || ArrayBuffer.isView(value)) return Infinity;
  if ((value as { toJSON?: unknown }).toJSON) return 1;
  if (!/^(Object|Array|Number|String|Boolean)$/.test(kindOf(value))) return Infinity;
  let length = 1;
  for (const held of Object.values(value)) {
    if (length < MAX_LENGTH) length += leastLength(held, depth + 1);
  }
  return length;
}
