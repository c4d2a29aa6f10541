/** The stored format, which docs/outbox.md describes: keys, frames of items, and the snapshot. */
import { crc32 } from './crc32';
import { storeError, type StoreEntry } from './Store';

const VERSION = 2;
/** ASCII's record separator begins each frame and is in no line, so a reader can get past damage. */
const SEPARATOR = '\x1e';
const CHECKSUM_DIGITS = 8;
const NEWLINE = 10;

/** The most that a new frame takes besides its lines and the newline after each. */
export const MAX_HEADER_BYTES = 40;

/** A shared store puts the next number of its own in place of this order. */
export const NEXT_ORDER = 0;

/** What makes an item's id. */
export interface Origin {
  /** Names the subscription that stored it. */
  readonly run: string;
  /** Counts that subscription's items. */
  readonly serial: number;
}

/** An item as a record has it. */
export interface StoredItem extends Origin {
  readonly line: string;
  /** The same for items that were committed together, which damage may take together. */
  readonly commit: number;
}

/** What a key tells, even when its data is lost. */
export interface Key {
  readonly key: string;
  readonly version: number;
  readonly order: number;
  /** How many items the record has: 0 if it may have grown, and NaN for a snapshot. */
  readonly count: number;
  readonly run: string;
}

/** What is known beside the records. Writing one is the only way in which an item becomes done. */
export interface Snapshot {
  /** A record up to this order that is not listed is dead. */
  readonly last: number;
  /** Each live record's key, length and states, in the order of sending. */
  readonly records: [key: string, bytes: number, states: string][];
  /** The dead records of version 1, whose orders say nothing: a rollback begins them anew. */
  readonly dead: string[];
  readonly errors: string[];
}

export const idOf = ({ run, serial }: Origin): string => `${run}-${serial}`;

/** 64 random bits, since ids must differ between all the devices that write to one receiver. */
export function newRun(): string {
  const words = crypto.getRandomValues(new Uint32Array(2));
  return Array.from(words, (word) => word.toString(36).padStart(7, '0')).join('');
}

export const formatOrder = (order: number): string => String(order).padStart(12, '0');

/** A key that was never used before. */
export function newKey(order: number, count: number | 'done', run: string): Key {
  const key = `v${VERSION}-${formatOrder(order)}-${count}-${run}-${newRun().slice(7)}`;
  return { key, version: VERSION, order, count: Number(count), run };
}

/**
 * Gives `undefined` for a key that no outbox made.
 *
 * @throws If a later version made it.
 */
export function parseKey(key: string): Key | undefined {
  const version = Number(/^v(\d+)-\d{12}-/.exec(key)?.[1] ?? 1);
  if (version > VERSION) throw laterFormat(key, version);
  const shape =
    version === 1
      ? /^(\d{12})-([1-9]\d{0,8})-([a-z\d]+)$/
      : /^v2-(\d{12})-(\d{1,9}|done)-([a-z\d]+)-[a-z\d]+$/;
  const [, order, count, run] = shape.exec(key) ?? [];
  return run ? { key, version, order: Number(order), count: Number(count), run } : undefined;
}

/** A listing's records and snapshots, in order. A key that no outbox made is left alone. */
export function readListing(entries: readonly StoreEntry[]) {
  const keys = entries
    .flatMap((entry) => {
      const key = parseKey(entry.key);
      return key ? [{ ...key, bytes: entry.bytes }] : [];
    })
    .sort((a, b) => a.order - b.order || (a.key < b.key ? -1 : 1));
  const snapshots = keys.filter(({ count }) => Number.isNaN(count));
  const records = new Map(keys.filter(({ count }) => count >= 0).map((key) => [key.key, key]));
  return { records, snapshots, snapshot: snapshots.at(-1) };
}

/** Text that would end a line or a frame, or has half a surrogate pair, is quoted. */
export function toLine(text: string): string {
  const isPlain = !text.includes(SEPARATOR) && !/^\\|[\n\p{Surrogate}]/u.test(text);
  return isPlain ? text : '\\' + JSON.stringify(text);
}

export function fromLine(line: string): string {
  return line.startsWith('\\') ? (JSON.parse(line.slice(1)) as string) : line;
}

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder();

const checksumOf = (data: Uint8Array) => crc32(data).toString(16).padStart(CHECKSUM_DIGITS, '0');

/** A frame for each commit among the items, which begin at `index` of a record of `keyRun`. */
export function encodeItems(items: readonly StoredItem[], keyRun: string, index = 0): Uint8Array {
  const frames: string[] = [];
  let last: StoredItem | undefined;
  let lines: string[] = [];
  let header = '';
  const endFrame = () => last && frames.push(frameText(header, lines));
  items.forEach((item, at) => {
    const { line, run, serial, commit } = item;
    if (commit !== last?.commit || run !== last.run) {
      endFrame();
      header = `${index + at} ${serial}${run === keyRun ? '' : ` ${run}`}`;
      lines = [];
    } else if (serial > last.serial + 1) {
      lines.push(`\\${serial - last.serial - 1}`);
    }
    lines.push(line);
    last = item;
  });
  endFrame();
  return withChecksums(frames);
}

/** A record's items by index. Damage leaves holes, and `hasBadEnd` if there may have been more. */
export interface Content {
  readonly items: (StoredItem | undefined)[];
  readonly hasBadEnd: boolean;
}

export function decodeItems(key: Key, data: Uint8Array = new Uint8Array()): Content {
  if (key.version === 1) return { items: decodeVersion1(key, data), hasBadEnd: false };
  const items: StoredItem[] = [];
  let soundBytes = 0;
  for (const { fields, lines, end } of framesOf(data)) {
    const [firstIndex, firstSerial, run = key.run] = fields;
    const commit = Number(firstSerial);
    let index = Number(firstIndex);
    let serial = commit;
    for (const line of lines) {
      if (line.startsWith('\\') && line[1] !== '"') serial += Number(line.slice(1));
      else items[index++] = { line, run, serial: serial++, commit };
    }
    soundBytes = end;
  }
  return { items, hasBadEnd: soundBytes === 0 || soundBytes < data.length };
}

export function encodeSnapshot(snapshot: Snapshot): Uint8Array {
  return withChecksums([frameText('0 0', [JSON.stringify(snapshot)])]);
}

/** Gives `undefined` if it is damaged. */
export function decodeSnapshot(data: Uint8Array = new Uint8Array()): Snapshot | undefined {
  const [frame] = framesOf(data);
  return frame && (JSON.parse(frame.lines.join('')) as Snapshot);
}

function frameText(header: string, lines: readonly string[]): string {
  return `${SEPARATOR}${'0'.repeat(CHECKSUM_DIGITS)} ${lines.length} ${header}\n${lines.join('\n')}\n`;
}

function withChecksums(frames: readonly string[]): Uint8Array {
  const data = encoder.encode(frames.join(''));
  for (let start = 0; start < data.length;) {
    const end = nextFrame(data, start + 1);
    const checksum = checksumOf(data.subarray(start + 1 + CHECKSUM_DIGITS, end));
    encoder.encodeInto(checksum, data.subarray(start + 1));
    start = end;
  }
  return data;
}

function nextFrame(data: Uint8Array, from: number): number {
  const start = data.indexOf(SEPARATOR.charCodeAt(0), from);
  return start < 0 ? data.length : start;
}

/** The sound frames. Each ends by its own count of lines, as the next separator may be damaged. */
function* framesOf(data: Uint8Array) {
  for (let start = nextFrame(data, 0); start < data.length;) {
    const limit = nextFrame(data, start + 1);
    const frame = data.subarray(start + 1, limit);
    start = limit;
    const [header = '', ...lines] = decoder.decode(frame).split('\n');
    const [checksum, count, ...fields] = header.split(' ');
    let length = frame.length;
    if (lines.pop() !== '' || lines.length !== Number(count)) {
      lines.splice(Number(count));
      length = [header, ...lines].reduce((from) => frame.indexOf(NEWLINE, from) + 1, 0);
    }
    if (checksum !== checksumOf(frame.subarray(CHECKSUM_DIGITS, length))) continue;
    yield { fields, lines, end: limit - frame.length + length };
  }
}

/** A record of version 1 is one commit: a line with a checksum and a version, and then the items. */
function decodeVersion1({ key, order, count, run }: Key, data: Uint8Array): StoredItem[] {
  const [header = '', ...lines] = decoder.decode(data).split('\n');
  const [checksum, version] = header.split(' ');
  if (!version || checksum !== checksumOf(data.subarray(CHECKSUM_DIGITS))) return [];
  if (version !== '1') throw laterFormat(key, Number(version));
  lines.pop();
  if (lines.length !== count) return [];
  // Version 1 allowed a separator in a line.
  const lineOf = (old: string) => (old.startsWith('\\') ? old : toLine(old));
  return lines.map((old, serial) => ({
    line: lineOf(old),
    run: `${run}${order}`,
    serial,
    commit: 0,
  }));
}

function laterFormat(key: string, version: number): Error {
  const message = `record ${key} has format version ${version}, and this release reads only up to ${VERSION}; it was left as it is`;
  return storeError('EFORMAT', message);
}
