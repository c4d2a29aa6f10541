import assert from 'node:assert/strict';
import { BehaviorSubject, map, NEVER, of, Subject, timer, VirtualTimeScheduler } from 'rxjs';
import {
  AdaptiveLimiter,
  BatchMetrics,
  MemoryBudget,
  RateLimiter,
  RetryableError,
} from '../../src';
import { durableBatchMap, DurableQueue } from '../../src/outbox';
import { broken, full } from './Disk';

const refused = Object.assign(new Error('refused for good'), { status: 400 });
const sourceError = new Error('the source failed');
const LIMITERS = {
  rate: (scheduler) => new RateLimiter({ writes: 2, items: 30, perMs: 20, scheduler }),
  adaptive: (scheduler) => new AdaptiveLimiter({ max: 4, scheduler }),
};

/** An item is its number and some padding. */
export const itemOf = (number) => [number, 'x'.repeat((number * 7) % 40)];
export const numbersOf = (items) => items.map(([number]) => number);
export const isSorted = (numbers) => numbers.every((it, at) => !at || numbers[at - 1] < it);

/** One process's life: an outbox in either form, from its start until it ends or crashes. */
export class Run {
  scheduler = new VirtualTimeScheduler();
  steps = 0;
  hasCrashed = false;
  submitted = [];
  stored = [];
  /** In the order in which their writes succeeded. */
  delivered = [];
  /** Given to `onDrop`, or deleted by a call that has returned. */
  givenUp = new Set();
  /** Those that a call may have deleted. */
  unwanted = new Set();
  warnings = [];
  #metrics = new BatchMetrics();
  #budget;
  #source = new Subject();
  #flushes = new Subject();
  #paused = new BehaviorSubject(false);
  #subscription;
  #queue;
  #isOver = false;
  #faults = [];
  #written = [];
  #settled = new Set();
  #hasRetried = false;
  /** Upkeep may pass the limit of a tiny store, and a store may be over it from the start. */
  #limitBytes;

  /** `history` has the `disk`, the `random` numbers, the items that are `owed`, and their `ids`. */
  constructor(history, plan) {
    Object.assign(this, { history, plan, random: history.random });
    this.#budget = plan.budgetBytes && new MemoryBudget({ bytes: plan.budgetBytes });
  }

  /** Counts something that the world can see, and says whether the process lives to do it. */
  step() {
    if (this.steps++ === this.plan.crashAtStep) this.hasCrashed = true;
    return !this.hasCrashed;
  }

  /** Keeps a failed assertion from being taken for an error of the store or the write. */
  check(assertion) {
    try {
      if (!this.hasCrashed) assertion();
    } catch (fault) {
      this.#faults.push(fault);
    }
  }

  onGrown() {
    const { usedBytes } = this.history.disk;
    this.check(() => assert.ok(usedBytes <= this.#limitBytes, `${usedBytes} is over the limit`));
  }

  play() {
    const { disk } = this.history;
    const { maxStoredBytes } = this.plan.options;
    // In so small a store, snapshots of many records, or those of failed puts, outgrow their room.
    const upkeep = disk.records.size < 20 && !this.plan.failureRate ? 0 : maxStoredBytes / 2;
    const keepsLimit = maxStoredBytes >= 16_384 && disk.usedBytes < maxStoredBytes * 0.8;
    this.#limitBytes = keepsLimit ? maxStoredBytes + upkeep : Infinity;
    const store = disk.storeFor(this);
    const options = this.#options(store);
    const end = () => (this.#isOver = true);
    const error = (cause) => {
      end();
      if (cause.code !== 'grace' || !this.plan.dropMs) this.check(() => assertExpected(cause));
    };
    if (this.plan.isQueue) {
      const none = { whenFailed: undefined, graceMs: undefined };
      const given = Object.entries({ ...options, ...none }).filter(([, it]) => it !== undefined);
      const queue = (this.#queue = new DurableQueue(this.#write, Object.fromEntries(given)));
      this.#subscription = this.#source.subscribe((item) => queue.add(item));
      this.#subscription.add(() => queue.close().subscribe({ complete: end, error }));
      queue.entries$.subscribe((entries) => this.#noteIds(entries));
    } else {
      const outbox$ = this.#source.pipe(durableBatchMap(this.#write, options));
      this.#subscription = outbox$.subscribe({ complete: end, error });
    }
    let atMs = 0;
    for (const [afterMs, action] of [...this.plan.actions, [5, this.plan.ending]]) {
      this.scheduler.schedule(() => this.#act(action), (atMs += afterMs));
    }
    this.scheduler.schedule(() => this.hasCrashed && this.#subscription.unsubscribe(), atMs);
    this.scheduler.maxFrames = 600_000;
    this.scheduler.flush();
    if (this.#faults.length) throw this.#faults[0];
    if (this.hasCrashed) disk.crash(this.random);
    else this.#checkEnding(store);
    return this;
  }

  #options(store) {
    return {
      ...this.plan.options,
      store,
      scheduler: this.scheduler,
      metrics: this.#metrics,
      budget: this.#budget,
      limiter: LIMITERS[this.plan.limiter]?.(this.scheduler),
      flushOn: this.#flushes,
      pauseWhen: this.#paused,
      sizeOf: () => 3,
      onStored: (items) => {
        if (!this.step()) return;
        this.stored.push(...numbersOf(items));
        this.#maybeReact();
      },
      onDrop: ({ items, reason }) => {
        this.check(() => assert.notEqual(reason, 'cancelled'));
        return this.#after(this.plan.dropMs, () => {
          for (const number of numbersOf(items)) this.#settleOnce(number);
          for (const number of numbersOf(items)) this.givenUp.add(number);
          this.#maybeReact();
        });
      },
      onWarning: ({ message }) => this.hasCrashed || this.warnings.push(message),
    };
  }

  /** Does something that the world can see after a random delay, unless the process has crashed. */
  #after(maxMs, effect) {
    const delayMs = Math.floor(this.random() * maxMs);
    const wait$ = delayMs ? timer(delayMs, this.scheduler) : of(0);
    return wait$.pipe(map(() => this.step() && effect()));
  }

  #act(action) {
    if (this.hasCrashed) return;
    const queue = this.#queue;
    if (action === 'flush') this.#flushes.next();
    else if (action === 'pause') this.#paused.next(!this.#paused.value);
    else if (action === 'retry') this.#hasRetried ||= !!queue?.retry();
    else if (action === 'discard' || action === 'clear') this.#delete(action);
    else if (action === 'complete' && !queue) this.#source.complete();
    else if (action === 'error' && !queue) this.#source.error(sourceError);
    else if (typeof action === 'string') this.#subscription?.unsubscribe();
    else for (let left = action; left && this.#source.observed; left--) this.#submit();
  }

  #delete(how) {
    const { owed, ids } = this.history;
    const all = [...owed, ...this.submitted];
    const known = all.filter((number) => ids.has(number));
    const numbers = how === 'clear' ? all : [known[Math.floor(this.random() * known.length)]];
    if (!this.#queue || this.#subscription.closed || numbers[0] === undefined) return;
    const done$ = how === 'clear' ? this.#queue.clear() : this.#queue.discard(ids.get(numbers[0]));
    for (const number of numbers) this.unwanted.add(number);
    done$.subscribe({
      next: () => this.hasCrashed || numbers.forEach((number) => this.givenUp.add(number)),
      error: (error) => this.check(() => assertExpected(error)),
    });
  }

  #submit() {
    const number = this.history.nextItem++;
    this.submitted.push(number);
    this.#source.next(itemOf(number));
  }

  /** Acts from inside a callback. */
  #maybeReact() {
    if (!this.plan.reactions.length || this.random() > 0.2) return;
    this.#act(this.plan.reactions.pop());
  }

  /** A commit that failed may be in the store twice, and so may any item after damage. */
  #settleOnce(number) {
    const isTwice = this.#settled.has(number) && !this.history.mayRepeat;
    this.check(() => assert.ok(!isTwice, `${number} was settled twice`));
    this.#settled.add(number);
  }

  #noteIds(entries) {
    const { ids, numbersById } = this.history;
    for (const { id, item } of entries) {
      const [number] = item;
      this.check(() => assert.equal(ids.get(number) ?? id, id, `the id of ${number} changed`));
      this.check(() => assert.equal(numbersById.get(id) ?? number, number, `${id} is not unique`));
      if (this.hasCrashed) return;
      ids.set(number, id);
      numbersById.set(id, number);
    }
  }

  #write = (items, { attempt, reject, ids }) => {
    if (!this.step()) return NEVER;
    const numbers = numbersOf(items);
    this.check(() => assert.ok(items.length && items.length <= this.plan.options.maxItems));
    const isDeleted = (number) => this.unwanted.has(number) && !this.history.mayRepeat;
    this.check(() => assert.ok(!numbers.some(isDeleted), `${numbers} has a deleted item`));
    this.#noteIds(items.map((item, at) => ({ item, id: ids[at] })));
    if (attempt === 1) this.#written.push(...numbers);
    const luck = this.random() / this.plan.refusalRate;
    return this.#after(this.plan.writeMs, () => {
      if (luck < 0.1) throw refused;
      if (luck < 0.7) throw new RetryableError();
      if (luck < 1) reject(0, refused);
      for (const number of numbers.slice(luck < 1 ? 1 : 0)) {
        this.#settleOnce(number);
        this.delivered.push(number);
      }
    });
  };

  #checkEnding(store) {
    const hasLeft = !this.#queue && this.#subscription.closed;
    assert.deepEqual([this.#isOver || hasLeft, store.isOpen, store.calls], [true, false, 0]);
    assert.equal(this.scheduler.actions.length, 0, 'a timer is left');
    assert.equal(this.#budget?.heldBytes ?? 0, 0);

    const { submitted, processed, dropped, kept, heldItems, heldBytes } = this.#metrics.snapshot();
    assert.deepEqual([submitted - processed - dropped - kept, heldItems, heldBytes], [0, 0, 0]);
    this.kept = kept;

    assert.ok(isSorted(this.stored), 'stored out of order');
    const isInOrder = isSorted([...new Set(this.#written)]);
    const mayOvertake = this.plan.options.key || this.#hasRetried || this.history.mayRepeat;
    assert.ok(mayOvertake || isInOrder, `written out of order: ${this.#written}`);
    const stored = new Set(this.stored);
    const isAnswered = (number) => stored.has(number) || this.#settled.has(number);
    // What comes after a queue has ended is refused, and its `add` says so.
    if (this.#queue || this.plan.dropMs) return;
    assert.ok(this.submitted.every(isAnswered), 'an item was neither stored nor dropped');
  }
}

function assertExpected(error) {
  const isExpected =
    [broken, full, refused, sourceError].includes(error) ||
    error instanceof RetryableError ||
    ['overload', 'closed'].includes(error.code);
  if (!isExpected) throw error;
}
