import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { crc32 } from '../../src/outbox/crc32';
import { decodeItems, encodeItems, fromLine, parseKey, toLine } from '../../src/outbox/format';
import { version1Record } from './version1';

const KEY = parseKey('v2-000000000001-0-run-x');
const commitOf = (commit, ...lines) =>
  lines.map((line, at) => ({ line, run: 'run', serial: commit + at, commit }));

it('the checksum is that of zlib, at any length and offset', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.nat(3), (whole, offset) => {
      const data = whole.subarray(offset);
      const zipped = gzipSync(data);
      expect(crc32(data)).toBe(zipped.readUInt32LE(zipped.length - 8));
    }),
    { seed: 1 },
  );
});

it('any strings come back from a record exactly', () => {
  const unit = fc.constantFrom(...'a1"\\\n\r\0\x1e é\ufeff😀', '\ud83d', '\ude00');
  fc.assert(
    fc.property(fc.array(fc.string({ unit, maxLength: 4 }), { minLength: 1 }), (texts) => {
      const { items } = decodeItems(KEY, encodeItems(commitOf(0, ...texts.map(toLine)), 'run'));
      expect(items.map(({ line }) => fromLine(line))).toEqual(texts);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('a rewritten record keeps each item’s run and serial, across the gaps', () => {
  const items = [
    ...commitOf(5, 'a', 'b', 'c', 'd').toSpliced(1, 2),
    { line: 'e', run: 'other', serial: 0, commit: 0 },
  ];
  expect(decodeItems(KEY, encodeItems(items, 'run')).items).toEqual(items);
});

it('any value in any one byte costs the items of that commit and no others, and is noticed', () => {
  const commits = [commitOf(0, '{"a":1}', '"é"'), commitOf(2, '7'), commitOf(3, '8', '9')];
  const record = encodeItems(commits.flat(), 'run');
  let hit = -1;
  record.forEach((byte, at) => {
    if (byte === 0x1e) hit++;
    const expected = JSON.stringify(commits.toSpliced(hit, 1).flat());
    for (let change = 1; change < 256; change++) {
      const { items, hasBadEnd } = decodeItems(KEY, record.with(at, byte ^ change));
      const sound = items.filter(Boolean);
      const isNoticed = hasBadEnd || sound.length < items.length;
      if (JSON.stringify(sound) !== expected || !isNoticed) throw new Error(`${at} ^ ${change}`);
    }
  });
  expect(hit).toBe(2);
});

it('a record that is cut or zeroed from any byte on keeps the commits before that', () => {
  const first = encodeItems(commitOf(0, '1', '2'), 'run');
  const record = Uint8Array.of(...first, ...encodeItems(commitOf(2, '3'), 'run', 2));
  for (const at of record.keys()) {
    for (const data of [record.slice(0, at), record.slice().fill(0, at)]) {
      expect(decodeItems(KEY, data).items).toHaveLength(at < first.length ? 0 : 2);
    }
  }
});

it('a record of version 1 is damaged by any flipped bit, any cut, or a wrong count', () => {
  const [key, record] = version1Record(1, [{ a: 1 }, 'é']);
  const damaged = [...record.keys()].flatMap((at) => [
    record.slice(0, at),
    ...Array.from({ length: 8 }, (_, bit) => record.with(at, record[at] ^ (1 << bit))),
  ]);
  expect(decodeItems(parseKey(key), record).items).toHaveLength(2);
  expect(damaged.flatMap((data) => decodeItems(parseKey(key), data).items)).toEqual([]);
  expect(decodeItems(parseKey(key.replace('-2-', '-3-')), record).items).toEqual([]);
});
