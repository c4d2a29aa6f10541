import { binaryBytes } from './binaryBytes';
import { isOrdinaryObject, kindOf } from './kindOf';
import { numberBytes } from './numberBytes';
import { contentProperties, isEnvironment } from './platformObjects';
import { keyBytes, quotedBytes } from './quotedBytes';
import { utf8Bytes } from './utf8Bytes';

/** 512 MiB: about the longest string that V8 can make. A product here would stay in every bundle. */
export const MAX_JSON_BYTES = 536_870_912;

/** Well short of the depth at which the call stack ends. */
const MAX_DEPTH = 1000;

/** A smaller object is counted anew each time that it occurs, which is faster than looking it up. */
const WORTH_REMEMBERING_BYTES = 1024;

const NULL_BYTES = 'null'.length;

/**
 * `'exact'` follows `JSON.stringify` in everything. `'payload'` also counts binary data by length
 * and a BigInt as text, keeps out of the environment, and notes where JSON would miss content.
 */
type Mode = 'exact' | 'payload';

/** `isRawJSON` is missing before Node 21. */
type NewerJson = JSON & { isRawJSON?(value: unknown): boolean };

/** What a member's `toJSON` is told. */
type Key = string | number;

/** Counts the UTF-8 length of one value's JSON without writing it. */
export class JsonCounter {
  /** Whether the value holds something that its JSON does not show. Only for `'payload'`. */
  missedContent = false;
  /** The key at which the value was found to hold itself. */
  circularKey: Key | undefined;

  private readonly mode: Mode;
  /** The objects that are being counted, outermost first. */
  private readonly ancestors: object[] = [];
  /** The values whose `toJSON` results are being counted. */
  private readonly converted: unknown[] = [];
  /** Without it, references shared at each level would take exponential time. */
  private knownBytes: Map<object, number> | undefined;

  constructor(mode: Mode) {
    this.mode = mode;
  }

  /** 0 for what JSON leaves out, and Infinity for a cycle or from `MAX_JSON_BYTES` on. */
  count(value: unknown, key: Key): number {
    if (typeof value === 'string') return quotedBytes(value);
    if (typeof value === 'number') return numberBytes(value);
    if (canHaveToJson(value)) {
      const { toJSON } = value as { toJSON?: unknown };
      if (typeof toJSON === 'function' && (this.isExact() || !hasMisleadingToJson(value))) {
        return this.countConverted(value, toJSON.call(value, String(key)), key);
      }
    }
    return this.countAsItIs(value, key);
  }

  /** A `toJSON` says how its object is sent, so its result is taken at its word in either mode. */
  private isExact(): boolean {
    return this.mode === 'exact' || this.converted.length > 0;
  }

  private countConverted(value: unknown, result: unknown, key: Key): number {
    const { converted } = this;
    // A toJSON that copies its object hides a cycle from `ancestors`. One that guards against
    // cycles may be entered twice, so it is the third time that tells.
    const isThirdTime = converted.indexOf(value) !== converted.lastIndexOf(value);
    if (isThirdTime && this.mode === 'payload') return Infinity;
    converted.push(value);
    const bytes = this.countAsItIs(result, key);
    converted.pop();
    return bytes;
  }

  private countAsItIs(value: unknown, key: Key): number {
    if (value === null) return NULL_BYTES;
    if (typeof value === 'object') return this.countObject(value, key);
    if (typeof value === 'boolean') return value ? 'true'.length : 'false'.length;
    if (typeof value === 'string' || typeof value === 'number') return this.count(value, key);
    if (typeof value !== 'bigint') return 0;
    return this.isExact() ? writtenBytes(value) : this.miss(quotedBytes(String(value)));
  }

  private countObject(object: object, key: Key): number {
    const { ancestors } = this;
    const depth = ancestors.length;
    if (depth > 0) {
      const known = this.knownBytes?.get(object);
      if (known !== undefined) return known;
      if (ancestors.includes(object)) {
        this.circularKey = key;
        return Infinity;
      }
      if (depth >= MAX_DEPTH) return this.isExact() ? writtenBytes(object) : this.miss(NULL_BYTES);
    }

    ancestors.push(object);
    const bytes = this.countContent(object);
    ancestors.pop();

    if (bytes >= MAX_JSON_BYTES) return Infinity;
    if (depth > 0 && bytes >= WORTH_REMEMBERING_BYTES) {
      this.knownBytes ??= new Map();
      this.knownBytes.set(object, bytes);
    }
    return bytes;
  }

  private countContent(object: object): number {
    if (Array.isArray(object)) return this.countArray(object);
    const isOrdinary = isOrdinaryObject(object);
    if (isOrdinary && object.constructor === Object) return this.countProperties(object);

    const kind = kindOf(object);
    if (isWrittenAsPrimitive(object, kind)) return writtenBytes(object);
    if (this.isExact()) {
      return ArrayBuffer.isView(object) ? writtenBytes(object) : this.countProperties(object);
    }
    if (isEnvironment(object)) return this.miss('{}'.length);
    const hidesNothing = isOrdinary && contentProperties(object, kind).length === 0;
    if (hidesNothing) return this.countProperties(object);
    return this.miss(binaryBytes(object) ?? this.countProperties(object));
  }

  private countArray(array: readonly unknown[]): number {
    const { length } = array;
    // Each member takes a byte at least, so a vast sparse array need not be walked.
    if (2 * length >= MAX_JSON_BYTES) return Infinity;
    let bytes = punctuationBytes(length);
    for (let at = 0; at < length && bytes < MAX_JSON_BYTES; at++) {
      bytes += this.count(array[at], at) || NULL_BYTES;
    }
    return bytes;
  }

  private countProperties(object: object): number {
    let bytes = 0;
    let members = 0;
    // V8 reads for-in's keys and values straight off the object's shape and drops this very
    // spelling of the own-key test; Object.keys and Object.hasOwn are both slower.
    for (const name in object) {
      if (!Object.prototype.hasOwnProperty.call(object, name)) continue;
      const valueBytes = this.count(object[name as keyof object], name);
      if (valueBytes === 0) continue;
      bytes += keyBytes(name) + ':'.length + valueBytes;
      members++;
      if (bytes >= MAX_JSON_BYTES) break;
    }
    return bytes + punctuationBytes(members);
  }

  /** Notes that these bytes stand for something that JSON does not show. */
  private miss(bytes: number): number {
    this.missedContent = true;
    return bytes;
  }
}

/** Two brackets, and the commas between members. */
const punctuationBytes = (members: number): number => 2 + Math.max(members - 1, 0);

function canHaveToJson(value: unknown): boolean {
  if (typeof value === 'object') return value !== null;
  return typeof value === 'function' || typeof value === 'bigint';
}

/** A Buffer's would copy it into an array of numbers, and Bun's for FormData leaves out files. */
const hasMisleadingToJson = (value: unknown): boolean =>
  ArrayBuffer.isView(value) || kindOf(value) === 'FormData';

/** A boxed primitive, which a subclass may have given another kind, or raw JSON. */
function isWrittenAsPrimitive(object: object, kind: string): boolean {
  if (kind === 'Object') return (JSON as NewerJson).isRawJSON?.(object) ?? false;
  return [Number, String, Boolean, BigInt].some(
    (box) => kind === box.name || object instanceof box,
  );
}

/** The wrapper keeps JSON from calling a `toJSON` on what another one has returned. */
const writtenBytes = (value: unknown): number => utf8Bytes(JSON.stringify({ toJSON: () => value }));
