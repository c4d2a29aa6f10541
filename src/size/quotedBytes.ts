import { utf8Bytes } from './utf8Bytes';

/** A character that JSON does not write as one byte. */
const NOT_PLAIN = /[^ !#-[\]-\x7f]/;

/** A character that JSON writes as it is. */
const AS_IT_IS = '[^\0-\x1f"\\\\\ud800-\udfff]';

/** Spelt out eight at a time, V8 crosses a run in a third less time. */
const runOf = (char: string) => new RegExp(`(?:${char.repeat(8)})*${char}*`, 'y');

const UNESCAPED = /* @__PURE__ */ runOf(AS_IT_IS);

/** The UTF-8 length of a string in JSON, quotes included. */
export function quotedBytes(text: string): number {
  if (!NOT_PLAIN.test(text)) return text.length + 2;
  for (let at = 0, escapes = 0; ; at++) {
    UNESCAPED.lastIndex = at;
    UNESCAPED.test(text);
    at = UNESCAPED.lastIndex;
    if (at === text.length) return utf8Bytes(text) + escapes + 2;
    // The common escapes add a byte each. Rare ones and surrogates are left to JSON itself, as are
    // dense ones, where it is the faster.
    if (!'"\\\n\r\t'.includes(text.charAt(at)) || ++escapes > 8 + at / 16) {
      return utf8Bytes(JSON.stringify(text));
    }
  }
}

/** Keys lately seen to need no escape. Rows repeat their keys, which compare by address. */
const plainKeys: string[] = [];

/** `quotedBytes` for a property name. */
export function keyBytes(key: string): number {
  const slot = (key.charCodeAt(0) * 9 + key.length) & 255;
  if (plainKeys[slot] !== key) {
    // The cache must not keep a large string alive.
    if (key.length > 64 || NOT_PLAIN.test(key)) return quotedBytes(key);
    plainKeys[slot] = key;
  }
  return key.length + 2;
}
