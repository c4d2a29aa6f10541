import { finalize, map, mergeMap, NEVER, of, throwError, timer } from 'rxjs';
import { marbles } from 'rxjs-marbles/jest';
import { batchMap, BatchMetrics } from '../../src';
import { toMarbles, toTimeline } from './timeline';
import { watchTimers } from './timers';

/** What `#` stands for, unless a test says otherwise. */
export const boom = new Error('boom');

/** A `sizeOf` for the given sizes; any other item takes `others`. */
export const sizes =
  (bytes, others = 1) =>
  (item) =>
    bytes[item] ?? others;

/** A `key` that puts lower-case letters, upper-case letters and digits in three lanes. */
export const byKind = (item) =>
  /[a-z]/.test(item) ? 'lower' : /\d/.test(item) ? 'digit' : 'upper';

const orItself = (values) => new Proxy(values, { get: (_, marble) => values[marble] ?? marble });

/**
 * A marble test's view of the operators that it runs. Items are single characters, and a frame is
 * a millisecond. Wherever marbles are taken, so is a timeline (see `toMarbles`).
 */
class Scenario {
  #log = { writes: [], aborts: [], reads: [], warnings: [], drops: new Map() };
  #expected = { drops: [] };
  #timers = watchTimers();
  #metrics;
  #flows = 0;
  #endings = [];
  /** The `error` of each dropped item. */
  dropErrors = {};

  constructor(m, metrics) {
    this.m = m;
    this.#metrics = metrics;
  }

  get now() {
    return this.m.scheduler.now();
  }

  hot(diagram, values = {}, error = boom) {
    return this.m.hot(toMarbles(diagram), orItself(values), error);
  }

  cold(diagram, values = {}, error = boom) {
    return this.m.cold(toMarbles(diagram), orItself(values), error);
  }

  /** A hot Observable of `t` for true and `f` for false. */
  flags(diagram) {
    return this.hot(diagram, { t: true, f: false });
  }

  at(frame, action) {
    this.m.scheduler.schedule(action, frame);
  }

  /** Expects `read()` to give these values at these frames. */
  sample(read, byFrame) {
    for (const [frame, value] of Object.entries(byFrame)) {
      this.at(Number(frame), () => expect({ [frame]: read() }).toEqual({ [frame]: value }));
    }
  }

  /** The given options, with callbacks that log drops and warnings. */
  options(options = {}) {
    const { drops, warnings } = this.#log;
    return {
      metrics: this.#metrics,
      onDrop: ({ items, reason, error }) => {
        expect(items).not.toEqual([]);
        const when = `${reason}@${this.now}`;
        drops.set(when, (drops.get(when) ?? '') + items.join(''));
        for (const item of items) this.dropErrors[item] = error;
      },
      onWarning: ({ dropped }) => warnings.push(`${dropped}@${this.now}`),
      ...options,
    };
  }

  /**
   * A write that takes `ms`, emits its first item and completes; 0 is synchronous and Infinity
   * hangs. `plans` gives other times, or Observables, for the first attempts at certain batches.
   */
  write(ms, plans = {}) {
    const { writes, aborts } = this.#log;
    const tries = {};
    return (batch, { signal }) => {
      const name = [batch].flat().join('');
      writes.push(`${name}@${this.now}`);
      signal.addEventListener('abort', () => aborts.push(`${name}@${this.now}`));
      tries[name] = (tries[name] ?? 0) + 1;
      const plan = [plans[name]].flat()[tries[name] - 1] ?? ms;
      if (typeof plan !== 'number') return plan;
      if (plan === Infinity) return NEVER;
      return plan ? timer(plan, this.m.scheduler).pipe(map(() => name[0])) : of(name[0]);
    };
  }

  /** An attempt that fails after `ms`. */
  fails(ms, error = boom) {
    const failure = throwError(() => error);
    return ms ? timer(ms, this.m.scheduler).pipe(mergeMap(() => failure)) : failure;
  }

  /** An iterable that logs each read: the item, `|` for its end and `!` for an early release. */
  iterable(items) {
    const read = (what) => this.#log.reads.push([what, this.now]);
    return {
      *[Symbol.iterator]() {
        let ending = '!';
        try {
          for (const item of items) {
            read(item);
            yield item;
          }
          ending = '|';
        } finally {
          read(ending);
        }
      },
    };
  }

  /**
   * Runs `source` through an operator and expects `result`, and `subs` of the source. Without a
   * `source`, `subject` is the Observable itself. `unsub` is the subscriber's own timeline, and
   * `batches` names the arrays in `result`. The rest is as for `expect`.
   */
  flow(subject, { source, subs, unsub, result, values = {}, batches = {}, error = boom, ...logs }) {
    let observable = subject;
    if (source !== undefined) {
      const source$ = typeof source === 'string' ? this.hot(source, values) : source;
      observable = source$.pipe(subject);
      this.expectSubs(source$, subs);
    }
    const results = { ...values };
    for (const [marble, items] of Object.entries(batches)) results[marble] = [...items];
    const expected = toMarbles(result, results);
    this.#flows++;
    this.m
      .expect(observable.pipe(finalize(() => this.#endings.push(this.now))), toMarbles(unsub))
      .toBeObservable(expected, orItself(results), error);
    this.expect(logs);
  }

  expectSubs(observable, subs) {
    this.m.expect(observable).toHaveSubscriptions([subs].flat().map((sub) => toMarbles(sub)));
  }

  /**
   * Expects whole logs, over all of the test's flows: `writes` and `aborts` (`'ab@0 c@10'`),
   * `reads`, `warnings` (`'2@50'`), `timers` and `watchdog` (`'0-50'`) and `drops` (`['xy overload@50']`).
   * Unless it says otherwise, every test expects no drops.
   */
  expect(logs) {
    Object.assign(this.#expected, logs);
  }

  run(body) {
    try {
      const after = body(this);
      this.m.flush();
      this.#verify();
      after?.();
    } finally {
      this.#timers.stop();
    }
  }

  #verify() {
    const { writes, aborts, reads, warnings, drops } = this.#log;
    expect({
      writes: writes.join(' '),
      aborts: aborts.join(' '),
      reads: toTimeline(reads),
      warnings: warnings.join(' '),
      timers: this.#timers.spans(),
      watchdog: this.#timers.watchdogs(),
      drops: [...drops].map(([when, items]) => `${items} ${when}`).sort(),
    }).toMatchObject({ ...this.#expected, drops: [...this.#expected.drops].sort() });

    if (!this.#flows || this.#endings.length < this.#flows) return;
    expect(this.#timers.lastEnd()).toBeLessThanOrEqual(Math.max(...this.#endings));
    if (!this.#metrics) return;
    const {
      submitted,
      processed,
      dropped,
      kept = 0,
      heldItems,
      heldBytes,
    } = this.#metrics.snapshot();
    expect([submitted - processed - dropped - kept, heldItems, heldBytes]).toEqual([0, 0, 0]);
  }
}

/**
 * A test in virtual time. It runs twice, since attaching metrics must change nothing. Once all its
 * flows have ended, no timer may be left and the metrics must balance. If `body` returns a
 * function, that is called at the end of time.
 */
export function test(name, body) {
  it(name, () => {
    for (const metrics of [undefined, new BatchMetrics()]) {
      marbles((m) => new Scenario(m, metrics).run(body))();
    }
  });
}

/** `batchMap` as most tests want it: logging, and dropping when it is overloaded. */
export const dropping = (t, write, options) =>
  batchMap(write, t.options({ whenOverloaded: 'drop', ...options }));
