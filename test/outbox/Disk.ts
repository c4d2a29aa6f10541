import assert from 'node:assert/strict';
import { defer, map, mergeMap, NEVER, of, timer } from 'rxjs';

export const broken = new Error('the disk is broken');
export const full = Object.assign(new Error('the disk is full'), { code: 'ENOSPC' });

const isSnapshot = (key) => key.includes('-done-');

/** What outlasts a run of the model. */
export class Disk {
  /** What was deleted since the store was opened, which a crash may bring back. */
  #deleted = new Map();
  /** An append that has begun, of which a crash may leave a part. */
  #appending;

  constructor(records = [], blockBytes = 16) {
    this.blockBytes = blockBytes;
    this.records = new Map(records);
  }

  #roomFor(length) {
    return Math.ceil(length / this.blockBytes) * this.blockBytes;
  }

  get usedBytes() {
    return [...this.records.values()].reduce((sum, data) => sum + this.#roomFor(data.length), 0);
  }

  /** A power cut. Records of version 1 come back only if nothing was put since they went. */
  crash(random) {
    for (const [key, data] of this.#deleted) if (random() < 0.3) this.records.set(key, data);
    if (!this.#appending) return;
    const [key, data] = this.#appending;
    this.#append(key, data.subarray(0, Math.floor(random() * data.length)));
  }

  /**
   * Changes one byte. Gives the items that were committed with it, or `undefined` for a snapshot.
   * This reads the format as docs/outbox.md gives it, and not with the library's own code.
   */
  damage(pick) {
    const [key, data] = [...this.records][pick % this.records.size];
    const at = pick % data.length;
    this.records.set(key, data.with(at, data[at] ^ (1 + (pick % 255))));
    if (isSnapshot(key)) return undefined;
    const start = Math.max(0, data.lastIndexOf(0x1e, at));
    const end = data.indexOf(0x1e, at + 1);
    const frame = Buffer.from(data.subarray(start, end < 0 ? undefined : end)).toString();
    return [...frame.matchAll(/^\[(\d+),/gm)].map(([, number]) => Number(number));
  }

  #append(key, data) {
    this.records.set(key, new Uint8Array(Buffer.concat([this.records.get(key), data])));
  }

  /** A store that answers at once and never fails. */
  plainStore(appends = false) {
    return {
      ...(appends && { append: (key, data) => of(this.#append(key, data)) }),
      open: () => of([...this.records].map(([key, { length }]) => ({ key, bytes: length }))),
      put: (key, data) => of(void this.records.set(key, data)),
      get: (key) => of(this.records.get(key)),
      delete: (key) => of(void this.records.delete(key)),
      close: () => of(undefined),
    };
  }

  /**
   * One run's store. Each call takes effect between two random delays, each after a step at which
   * the run may crash; then nothing more happens. A call may fail before or after its effect.
   */
  storeFor(run) {
    const { storeMs, failureRate, diskBytes, appends } = run.plan;
    const store = { blockBytes: this.blockBytes, isOpen: false, calls: 0 };
    this.#deleted.clear();
    this.#appending = undefined;
    const later = (next) =>
      defer(() => {
        const delayMs = Math.floor(run.random() * storeMs);
        return delayMs ? timer(delayMs, run.scheduler) : of(0);
      }).pipe(mergeMap(() => (run.step() ? next() : NEVER)));
    const method =
      (name, effect) =>
      (...args) => {
        run.check(() => assert.equal(store.isOpen, name !== 'open', `${name} out of turn`));
        run.check(() => assert.ok(name !== 'close' || !store.calls, 'closed with calls running'));
        store.calls++;
        if (name === 'append' && !run.hasCrashed) this.#appending = args;
        return later(() => {
          const luck = name === 'close' ? 1 : run.random() / failureRate;
          const hasEffect = luck >= 1 || (luck < 0.3 && name !== 'open');
          if (name === 'append') this.#appending = undefined;
          const outcome = hasEffect ? effect(...args) : broken;
          return later(() => of(luck < 1 ? broken : outcome));
        }).pipe(
          map((outcome) => {
            store.calls--;
            if (outcome instanceof Error) throw outcome;
            return outcome;
          }),
        );
      };
    const append = method('append', (key, data) => {
      const { length } = this.records.get(key);
      const fits =
        this.usedBytes - this.#roomFor(length) + this.#roomFor(length + data.length) <= diskBytes;
      this.#append(
        key,
        fits ? data : data.subarray(0, this.#roomFor(length) - length).subarray(0, -1),
      );
      return fits ? run.onGrown() : full;
    });

    return Object.assign(store, appends && { append }, {
      open: method('open', () => {
        store.isOpen = true;
        return [...this.records].map(([key, { length }]) => ({ key, bytes: length })).reverse();
      }),
      put: method('put', (key, data) => {
        run.check(() => assert.ok(!this.records.has(key), 'a record was overwritten'));
        if (this.usedBytes + this.#roomFor(data.length) > diskBytes) return full;
        this.records.set(key, data);
        this.#deleted.delete(key);
        for (const old of this.#deleted.keys()) if (/^\d/.test(old)) this.#deleted.delete(old);
        return run.onGrown();
      }),
      get: method('get', (key) => this.records.get(key)),
      delete: method('delete', (key) => {
        if (this.records.has(key)) this.#deleted.set(key, this.records.get(key));
        this.records.delete(key);
      }),
      close: method('close', () => void (store.isOpen = false)),
    });
  }
}
