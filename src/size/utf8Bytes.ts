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
  let bytes = text.length;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < 0x80) continue;
    bytes += code < 0x800 ? 1 : 2;
    if (code >> 10 === 0x36 && text.charCodeAt(at + 1) >> 10 === 0x37) at++;
  }
  return bytes;
}
