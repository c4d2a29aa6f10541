import { noop } from 'rxjs';
import { check, hasMethod, type Rule } from '../base/options';
import { kindOf } from '../size/kindOf';

/** A web `ReadableStream`, as far as it is used here. Node's and the DOM's types both fit. */
export interface ReadableStreamLike<T> {
  getReader(): {
    read(): PromiseLike<{ done: boolean; value?: T | undefined }>;
    cancel(): PromiseLike<unknown>;
    releaseLock(): void;
  };
  /** Overloads are paired from the last, and from that of a real stream TypeScript 5 infers bytes. */
  getReader(options?: never): unknown;
}

/** What `batchMapFrom` can pull from. A Node `Readable` is an `AsyncIterable`. */
export type Pullable<T> = Iterable<T> | AsyncIterable<T> | ReadableStreamLike<T>;

/** A {@link Pullable}, or a function that makes one for each subscription. */
export type PullSource<T> = Pullable<T> | ((signal: AbortSignal) => Pullable<T>);

/** Any kind of source, opened. */
export interface Reader {
  readonly isAsync: boolean;
  readonly iterator: { next(): unknown };
  /** Lets go of the source, without waiting for a pending read or for the source to clean up. */
  release(isDone: boolean): void;
}

/** Generators, web streams and `readline`s that were released early. Read again, they would pass for complete. */
const abandoned = /* @__PURE__ */ new WeakSet();

const isPullable = (value: unknown) =>
  ['getReader', Symbol.asyncIterator, Symbol.iterator].some((name) => hasMethod(value, name));

const isReadline = (value: unknown): value is { close(): void } =>
  hasMethod(value, 'question') && hasMethod(value, 'close');

/** A `readline` interface reads from the moment that it is made, so it may have lost lines by now. */
export const aPullSource: Rule = {
  accepts:
    'an iterable, an async iterable, a ReadableStream or a function that returns one (for an Observable, use batchMap; for a readline interface, readLines from rxjs-batching/node)',
  test: (value) => typeof value === 'function' || (isPullable(value) && !isReadline(value)),
};

/** `isOwn` is whether the source was made for this subscription alone. */
export function openReader<T>(caller: string, source: Pullable<T>, isOwn: boolean): Reader {
  const accepts = 'an iterable, an async iterable or a ReadableStream';
  check(caller, "the source function's result", source, { accepts, test: isPullable });
  if (abandoned.has(source)) {
    throw new TypeError(
      `${caller}: the source was released before its end; to subscribe again, give a function that makes a new one`,
    );
  }
  const lines = isReadline(source) ? source : undefined;
  const { isAsync, iterator, release } = open(source);
  const isOneShot = !!lines || /^((Async)?Generator|ReadableStream)$/.test(kindOf(source));
  return {
    isAsync,
    iterator,
    release: (isDone) => {
      if (isOneShot && !isDone) abandoned.add(source);
      release();
      if (isOwn) lines?.close();
    },
  };
}

function open<T>(source: Pullable<T>) {
  // Before async iteration, which for a web stream cannot be ended during a read.
  if (hasMethod(source, 'getReader')) {
    const reader = (source as ReadableStreamLike<T>).getReader();
    const release = () => {
      reader.cancel().then(undefined, noop);
      reader.releaseLock();
    };
    return { isAsync: true, iterator: { next: () => reader.read() }, release };
  }

  if (hasMethod(source, Symbol.asyncIterator)) {
    const iterator = (source as AsyncIterable<T>)[Symbol.asyncIterator]();
    const stream = isNodeStream(source) ? source : undefined;
    // Its iterator listens only from the first read on, and gives an earlier error then.
    stream?.on('error', noop);
    const release = () => {
      Promise.resolve(iterator.return?.()).catch(noop);
      // `return` waits its turn behind a pending read; this does not.
      stream?.destroy();
    };
    return { isAsync: true, iterator, release };
  }

  const iterator = (source as Iterable<T>)[Symbol.iterator]();
  return { isAsync: false, iterator, release: () => void iterator.return?.() };
}

interface NodeStream {
  on(event: 'error', listener: () => void): unknown;
  destroy(): unknown;
}

function isNodeStream(source: unknown): source is NodeStream {
  return hasMethod(source, 'destroy') && hasMethod(source, 'on');
}
