import {
  catchError,
  EMPTY,
  finalize,
  from,
  ignoreElements,
  map,
  noop,
  type Observable,
  of,
  reduce,
  takeUntil,
  takeWhile,
  timer,
} from 'rxjs';
import { hasMethod } from '../base/options';

const EXCERPT_BYTES = 1024;
/** Past either of these, a new connection costs less than reading to the end to keep this one. */
const DRAIN_BYTES = 64 * 1024;
const DRAIN_MS = 500;

/** A Node `Readable`, as far as it is used here. */
interface NodeStream extends AsyncIterable<Uint8Array> {
  readonly readableFlowing: boolean | null;
  destroy(): unknown;
}

/** The first KiB of a body as text, in whichever form the client holds it. It never errors. */
export function excerptOf(body: unknown): Observable<string> {
  const chunks = chunksOf(hasMethod(body, 'stream') ? (body as Blob).stream() : body);
  const add = (start: number[], chunk: Uint8Array) => [
    ...start,
    ...chunk.subarray(0, EXCERPT_BYTES - start.length),
  ];
  return (chunks ?? of(bytesOf(body))).pipe(
    reduce(add, []),
    // With `stream`, a character that the cut goes through is left out.
    map((start) => new TextDecoder().decode(Uint8Array.from(start), { stream: true })),
  );
}

/** Frees the connection of a body that no one reads. It never errors. */
export function drain(body: unknown): Observable<never> {
  return chunksOf(body)?.pipe(ignoreElements()) ?? EMPTY;
}

/** Undefined unless the body is a stream. One that has a reader is that reader's to free. */
function chunksOf(body: unknown): Observable<Uint8Array> | undefined {
  if (hasMethod(body, 'getReader')) {
    if ((body as ReadableStream).locked) return EMPTY;
    const reader = (body as ReadableStream<Uint8Array>).getReader();
    // Not awaited: the cancelling of a cloned body is over only when the clone is.
    const cancel = () => void reader.cancel().catch(noop);
    const next = () => reader.read() as Promise<IteratorResult<Uint8Array>>;
    return bounded({ [Symbol.asyncIterator]: () => ({ next }) }, cancel);
  }
  if (!hasMethod(body, 'pipe')) return undefined;
  const stream = body as NodeStream;
  return stream.readableFlowing === null ? bounded(stream, () => stream.destroy()) : EMPTY;
}

function bounded(chunks: AsyncIterable<Uint8Array>, cancel: () => void): Observable<Uint8Array> {
  let bytes = 0;
  return from(chunks).pipe(
    // A body that breaks off leaves the status as true as it was.
    catchError(() => EMPTY),
    takeWhile((chunk) => (bytes += chunk.length) <= DRAIN_BYTES, true),
    takeUntil(timer(DRAIN_MS)),
    finalize(cancel),
  );
}

function bytesOf(body: unknown): Uint8Array {
  if (body instanceof ArrayBuffer) return new Uint8Array(body);
  if (ArrayBuffer.isView(body)) return body as Uint8Array;
  // No character takes less than a byte, so the rest need not be encoded.
  return new TextEncoder().encode(textOf(body).slice(0, EXCERPT_BYTES));
}

/** Some clients have parsed a JSON body by the time that they hand it over. */
function textOf(body: unknown): string {
  if (typeof body === 'string') return body;
  if (body === null || body === undefined) return '';
  try {
    return JSON.stringify(body);
  } catch {
    // JSON can be nested too deeply to print, and still parse.
    return '';
  }
}
