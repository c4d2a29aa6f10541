/** Under this length, a call into native code costs more than it saves. */
const WORTH_A_NATIVE_CALL = 16;

/**
 * The exact length of a string in UTF-8, without encoding it. A lone surrogate counts 3 bytes, as
 * the replacement character that encoders write for it.
 *
 * @example
 * ```ts
 * import { utf8Bytes } from 'rxjs-batching';
 *
 * utf8Bytes('日本語'); // 9
 * ```
 */
export function utf8Bytes(text: string): number {
  // Read off globalThis, so that no bundler takes it for a request to polyfill Buffer.
  const native =
    text.length > WORTH_A_NATIVE_CALL && (globalThis as Partial<typeof globalThis>).Buffer;
  if (native) return native.byteLength(text);
  let bytes = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.codePointAt(at) as number;
    bytes += code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : (at++, 4);
  }
  return bytes;
}
