import { kindOf } from './kindOf';

/** The length of a buffer, a view of one or a Blob; undefined for all else. */
export function binaryBytes(value: unknown): number | undefined {
  if (!ArrayBuffer.isView(value) && !/^(Blob|File|(Shared)?ArrayBuffer)$/.test(kindOf(value))) {
    return undefined;
  }
  const { byteLength, size } = value as { byteLength?: number; size?: number };
  return byteLength ?? size;
}
