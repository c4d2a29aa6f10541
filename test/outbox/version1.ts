import { crc32 } from '../../src/outbox/crc32';

/** A record as 0.2.0 wrote it: `[key, data]`. */
export function version1Record(order, items, run = 'oldrun') {
  const rest = Buffer.from(` 1\n${items.map((item) => JSON.stringify(item) + '\n').join('')}`);
  const checksum = Buffer.from(crc32(rest).toString(16).padStart(8, '0'));
  const key = `${String(order).padStart(12, '0')}-${items.length}-${run}`;
  return [key, Uint8Array.from(Buffer.concat([checksum, rest]))];
}
