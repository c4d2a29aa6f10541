/** The length of a number in JSON. */
export function numberBytes(value: number): number {
  const size = Math.abs(value);
  // Printing is slow, so count digits where that is exact: a decimal of at most 15 digits is the
  // shortest form of the double nearest to it.
  for (let scale = 1, bytes = value < 0 ? 2 : 1; scale < 1e4 && size * scale < 1e15; scale *= 10) {
    if (Math.round(size * scale) / scale === size) {
      for (let power = 10; power <= size; power *= 10) bytes++;
      return bytes;
    }
    bytes += scale > 1 ? 1 : 2;
  }
  return size < Infinity ? String(value).length : 4;
}
