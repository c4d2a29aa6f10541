import { kindOf } from './kindOf';

/** The length of a buffer, a view of one or a Blob; undefined for all else. */
export function binaryBytes(value: unknown): number | undefined {
  const kind = kindOf(value);
  if (kind === 'Blob' || kind === 'File') return (value as Blob).size;
  return kind === 'Object' ? undefined : (value as Partial<ArrayBuffer>).byteLength;
}
