import { createHash } from 'node:crypto';

const MODULUS = 2 ** 48;

/** A count of rows and a checksum that ignores their order, but no loss, repeat or change. */
export interface Tally {
  readonly rows: number;
  readonly checksum: number;
}

export const NOTHING: Tally = { rows: 0, checksum: 0 };

export const tallyOf = (row: string | Buffer): Tally => ({
  rows: 1,
  checksum: createHash('sha1').update(row).digest().readUIntBE(0, 6),
});

export const plus = (a: Tally, b: Tally): Tally => ({
  rows: a.rows + b.rows,
  checksum: (a.checksum + b.checksum) % MODULUS,
});

export const minus = (a: Tally, b: Tally): Tally =>
  plus(a, { rows: -b.rows, checksum: MODULUS - b.checksum });
