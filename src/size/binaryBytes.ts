/** The length of a buffer, a view of one or a Blob, from any realm; undefined for all else. */
export function binaryBytes(value: object): number | undefined {
  if (ArrayBuffer.isView(value)) return value.byteLength;
  const tag = (value as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
  if (tag === 'ArrayBuffer' || tag === 'SharedArrayBuffer')
    return (value as ArrayBuffer).byteLength;
  return tag === 'Blob' || tag === 'File' ? (value as Blob).size : undefined;
}
