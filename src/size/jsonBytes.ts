import { utf8Bytes } from './utf8Bytes';

/**
 * Exactly the UTF-8 length of `JSON.stringify(value)`, or 0 where that is undefined.
 *
 * @example
 * ```ts
 * import { jsonBytes } from 'rxjs-batching';
 *
 * jsonBytes({ city: 'Zürich' }); // 18
 * ```
 */
export function jsonBytes(value: unknown): number {
  return utf8Bytes(JSON.stringify(value) || '');
}
