/**
 * Compares `heapBytes` with the memory that values really retain.
 *
 *   npm run build && node bench/heap-accuracy.mjs
 *
 * Each kind of data is built in a process of its own and weighed between full collections. The
 * exit code is 1 if one of the four ordinary shapes is off by more than 15%.
 */
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { shapes } from './shapes.mjs';

const TOLERANCE = 0.15;
const SAMPLE_BYTES = 32 * 2 ** 20;
const script = fileURLToPath(import.meta.url);

const row = shapes['flat rows'];
const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const parsed = (value) => JSON.parse(JSON.stringify(value));
const filler = (length, index) => Buffer.alloc(length, `${index} `).toString();
const sharedText = filler(1000, 0);

class Sealed {
  #text;
  constructor(text) {
    this.#text = text;
  }
  get text() {
    return this.#text;
  }
}

/** Data without a target, chosen to show where the estimate holds and where it does not. */
const otherShapes = {
  'rows with a Date': (i) => Object.assign(row(i), { createdAt: new Date(i * 1e9) }),
  'arrays of 100 doubles': (i) => parsed(range(100, (at) => i + at + 0.5)),
  'Maps of 20 strings': (i) => new Map(range(20, (at) => [at, filler(40, i + at)])),
  'Uint8Arrays of 4 KiB': () => new Uint8Array(4096),
  'rows of repeated short strings': (i) =>
    parsed({ id: i, level: 'info', region: 'eu', os: 'ios' }),
  'rows that share a 1 KB string': (id) => ({ id, text: sharedText }),
  'short strings with a late wide character': (i) => parsed(`${filler(28, i)} 日本`),
  'objects of 200 keys': (i) => parsed(Object.fromEntries(range(200, (at) => [`k${at}`, i]))),
  'objects with keys of their own': (i) => parsed({ [`user-${i}`]: 1, [`order-${i}`]: 2 }),
  'arrays of 3 grown by push': (i) => [i, i, i].reduce((list, n) => (list.push(n), list), []),
  '100 characters sliced from 10 KB': (i) => filler(10_000, i).slice(0, 100),
  '100-byte views of 10 KB': () => new Uint8Array(10_000).subarray(0, 100),
  '1 KB in a private field': (i) => new Sealed(filler(1000, i)),
};

function retained() {
  // The second collection waits for the first one's sweep of buffers.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function weigh(make, count) {
  const values = range(count, () => null);
  const before = retained();
  for (let index = 0; index < count; index++) values[index] = make(index);
  return { values, realBytes: (retained() - before) / count };
}

async function measure(shape) {
  const { heapBytes } = await import('../dist/index.mjs');
  const make = shapes[shape] ?? otherShapes[shape];
  const trialBytes = Math.max(200, weigh(make, 2000).realBytes);
  const { values, realBytes } = weigh(make, Math.ceil(SAMPLE_BYTES / trialBytes));
  const estimatedBytes = values.reduce((sum, value) => sum + heapBytes(value), 0) / values.length;
  return { shape, realBytes, estimatedBytes, error: estimatedBytes / realBytes - 1 };
}

/**
 * Returns `{ shape, realBytes, estimatedBytes, error, met }` for each shape: mean bytes a value,
 * the relative error, and whether that is within the target (undefined where there is none).
 */
export function heapAccuracy(names = Object.keys({ ...shapes, ...otherShapes })) {
  return names.map((shape) => {
    const figures = JSON.parse(execFileSync(process.execPath, ['--expose-gc', script, shape]));
    return { ...figures, met: shape in shapes ? Math.abs(figures.error) <= TOLERANCE : undefined };
  });
}

function report() {
  const figures = heapAccuracy();
  const percent = new Intl.NumberFormat('en', { style: 'percent', signDisplay: 'exceptZero' });
  console.log(`Node ${process.version}, ${process.arch}\n`);
  console.log('| Data | Retained (B) | heapBytes (B) | Error |\n| --- | --: | --: | --: |');
  for (const { shape, realBytes, estimatedBytes, error, met } of figures) {
    const cells = [shape, Math.round(realBytes), Math.round(estimatedBytes), percent.format(error)];
    console.log(`| ${cells.join(' | ')}${met === false ? ' MISSED' : ''} |`);
  }
  if (figures.some(({ met }) => met === false)) process.exitCode = 1;
}

if (process.argv[1] === script) {
  if (process.argv[2]) console.log(JSON.stringify(await measure(process.argv[2])));
  else report();
}
