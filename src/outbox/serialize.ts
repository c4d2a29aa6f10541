/** The classes of which JSON keeps nothing, or not what they are. */
const NOT_JSON = /^\[object ((Weak)?(Map|Set)|Blob|File(List)?|FormData|(Shared)?ArrayBuffer)]$/;

/**
 * `JSON.stringify`, except that nothing is stored as less than it is: an Error keeps its name,
 * message and stack, and what JSON would empty is refused.
 */
export function toJson(item: unknown): string {
  return JSON.stringify(item, isSimple(item, 0) ? undefined : replacer());
}

/** A replacer makes `JSON.stringify` several times slower, so most items do without. */
function isSimple(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null || value instanceof Date) return true;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (depth > 8 || (prototype !== Object.prototype && prototype !== Array.prototype)) return false;
  if ('toJSON' in value) return false;
  return Object.values(value).every((member) => isSimple(member, depth + 1));
}

function replacer() {
  // The same Error must give the same object, or a cycle through it would not be found.
  const copies = new Map<object, object>();
  return function (this: Record<string, unknown>, name: string, json: unknown): unknown {
    if (typeof json !== 'object' || json === null) return json;
    // A Buffer's own `toJSON` has run by now. That of a user's Map is its author's word.
    const value = ArrayBuffer.isView(this[name]) ? (this[name] as object) : json;
    const tag = Object.prototype.toString.call(value);
    if (ArrayBuffer.isView(value) || NOT_JSON.test(tag)) {
      const where = name === '' ? 'the item' : `the property '${name}'`;
      throw new TypeError(
        `${where} is of class ${tag.slice(8, -1)}, which JSON cannot hold; convert it, or give serialize and deserialize`,
      );
    }
    if (!(value instanceof Error) && tag !== '[object Error]') return value;
    const { name: errorName, message, stack } = value as Error;
    if (!copies.has(value))
      copies.set(value, Object.assign({ name: errorName, message, stack }, value));
    return copies.get(value);
  };
}
