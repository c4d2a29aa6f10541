import { binaryBytes } from './binaryBytes';
import { kindOf } from './kindOf';
import { contentProperties, declaredBytes, isCollection, isEnvironment } from './platformObjects';

// Sizes in 64-bit V8 without pointer compression, as Node is built.
const SLOT_BYTES = 8;
const BOX_BYTES = 16;
/** 16, and 4 of padding on average. */
const STRING_BYTES = 20;
const OBJECT_BYTES = 24;
/** An empty object has room for four properties. */
const SPARE_BYTES = 32;
const ARRAY_BYTES = 48;
const BUILT_IN_BYTES = 144;
const TABLE_ENTRY_BYTES = 36;

/** From this length on, V8 keeps no slots for an array's holes. */
const DICTIONARY_LENGTH = 3e7;

/** Up to this many objects, searching a list is faster than keeping a set. */
const MAX_LISTED_OBJECTS = 32;

/** Getters that make a new object on each read never end; past this many objects none is run. */
const MAX_OBJECTS_WITH_GETTERS = 1e5;

/** The same for the getters of errors and events, which are far more often harmless. */
const MAX_OBJECTS_WITH_CONTENT = 1e6;

/** Up to this length the first character stands for all: searching is a quarter of a row's time. */
const SHORT_TEXT_LENGTH = 32;

/** Each object that was reached. They wait here for their turn, so that depth takes no stack. */
class Found {
  readonly list: object[] = [];
  #set: Set<object> | undefined;

  add(object: object): void {
    if (this.#set?.has(object) ?? this.list.includes(object)) return;
    if (this.list.length >= MAX_LISTED_OBJECTS) (this.#set ??= new Set(this.list)).add(object);
    this.list.push(object);
  }
}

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
  const found = new Found();
  let bytes = reach(value, found);
  for (const object of found.list) {
    try {
      bytes += objectBytes(object, found);
    } catch {
      // A proxy that cannot be asked what it is.
    }
  }
  return bytes;
}

/** The bytes of what a slot points at. An object is only noted, to be counted in its turn. */
function reach(value: unknown, found: Found): number {
  if (typeof value === 'string') return stringBytes(value);
  if (typeof value === 'number') return (value | 0) === value ? 0 : BOX_BYTES;
  if (typeof value === 'bigint') return bigIntBytes(value);
  if (typeof value === 'object' && value !== null) found.add(value);
  return 0;
}

function objectBytes(object: object, found: Found): number {
  if (Array.isArray(object)) return arrayBytes(object, found);
  if (object.constructor === Object)
    return OBJECT_BYTES + (propertyBytes(object, found) || SPARE_BYTES);
  const kind = kindOf(object);
  const headerBytes = kind === 'Object' ? OBJECT_BYTES : BUILT_IN_BYTES;
  if (isEnvironment(object)) return headerBytes;
  // The own properties of binary data and of a boxed string are its every byte or character.
  if (object instanceof String) return headerBytes + stringBytes(object.valueOf());
  const length = binaryBytes(object);
  return headerBytes + (length ?? propertyBytes(object, found) + hiddenBytes(object, kind, found));
}

function arrayBytes(array: readonly unknown[], found: Found): number {
  const slots = array.length < DICTIONARY_LENGTH ? array : Object.values(array);
  let bytes = ARRAY_BYTES + slots.length * SLOT_BYTES;
  for (const element of slots) {
    // An array of numbers holds them unboxed.
    if (typeof element !== 'number') bytes += reach(element, found);
  }
  return bytes;
}

function propertyBytes(object: object, found: Found): number {
  let bytes = 0;
  for (const name in object) {
    if (!Object.prototype.hasOwnProperty.call(object, name)) continue;
    try {
      const value: unknown =
        found.list.length < MAX_OBJECTS_WITH_GETTERS
          ? object[name as keyof object]
          : Object.getOwnPropertyDescriptor(object, name)?.value;
      bytes += SLOT_BYTES + reach(value, found);
    } catch {
      // One getter that throws must not hide the properties after it.
    }
  }
  return bytes;
}

/** What an error, an event, a collection or a body holds beside its own enumerable properties. */
function hiddenBytes(object: object, kind: string, found: Found): number {
  let bytes = 0;
  try {
    const names =
      found.list.length < MAX_OBJECTS_WITH_CONTENT ? contentProperties(object, kind) : [];
    for (const name of names) {
      const isHidden = name in object && !Object.prototype.propertyIsEnumerable.call(object, name);
      if (isHidden) bytes += reach(object[name as keyof object], found);
    }
    if (isCollection(object, kind)) {
      object.forEach((value, key) => {
        // A Set gives each member as its own key.
        bytes += TABLE_ENTRY_BYTES + reach(value, found) + (key === value ? 0 : reach(key, found));
      });
    }
    bytes += declaredBytes(object, kind);
  } catch {
    // It only claims to be of its kind. What was counted of it stands.
  }
  return bytes;
}

function stringBytes(text: string): number {
  // Where V8 stores a byte a character, it ends this search at once.
  const isWide =
    text.length > SHORT_TEXT_LENGTH ? /[^\0-\xff]/.test(text) : text.charCodeAt(0) > 0xff;
  return STRING_BYTES + text.length * (isWide ? 2 : 1);
}

function bigIntBytes(value: bigint): number {
  const hexDigits = (value < 0n ? -value : value).toString(16).length;
  const slots = Math.ceil(hexDigits / 2 / SLOT_BYTES);
  return BOX_BYTES + slots * SLOT_BYTES;
}
