import { binaryBytes } from './binaryBytes';
import { kindOf } from './kindOf';
import {
  contentProperties,
  declaredBytes,
  isCollection,
  isEnvironment,
  isTable,
} from './platformObjects';

// Sizes in 64-bit V8 without pointer compression, as Node is built.
const SLOT_BYTES = 8;
const BOX_BYTES = 16;
/** 16, and 4 of padding on average. */
const STRING_BYTES = 20;
const OBJECT_BYTES = 24;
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

/** Estimates the memory that one value retains. */
export class HeapCounter {
  private bytes = 0;
  /** Each object that was reached. They wait here for their turn, so that depth takes no stack. */
  private readonly found: object[] = [];
  private foundSet: Set<object> | undefined;

  count(value: unknown): number {
    this.add(value);
    for (const object of this.found) {
      try {
        this.addContent(object);
      } catch {
        // A getter or a proxy threw: what was counted of this object stands.
      }
    }
    return this.bytes;
  }

  /** Adds what a slot points at. */
  private add(value: unknown): void {
    if (typeof value === 'string') this.bytes += stringBytes(value);
    else if (typeof value === 'number') this.bytes += fitsSlot(value) ? 0 : BOX_BYTES;
    else if (typeof value === 'bigint') this.bytes += bigIntBytes(value);
    else if (typeof value === 'object' && value !== null) this.enqueue(value);
  }

  private enqueue(object: object): void {
    const { found } = this;
    if (this.foundSet?.has(object) ?? found.includes(object)) return;
    if (found.length >= MAX_LISTED_OBJECTS) {
      this.foundSet ??= new Set(found);
      this.foundSet.add(object);
    }
    found.push(object);
  }

  private addContent(object: object): void {
    if (Array.isArray(object)) {
      this.addArray(object);
    } else if (object.constructor === Object) {
      this.bytes += OBJECT_BYTES;
      this.addProperties(object);
    } else {
      this.addInstance(object);
    }
  }

  private addArray(array: readonly unknown[]): void {
    const slots = array.length < DICTIONARY_LENGTH ? array : Object.values(array);
    this.bytes += ARRAY_BYTES + slots.length * SLOT_BYTES;
    for (const element of slots) {
      // An array of numbers holds them unboxed.
      if (typeof element !== 'number') this.add(element);
    }
  }

  private addInstance(object: object): void {
    const kind = kindOf(object);
    this.bytes += kind === 'Object' ? OBJECT_BYTES : BUILT_IN_BYTES;
    if (isEnvironment(object)) return;

    // The own properties of binary data and of a boxed string are its every byte or character.
    const length = binaryBytes(object);
    if (length !== undefined) {
      this.bytes += length;
    } else if (object instanceof String) {
      this.add(object.valueOf());
    } else {
      this.addProperties(object);
      this.addHiddenProperties(object, kind);
      this.addEntries(object, kind);
      this.bytes += declaredBytes(object, kind);
    }
  }

  private addProperties(object: object): void {
    for (const name in object) {
      if (!Object.prototype.hasOwnProperty.call(object, name)) continue;
      const value: unknown =
        this.found.length < MAX_OBJECTS_WITH_GETTERS
          ? object[name as keyof object]
          : Object.getOwnPropertyDescriptor(object, name)?.value;
      this.bytes += SLOT_BYTES;
      this.add(value);
    }
  }

  private addHiddenProperties(object: object, kind: string): void {
    if (this.found.length >= MAX_OBJECTS_WITH_CONTENT) return;
    for (const name of contentProperties(object, kind) ?? []) {
      const isCounted = Object.prototype.propertyIsEnumerable.call(object, name);
      if (!isCounted) this.add(object[name as keyof object]);
    }
  }

  private addEntries(object: object, kind: string): void {
    if (isTable(object, kind)) {
      for (const [key, value] of object) {
        this.bytes += TABLE_ENTRY_BYTES;
        this.add(key);
        this.add(value);
      }
    } else if (isCollection(object, kind)) {
      for (const member of object) {
        this.bytes += TABLE_ENTRY_BYTES;
        this.add(member);
      }
    }
  }
}

const fitsSlot = (value: number): boolean => (value | 0) === value;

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
