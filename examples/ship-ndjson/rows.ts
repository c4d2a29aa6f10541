import { createReadStream } from 'node:fs';

export interface Row {
  /** Counted from 1, blank lines included, as an editor does. */
  readonly line: number;
  /** The JSON as the file has it: parsing and printing it again would round large numbers. */
  readonly text: string;
  readonly bytes: number;
}

export interface ReadOptions {
  /** A longer line is skipped without ever being held. */
  readonly maxBytes: number;
  readonly onBadLine: (line: number, problem: string) => void;
  readonly onBytes?: (count: number) => void;
}

const NEWLINE = 0x0a;
/** Room for a BOM and a CR, which are not sent. */
const UNSENT_BYTES = 4;
// It also strips a BOM, and so those that joining files leaves in the middle.
const utf8 = new TextDecoder('utf-8', { fatal: true });

export const tooLong = (bytes: number, maxBytes: number): string =>
  `a row of ${bytes.toLocaleString('en')} bytes and its newline do not fit in a request of ` +
  `${maxBytes.toLocaleString('en')} (--max-bytes)`;

/**
 * The rows of an NDJSON file, read on demand. `readline` would not do: it reads ahead of its
 * consumer, holds a line of any length and quietly replaces invalid UTF-8.
 */
export async function* readRows(path: string, options: ReadOptions): AsyncGenerator<Row> {
  const { maxBytes, onBadLine, onBytes } = options;
  let line = 0;
  let pieces: Buffer[] = [];
  let length = 0;

  function add(piece: Buffer): void {
    length += piece.length;
    if (length <= maxBytes + UNSENT_BYTES) pieces.push(piece);
    else pieces = [];
  }

  function endLine(): Row | undefined {
    line++;
    try {
      if (length > maxBytes + UNSENT_BYTES) throw new Error(tooLong(length, maxBytes));
      const text = toJson(Buffer.concat(pieces));
      return text ? { line, text, bytes: Buffer.byteLength(text) } : undefined;
    } catch (error) {
      onBadLine(line, (error as Error).message);
      return undefined;
    } finally {
      pieces = [];
      length = 0;
    }
  }

  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    if (line === 0 && length === 0) refuseOtherFormats(chunk);
    onBytes?.(chunk.length);
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      const row = endLine();
      if (row) yield row;
    }
    add(chunk.subarray(start));
  }
  const last = endLine();
  if (last) yield last;
}

/** The line's JSON, or nothing for a blank line. */
function toJson(bytes: Buffer): string {
  let text: string;
  try {
    text = utf8.decode(bytes).trim();
  } catch {
    throw new Error('not valid UTF-8');
  }
  try {
    if (text) JSON.parse(text);
  } catch (error) {
    throw new Error(
      text.includes('\r')
        ? 'not JSON: a line must end in LF or CRLF, and this one holds a lone CR'
        : `not JSON: ${(error as Error).message}`,
      { cause: error },
    );
  }
  return text;
}

/** One message that names the cause, where every line would otherwise get its own. */
function refuseOtherFormats(start: Buffer): void {
  const magic = start.toString('hex', 0, 2);
  if (magic === '1f8b') throw new Error('the file is gzipped; unpack it first');
  if (/^(fffe|feff|00..|..00)$/.test(magic)) {
    throw new Error('the file is UTF-16 or binary; save it as UTF-8');
  }
  // Some of its lines would pass for rows.
  if (/^(\[ *\r?\n|\{ *\r?\n[ \t"])/.test(start.toString('utf8', 0, 64).trimStart())) {
    throw new Error('the file is JSON over several lines; put each row on one line, as jq -c does');
  }
}
