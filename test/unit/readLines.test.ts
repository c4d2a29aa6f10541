import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { retry, take } from 'rxjs';
import { batchMapFrom } from '../../src';
import { readLines } from '../../src/node';
import { collect, echo, failingOnce, oneByOne, streamOf } from '../support/lines';

const MiB = 2 ** 20;
const folder = mkdtempSync(join(tmpdir(), 'readLines-'));
afterAll(() => rmSync(folder, { recursive: true }));

function fileOf(content) {
  const path = join(folder, 'lines.txt');
  writeFileSync(path, content);
  return path;
}

/** The lines, and then the message of the error if there is one. */
async function read(input) {
  const lines = [];
  try {
    for await (const line of readLines(input)) lines.push(line);
  } catch (error) {
    lines.push(error.message);
  }
  return lines;
}

describe('readLines', () => {
  it.each([
    ['', []],
    ['\uFEFF', []],
    ['\n', ['']],
    ['a', ['a']],
    ['a\n\nb\n', ['a', '', 'b']],
    ['a\r\n\r\nb\r\n', ['a', '', 'b']],
    ['a\r\r\nb\r', ['a\r', 'b\r']],
    ['\uFEFFa\n\uFEFFb', ['a', '\uFEFFb']],
    ['a\u2028b\u2029c\rd\u0085e\n', ['a\u2028b\u2029c\rd\u0085e']],
    ['\uFFFD\n', ['\uFFFD']],
  ])('reads %j as %j', async (text, lines) => {
    expect(await read(fileOf(text))).toEqual(lines);
  });

  it.each(['a\rb\r', 'a\rb', 'a\r'])('does not take %j for one line', async (text) => {
    expect(await read(fileOf(text))).toEqual([expect.stringContaining('has a CR but no LF')]);
  });

  it('gives the same lines wherever the reads end', async () => {
    const text = fc
      .string({ unit: fc.constantFrom(...'a\r\n\né日😀\uFEFF\u2028') })
      .filter((text) => text.includes('\n') || !text.includes('\r'));
    const sizes = fc.array(fc.nat(6));
    await fc.assert(
      fc.asyncProperty(text, sizes, async (text, sizes) => {
        const bytes = Buffer.from(text);
        let at = 0;
        const chunks = [...sizes, bytes.length].map((size) => bytes.subarray(at, (at += size)));
        const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
        if (lines.at(-1) === '') lines.pop();
        expect(await read(streamOf(...chunks))).toEqual(lines);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('takes a file URL, a web stream, and a source that fills one buffer again', async () => {
    async function* refilling() {
      const buffer = Buffer.alloc(2);
      for (const text of ['ab', 'c\n']) yield buffer.fill(text);
    }
    expect(await read(pathToFileURL(fileOf('abc')))).toEqual(['abc']);
    expect(await read(new Blob(['abc']).stream())).toEqual(['abc']);
    expect(await read(refilling())).toEqual(['abc']);
  });

  it('answers calls of next that overlap in order', async () => {
    const lines = readLines(streamOf('a', '\nb\nc', 'c'))[Symbol.asyncIterator]();
    const results = await Promise.all([1, 2, 3, 4].map(() => lines.next()));
    expect(results.map(({ value }) => value)).toEqual(['a', 'b', 'cc', undefined]);
  });

  it.each([
    ['Latin-1', Buffer.from('a\ncafé\nb', 'latin1'), ['a']],
    ['a character that is cut off', Buffer.from('a\n日').subarray(0, -1), ['a']],
    ['UTF-16', Buffer.from('\uFEFFa\nb', 'utf16le'), []],
    ['gzip', gzipSync('a\nb'), []],
  ])('names the line and the file that has %s', async (_, bytes, before) => {
    const path = fileOf(bytes);
    const message = `line ${before.length + 1} of ${path} is not UTF-8`;
    expect(await read(path)).toEqual([...before, expect.stringContaining(message)]);
  });

  it('takes a line of 64 MiB, and not a byte more', async () => {
    const longest = Buffer.alloc(64 * MiB, 'x');
    const [first, second] = await read(streamOf('\uFEFF', longest, '\r', '\n', longest, 'x\n'));
    expect(first.length).toBe(64 * MiB);
    expect(second).toMatch(/line 2 of the stream is over 64 MiB/);
  });

  it('stops reading a line that never ends, and destroys its stream', async () => {
    const chunk = Buffer.alloc(MiB, 'x');
    const endless = new Readable({ read: () => endless.push(chunk) });
    expect(await read(endless)).toEqual([expect.stringMatching(/over 64 MiB/)]);
    expect(endless.destroyed).toBe(true);
  });

  it('does not give the start of a line whose stream broke', async () => {
    async function* breaking() {
      yield Buffer.from('a\nb');
      throw new Error('broken');
    }
    expect(await read(breaking())).toEqual(['a', 'broken']);
  });

  it('refuses what is neither a path nor a stream of bytes', async () => {
    expect(() => readLines(undefined)).toThrow('input must be a path or a stream of bytes');
    expect(await read(streamOf('a').setEncoding('utf8'))).toEqual([
      expect.stringMatching(/without an encoding/),
    ]);
  });
});

describe('readLines as a source', () => {
  it('errors the stream if the file is missing', async () => {
    const copy$ = batchMapFrom(readLines(join(folder, 'missing')), echo);
    await expect(collect(copy$)).rejects.toMatchObject({ code: 'ENOENT' });
  });

  it('reads a path from its start for each subscription', async () => {
    const copy$ = batchMapFrom(readLines(fileOf('a\nb\nc')), failingOnce(), oneByOne);
    expect(await collect(copy$.pipe(retry(1)))).toEqual(['a', 'b', 'c']);
  });

  it('does not take a stream for complete when it is subscribed again', async () => {
    const copy$ = batchMapFrom(readLines(streamOf('a\nb\nc')), failingOnce(), oneByOne);
    await expect(collect(copy$.pipe(retry(1)))).rejects.toThrow('only once');
  });

  it('destroys a silent stream at once when the subscriber leaves', async () => {
    const input = new PassThrough();
    input.write('a\n');
    expect(await collect(batchMapFrom(readLines(input), echo, oneByOne).pipe(take(1)))).toEqual([
      'a',
    ]);
    expect(input.destroyed).toBe(true);
  });
});
