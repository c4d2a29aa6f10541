import { kindOf } from './kindOf';
import { numberBytes } from './numberBytes';
import { keyBytes, quotedBytes } from './quotedBytes';
import { utf8Bytes } from './utf8Bytes';

/** Well short of the depth at which the call stack ends. */
const MAX_DEPTH = 1000;

/** About the longest string that V8 can make. */
const MAX_BYTES = 2 ** 29;

/** `isRawJSON` is missing before Node 21. */
type NewerJson = JSON & { isRawJSON?(value: unknown): boolean };

/**
 * The UTF-8 length of a value's JSON, or 0 if it has none. Arrays, records and primitives are
 * counted without being written out; the rare rest is left to `JSON.stringify`, errors included.
 *
 * @param dataOnly Answer Infinity instead where JSON would fail or misjudge the content.
 * @param key What the value's `toJSON` is told.
 * @param ancestor The container at the last depth that was a power of two. Every cycle comes back
 * to it soon, so none needs a set of visited objects to be found (Brent's method).
 */
export function walkJson(
  value: unknown,
  dataOnly: boolean,
  key: string | number,
  depth: number,
  ancestor?: unknown,
): number {
  if (
    typeof value === 'object' ? value : typeof value === 'function' || typeof value === 'bigint'
  ) {
    // Before toJSON, which would copy a Buffer into an array of numbers.
    if (dataOnly && ArrayBuffer.isView(value)) return Infinity;
    const { toJSON } = value as { toJSON?: unknown };
    if (typeof toJSON === 'function') value = toJSON.call(value, String(key));
  }
  if (typeof value === 'string') return quotedBytes(value);
  if (typeof value === 'number') return numberBytes(value);
  if (value === true || value === null) return 4;
  if (value === false) return 5;
  if (typeof value !== 'object') return typeof value === 'bigint' ? stringify(value, dataOnly) : 0;

  // The opening bracket; each member then brings a comma or the closing one.
  let bytes = value === ancestor || depth >= MAX_DEPTH ? MAX_BYTES : 1;
  if (!(depth & (depth - 1))) ancestor = value;
  if (Array.isArray(value)) {
    for (let at = 0, { length } = value; at < length && bytes < MAX_BYTES; at++) {
      bytes += (walkJson(value[at], dataOnly, at, depth + 1, ancestor) || 4) + 1;
    }
  } else if (value.constructor === Object || isInstance(value)) {
    // V8 reads for-in's keys and values straight off the object's shape and drops this very
    // spelling of the own-key test; Object.keys and Object.hasOwn are both slower.
    for (const name in value) {
      if (bytes < MAX_BYTES && Object.prototype.hasOwnProperty.call(value, name)) {
        const member = walkJson(value[name as keyof object], dataOnly, name, depth + 1, ancestor);
        if (member) bytes += keyBytes(name) + member + 2;
      }
    }
  } else {
    // Boxed primitives and raw JSON aside, JSON cannot see what a built-in holds.
    return stringify(value, dataOnly && !/^(Number|String|Boolean|Object)$/.test(kindOf(value)));
  }
  return bytes < MAX_BYTES ? Math.max(bytes, 2) : stringify(value, dataOnly);
}

const isInstance = (value: object): boolean =>
  kindOf(value) === 'Object' && !(JSON as NewerJson).isRawJSON?.(value);

/** The wrapper keeps JSON from calling a `toJSON` on what another one has returned. */
const stringify = (value: unknown, refuse: boolean): number =>
  refuse ? Infinity : utf8Bytes(JSON.stringify({ toJSON: () => value }));
