import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { check, hasMethod, type Rule } from '../base/options';
import { openReader, type Pullable, type Reader, type ReadableStreamLike } from '../intake/Reader';

const MAX_LINE_BYTES = 64 * 2 ** 20;
const LF = 0x0a;
const CR = 0x0d;
const BOM = /* @__PURE__ */ Buffer.from('\uFEFF');
const NOTHING: Buffer = /* @__PURE__ */ Buffer.alloc(0);

const isPath = (value: unknown): value is string | URL =>
  typeof value === 'string' || value instanceof URL;

const aPathOrStream: Rule = {
  accepts: 'a path or a stream of bytes',
  test: (value) =>
    isPath(value) || hasMethod(value, Symbol.asyncIterator) || hasMethod(value, 'getReader'),
};

/**
 * The lines of a UTF-8 file or stream, read only as they are asked for: a source for
 * `batchMapFrom`, or for `for await`.
 *
 * A line ends at `\n` alone. A `\r` before that is dropped, and so is a BOM at the start. Blank
 * lines are kept, so counting gives an editor's line numbers. Bytes that are not UTF-8, a line over
 * 64 MiB and a file whose lines all end in `\r` are errors, which come after the lines before them.
 *
 * @param input A path is opened anew for each reading. A stream can be read once, and is destroyed
 * when reading ends.
 *
 * @example
 * ```ts
 * import { batchMapFrom } from 'rxjs-batching';
 * import { readLines } from 'rxjs-batching/node';
 *
 * batchMapFrom(readLines('events.ndjson'), async (lines) => console.log(lines.length)).subscribe();
 * ```
 */
export function readLines(
  input: string | URL | AsyncIterable<Uint8Array> | ReadableStreamLike<Uint8Array>,
): AsyncIterable<string> {
  check('readLines', 'input', input, aPathOrStream);
  let wasRead = false;
  return {
    [Symbol.asyncIterator]() {
      if (isPath(input)) return new Lines(createReadStream(input), String(input));
      // What is left of it would pass for the whole.
      if (wasRead) throw new TypeError('readLines: a stream can be read only once; give a path');
      wasRead = true;
      return new Lines(input, 'the stream');
    },
  };
}

/** Not a generator, whose `return` would wait behind a read that may never end. */
class Lines implements AsyncIterator<string, undefined> {
  private readonly reader: Reader;
  private reading: Promise<void> | undefined = undefined;
  private isOver = false;
  private lineNumber = 1;
  private chunk = NOTHING;
  /** Where the unread part of `chunk` begins. */
  private start = 0;
  /** The part of this line that earlier chunks had, with room to grow. */
  private head = NOTHING;
  private headBytes = 0;

  constructor(
    source: Pullable<unknown>,
    private readonly name: string,
  ) {
    this.reader = openReader('readLines', source, false);
  }

  async next(): Promise<IteratorResult<string, undefined>> {
    try {
      for (;;) {
        const end = this.chunk.indexOf(LF, this.start);
        if (end >= 0) return { done: false, value: this.takeLine(end) };
        if (this.isOver) return { done: true, value: undefined };
        await (this.reading ??= this.readChunk());
      }
    } catch (error) {
      void this.return();
      throw error;
    }
  }

  return(): Promise<IteratorResult<string, undefined>> {
    if (!this.isOver) this.reader.release(false);
    this.isOver = true;
    this.chunk = this.head = NOTHING;
    return Promise.resolve({ done: true, value: undefined });
  }

  private async readChunk(): Promise<void> {
    this.addToHead(this.chunk.length);
    this.chunk = NOTHING;
    const result = (await this.reader.iterator.next()) as IteratorResult<unknown, undefined>;
    this.reading = undefined;
    if (this.isOver) return;
    this.start = 0;
    if (result.done) {
      this.isOver = true;
      this.reader.release(true);
      // The last line may lack its end. A BOM alone is no line.
      if (this.headBytes > this.bomBytes(this.head)) this.chunk = Buffer.of(CR, LF);
    } else if (ArrayBuffer.isView(result.value)) {
      const { buffer, byteOffset, byteLength } = result.value;
      this.chunk = Buffer.from(buffer, byteOffset, byteLength);
    } else {
      throw new TypeError('readLines: the stream must give bytes; open it without an encoding');
    }
  }

  private takeLine(end: number): string {
    let line;
    if (this.headBytes === 0) {
      line = this.decode(this.chunk, this.start, end);
    } else {
      this.addToHead(end);
      line = this.decode(this.head, 0, this.headBytes);
      this.head = NOTHING;
      this.headBytes = 0;
    }
    // A file whose lines end in CR alone would pass for one long line.
    if (this.isOver && this.lineNumber === 1 && line.includes('\r')) {
      throw new TypeError(this.about('has a CR but no LF; a line must end in LF or CRLF'));
    }
    this.start = end + 1;
    this.lineNumber++;
    return line;
  }

  private addToHead(end: number): void {
    const bytes = this.headBytes + end - this.start;
    // A BOM and a CR may yet come off.
    if (bytes > MAX_LINE_BYTES + BOM.length + 1) throw this.tooLong();
    if (bytes > this.head.length) this.head = Buffer.concat([this.head], 2 * bytes);
    this.chunk.copy(this.head, this.headBytes, this.start, end);
    this.headBytes = bytes;
  }

  /** Each line is decoded by itself: a slice of a longer string would keep all of that alive. */
  private decode(bytes: Buffer, start: number, end: number): string {
    start += this.bomBytes(bytes);
    if (end > start && bytes[end - 1] === CR) end--;
    if (end - start > MAX_LINE_BYTES) throw this.tooLong();
    const line = bytes.toString('utf8', start, end);
    // Decoding puts U+FFFD for bad bytes, but a sound line may have one too.
    if (line.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end))) {
      throw new TypeError(this.about('is not UTF-8; unpack it, or save it as UTF-8'));
    }
    return line;
  }

  private bomBytes(bytes: Buffer): number {
    return this.lineNumber === 1 && BOM.equals(bytes.subarray(0, BOM.length)) ? BOM.length : 0;
  }

  private tooLong(): Error {
    return new RangeError(this.about('is over 64 MiB; a line must end in LF or CRLF'));
  }

  private about(problem: string): string {
    return `readLines: line ${this.lineNumber} of ${this.name} ${problem}`;
  }
}
