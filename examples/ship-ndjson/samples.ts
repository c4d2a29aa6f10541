import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Input } from './shipment';

/** No one row count suits them all: 1,000 rows are 200 kB of clicks, and 400 MB of scans. */
const KINDS = [
  { name: 'clicks', share: 0.01, minBytes: 100, maxBytes: 300 },
  { name: 'logs', share: 0.04, minBytes: 200, maxBytes: 4000 },
  { name: 'orders', share: 0.1, minBytes: 1000, maxBytes: 20_000 },
  { name: 'emails', share: 0.15, minBytes: 100, maxBytes: 300_000 },
  { name: 'traces', share: 0.15, minBytes: 10_000, maxBytes: 100_000 },
  { name: 'pages', share: 0.15, minBytes: 30_000, maxBytes: 200_000 },
  { name: 'reports', share: 0.2, minBytes: 100_000, maxBytes: 400_000 },
  { name: 'scans', share: 0.2, minBytes: 200_000, maxBytes: 700_000 },
];
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const CHUNK_BYTES = 256 * 1024;

/** Writes the same files every time, in a temporary folder that goes when the process does. */
export async function generate(totalBytes: number, signal: AbortSignal): Promise<Input[]> {
  const folder = mkdtempSync(join(tmpdir(), 'ship-ndjson-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const inputs: Input[] = [];
  for (const kind of KINDS) {
    const name = `${kind.name}.ndjson`;
    const path = join(folder, name);
    await pipeline(chunks(kind, totalBytes * kind.share), createWriteStream(path), { signal });
    inputs.push({ name, path });
  }
  return inputs;
}

function* chunks({ name, minBytes, maxBytes }: (typeof KINDS)[number], fileBytes: number) {
  const filler = ''.padEnd(maxBytes, 'lorem ipsum ');
  let chunk = '';
  for (let id = 1, written = 0; written < fileBytes; id++) {
    // Multiples of the golden ratio spread evenly, here over each order of magnitude.
    const rowBytes = minBytes * (maxBytes / minBytes) ** ((id * GOLDEN_RATIO) % 1);
    const head = `{"id":${id},"kind":"${name}","body":"`;
    const row = `${head}${filler.slice(0, rowBytes - head.length - 2)}"}\n`;
    written += row.length;
    chunk += row;
    if (chunk.length >= CHUNK_BYTES || written >= fileBytes) {
      yield chunk;
      chunk = '';
    }
  }
}
