import { appendFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { workerData } from 'piscina';

/** Runs in a worker thread. Gzip members that follow each other read back as one file. */
export default function compress(lines) {
  appendFileSync(workerData.file, gzipSync(lines.join('\n') + '\n'));
  return lines.length;
}
