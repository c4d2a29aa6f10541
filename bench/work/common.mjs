import assert from 'node:assert/strict';
import { Transform, Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { of, Subject } from 'rxjs';
import { BatchMetrics } from '../../dist/index.mjs';

export const ITEM_BYTES = 100;
export const PASS_ITEMS = 20_000;

/** Made beforehand and used over and over, so that making items is part of no figure. */
export const items = Array.from({ length: 1000 }, (_, id) => ({ id, bytes: ITEM_BYTES }));
export const sizeOf = (item) => item.bytes;

/** No item limit is set this low, so batches of `size` prove that the byte limit cut them. */
export const byBytes = ({ size, metrics }) => ({
  maxBytes: size * ITEM_BYTES,
  sizeOf,
  metrics: metrics && new BatchMetrics(),
});

/** What a write returns. */
export const results = { sync: () => of(true), promise: () => Promise.resolve(true) };

/** The far end of every contender. It counts items, and checks the size of the batches. */
export class Sink {
  #items = 0;
  #largest = 0;

  constructor(size, result = results.promise) {
    this.size = size;
    this.write = (batch) => (this.take(batch), result());
    this.writeOne = () => (this.#items++, result());
  }

  take = (batch) => {
    this.#items += batch.length;
    if (batch.length > this.#largest) this.#largest = batch.length;
  };

  get delivered() {
    if (this.size) assert.equal(this.#largest, this.size, 'batches must be of the agreed size');
    return this.#items;
  }
}

/** Subscribes, and resolves on completion. */
export const finished = (observable, next) =>
  new Promise((complete, error) => observable.subscribe({ next, error, complete }));

/** Pushes `count` items in bursts, with a turn of the event loop after each for writes to settle. */
export async function feed(target, { count = PASS_ITEMS, burst = 10_000, values = items } = {}) {
  for (let sent = 0; sent < count; sent += burst) {
    pushBurst(target, values, Math.min(burst, count - sent));
    await nextTurn();
  }
}

function pushBurst(target, values, burst) {
  for (let sent = 0; sent < burst; sent += values.length) {
    for (let at = 0; at < values.length; at++) target.next(values[at]);
  }
}

/** Feeds a Subject to whatever `connect` subscribes to it, and waits for the end. */
export async function throughSubject(connect, load) {
  const source = new Subject();
  await Promise.all([connect(source), feed(source, load).then(() => source.complete())]);
}

/** The stages of a Node pipeline that writes batches of `size` items. */
export function nodeStages(size, write, options) {
  let batch = [];
  const batching = new Transform({
    objectMode: true,
    ...options,
    transform(item, _, done) {
      if (batch.push(item) < size) return done();
      const full = batch;
      batch = [];
      done(null, full);
    },
    flush: (done) => done(null, batch.length ? batch : undefined),
  });
  const writing = new Writable({
    objectMode: true,
    ...options,
    write: (full, _, done) => void write(full).then(() => done(), done),
  });
  return [batching, writing];
}
