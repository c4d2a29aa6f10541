import { aSize, check } from '../base/options';

/**
 * Checks what `sizeOf` returned. Sums of sizes must be exact, or a budget would not come back to 0:
 * so a fraction is rounded up to 1/1024 of a byte, and a size past 4 TiB counts as that.
 */
export function checkedSize(caller: string, size: number): number {
  if (typeof size === 'number' && size >>> 0 === size) return size;
  check(caller, 'the result of sizeOf', size, aSize);
  return Math.ceil(Math.min(size, 2 ** 42) * 1024) / 1024;
}
