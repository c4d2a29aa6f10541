import { binaryBytes } from './binaryBytes';
import { kindOf } from './kindOf';

// Sizes in 64-bit V8 without pointer compression, as Node is built.
const SLOT = 8;
const BOXED_NUMBER = 16;
const BIGINT = 24;
const STRING = 20; // 16, and 4 of padding on average
const OBJECT = 24;
const ARRAY = 48;
const BUILT_IN = 144;
const TABLE_ENTRY = 36;

/** V8 stores a longer array as a dictionary, so it may be nearly all holes. */
const MAX_DENSE_LENGTH = 2 ** 25;

/** Up to this many objects, searching a list is faster than keeping a set. */
const SHORT_LIST = 32;

/** Getters that make a new object on each read never end; past this many objects none is run. */
const MAX_OBJECTS_WITH_GETTERS = 1e5;

/** Up to this length the first character stands for all: searching is a quarter of a row's time. */
const SHORT_TEXT = 32;

/** Whether V8 needs two bytes a character. Where it uses one, it ends the search at once. */
const isWide = (text: string): boolean =>
  text.length > SHORT_TEXT ? /[^\0-\xff]/.test(text) : text.charCodeAt(0) > 0xff;

/**
 * An estimate of the memory that a value retains in V8. It takes any value, with cycles and of any
 * depth, counts each object once and never throws.
 *
 * @example
 * ```ts
 * import { bufferByBytes, heapBytes } from 'rxjs-batching';
 *
 * // Batches that take about 8 MiB of memory, whatever they take on the wire.
 * bufferByBytes(8 * 2 ** 20, { sizeOf: heapBytes });
 * ```
 */
export function heapBytes(value: unknown): number {
  const found: object[] = [];
  let index: Set<object> | undefined;

  /** The bytes behind a slot. An object is queued instead, so that depth takes no stack. */
  const visit = (held: unknown): number => {
    if (typeof held === 'string') return STRING + held.length * (isWide(held) ? 2 : 1);
    if (typeof held === 'number') return (held | 0) === held ? 0 : BOXED_NUMBER;
    if (typeof held === 'object' && held && !(index?.has(held) ?? found.includes(held))) {
      if (found.push(held) > SHORT_LIST) (index ??= new Set(found)).add(held);
    }
    return typeof held === 'bigint' ? BIGINT : 0;
  };

  let bytes = visit(value);
  for (const object of found) {
    try {
      if (Array.isArray(object) && object.length < MAX_DENSE_LENGTH) {
        bytes += ARRAY;
        // An array of numbers holds them unboxed.
        for (const held of object) bytes += typeof held === 'number' ? SLOT : SLOT + visit(held);
        continue;
      }
      const kind = object.constructor === Object ? 'Object' : kindOf(object);
      bytes += kind === 'Object' ? OBJECT : BUILT_IN;
      if (kind === 'Map' || kind === 'Set') {
        for (const [key, held] of (object as Map<unknown, unknown>).entries()) {
          bytes += TABLE_ENTRY + visit(held) + (kind === 'Map' ? visit(key) : 0);
        }
      } else if (kind === 'Error') {
        const { message, stack, cause } = object as Error;
        bytes += visit(message) + visit(stack) + visit(cause);
      } else if (kind !== 'Object') {
        const length = binaryBytes(object);
        bytes += length ?? 0;
        if (length) continue;
      }
      for (const name in object) {
        if (!Object.prototype.hasOwnProperty.call(object, name)) continue;
        const held: unknown =
          found.length < MAX_OBJECTS_WITH_GETTERS
            ? object[name as keyof object]
            : Object.getOwnPropertyDescriptor(object, name)?.value;
        bytes += SLOT + visit(held);
      }
    } catch {
      // A getter or a proxy threw: what was counted of this object stands.
    }
  }
  return bytes;
}
