import { utf8Bytes } from './utf8Bytes';

/** A character that JSON does not write as one byte. */
const NOT_PLAIN = /[^ !#-[\]-\x7f]/;

/** A character that JSON writes as it is. */
const AS_IT_IS = '[^\0-\x1f"\\\\\ud800-\udfff]';

/** Spelt out eight at a time, V8 crosses a run in a third less time. */
const UNESCAPED_RUN = /* @__PURE__ */ (() =>
  new RegExp(`(?:${AS_IT_IS.repeat(8)})*${AS_IT_IS}*`, 'y'))();

/** The common escapes, which add a byte each. */
const SHORT_ESCAPES = '"\\\n\r\t';

/** The UTF-8 length of a string in JSON, quotes included. */
export function quotedBytes(text: string): number {
  if (!NOT_PLAIN.test(text)) return text.length + 2;
  let escapes = 0;
  for (let at = endOfRun(text, 0); at < text.length; at = endOfRun(text, at + 1)) {
    escapes++;
    // Rare escapes and surrogates are left to JSON itself, as are dense ones, where it is faster.
    const areDense = escapes > 8 + at / 16;
    if (areDense || !SHORT_ESCAPES.includes(text.charAt(at))) {
      return utf8Bytes(JSON.stringify(text));
    }
  }
  return utf8Bytes(text) + escapes + 2;
}

function endOfRun(text: string, start: number): number {
  UNESCAPED_RUN.lastIndex = start;
  UNESCAPED_RUN.test(text);
  return UNESCAPED_RUN.lastIndex;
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
