import { MAX_DEPTH, MAX_LENGTH } from './jsonLimits';
import { kindOf } from './kindOf';
import { numberBytes } from './numberBytes';
import { keyBytes, quotedBytes } from './quotedBytes';
import { utf8Bytes } from './utf8Bytes';

/** `isRawJSON` is missing before Node 21. */
type NewerJson = JSON & { isRawJSON?(value: unknown): boolean };

/**
 * The UTF-8 length of a value's JSON, or 0 if it has none. Arrays, records and primitives are
 * counted without being written out; the rare rest is left to `JSON.stringify`, errors included.
 * A cycle is such a rarity: it reaches `MAX_DEPTH`.
 *
 * @param key What the value's `toJSON` is told.
 */
export function walkJson(value: unknown, key: string | number, depth: number): number {
  if (
    typeof value === 'object' ? value : typeof value === 'function' || typeof value === 'bigint'
  ) {
    const { toJSON } = value as { toJSON?: unknown };
    if (typeof toJSON === 'function') value = toJSON.call(value, String(key));
  }
  if (typeof value === 'string') return quotedBytes(value);
  if (typeof value === 'number') return numberBytes(value);
  if (value === true || value === null) return 4;
  if (value === false) return 5;
  if (typeof value !== 'object') return typeof value === 'bigint' ? stringify(value) : 0;
  if (depth >= MAX_DEPTH) return stringify(value);

  // The opening bracket; each member then brings a comma or the closing one.
  let bytes = 1;
  if (Array.isArray(value)) {
    for (let at = 0, { length } = value; at < length && bytes < MAX_LENGTH; at++) {
      bytes += (walkJson(value[at], at, depth + 1) || 4) + 1;
    }
  } else if (value.constructor === Object || isInstance(value)) {
    // V8 reads for-in's keys and values straight off the object's shape and drops this very
    // spelling of the own-key test; Object.keys and Object.hasOwn are both slower.
    for (const name in value) {
      if (bytes < MAX_LENGTH && Object.prototype.hasOwnProperty.call(value, name)) {
        const member = walkJson(value[name as keyof object], name, depth + 1);
        if (member) bytes += keyBytes(name) + member + 2;
      }
    }
  } else {
    return stringify(value);
  }
  return bytes < MAX_LENGTH ? Math.max(bytes, 2) : stringify(value);
}

const isInstance = (value: object): boolean =>
  kindOf(value) === 'Object' && !(JSON as NewerJson).isRawJSON?.(value);

/** The wrapper keeps JSON from calling a `toJSON` on what another one has returned. */
const stringify = (value: unknown): number => utf8Bytes(JSON.stringify({ toJSON: () => value }));
