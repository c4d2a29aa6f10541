import assert from 'node:assert/strict';
import { concatMap, filter, identity, map, mergeAll, pipe, switchMap, tap, timer } from 'rxjs';
import * as library from '../../../src';
import { Actor, isRefused } from '../Actor';

const SLOW_DROP_MS = 7;

const links = {
  mergeAll: mergeAll(),
  concatMap: concatMap(identity),
  switchMap: switchMap(identity),
  several: pipe(
    map((result) => [...result]),
    mergeAll(),
    filter(Boolean),
  ),
};

/**
 * Whether a checkpoint may pass an item: it was let go while the stream carried on, or it was
 * stored, its result was emitted, and the same holds of each item that came of that.
 */
export const isDone = ({ fate, result, children }) =>
  fate === 'let go' || (fate === 'stored' && result.isEmitted && children.every(isDone));

const isOpen = ({ fate, result, isRejected }) =>
  fate === 'held' ? !isRejected : fate === 'stored' && !result.isEmitted;

/** One operator of a chain, and its receiver. Each attempt that stores items gives one result. */
export class Stage extends Actor {
  metrics = new library.BatchMetrics();
  items = [];
  /** The items of each batch, in the order of their first attempts. */
  batches = [];

  constructor(world, spec, earlier) {
    super(world, { items: [], ...spec, keyed: spec.order === 'keyed' });
    this.at = earlier ? earlier.at + 1 : 0;
    if (earlier) earlier.later = this;
    this.slowsEarlier = !!earlier && spec.whenOverloaded === 'error';
    /** Whether it slows a pull source, or has one. */
    this.slowsSource = earlier ? this.slowsEarlier && earlier.slowsSource : this.pulls;
    this.isOrdered = spec.order === 'ordered' && spec.kind !== 'waitThenDrop';
    // Only there can its drops be known without `onDrop`: each one ends the stream.
    this.losesNothing = spec.onDrop === 'none' && spec.whenFailed === 'error' && this.slowsSource;
  }

  get held() {
    return this.items.filter(({ fate }) => fate === 'held');
  }

  /** Its results, and for a later stage their items. */
  connect(source, pull) {
    const { world, spec } = this;
    const onDrop = world.guard((drop) => this.onDrop(drop));
    const results = this.operate(library, {
      budget: spec.usesSharedBudget ? world.budget : undefined,
      source: source?.pipe(tap((item) => this.receive(item))),
      write: world.guard((items, context) => this.write(items, context)),
      common: {
        metrics: this.metrics,
        scheduler: world.scheduler,
        sizeOf: ({ size }) => size,
        onDrop: this.losesNothing ? undefined : onDrop,
        onWarning() {},
      },
      batch: { flushOn: this.flush, ...(this.isOrdered && { ordered: true }) },
      delivery: { pauseWhen: this.pause },
      ...pull,
    }).pipe(tap(world.guard((result) => this.onResult(result))));
    return this.later ? results.pipe(links[spec.link]) : results;
  }

  arrive(spec) {
    return this.receive({ ...spec, id: this.items.length, isAfterStop: this.world.isStopped });
  }

  receive(item) {
    this.items.push(item);
    return Object.assign(item, { fate: 'held' });
  }

  hasFlaw(item, flaw) {
    return item.flaw === flaw && item.flawAt === this.at;
  }

  write(items, { reject, signal }) {
    assert.ok(this.running.length < this.spec.concurrency, 'concurrency was passed');
    assert.ok(
      items.every(({ fate }) => fate === 'held'),
      'a write got an item that had left',
    );
    if (items[0].batch === undefined) this.beginBatch(items);
    items.forEach((item, index) => {
      if (!reject || !this.hasFlaw(item, 'refused')) return;
      item.isRejected = true;
      reject(index, new Error('planned'));
    });
    const write = { items, signal, stored: [] };
    // A callback can answer a write that was given up just before, and has yet to be told.
    signal.addEventListener('abort', () => write.stored.forEach((item) => (item.fate = 'held')));
    this.world.hook('write');
    return this.run(write);
  }

  beginBatch(items) {
    if (this.later?.slowsEarlier && !this.world.hasReentered) {
      assert.ok(!this.later.isShortOfRoom, 'a write started while the next stage had no room');
    }
    if (this.isOrdered) {
      const open = this.batches.filter((batch) => batch.some(isOpen));
      assert.ok(open.length < this.spec.concurrency, 'finished batches piled up');
    }
    for (const item of items) item.batch = this.batches.length;
    this.batches.push(items);
  }

  /** Only what surely makes it so. */
  get isShortOfRoom() {
    const { held, spec, world } = this;
    const unsent = held.filter(({ batch }) => batch === undefined).length;
    const batchItems = spec.kind === 'waitThenDrop' ? 1 : spec.maxItems;
    const readAhead = this.slowsSource && !this.keyed ? (spec.concurrency + 1) * batchItems : NaN;
    const isPressed = spec.usesSharedBudget && world.pressure.value && held.length > 0;
    return isPressed || held.length > readAhead || unsent >= Math.max(1, spec.maxQueuedItems);
  }

  settle(write, planned) {
    const { items, signal, subscriber } = write;
    if (signal.aborted || write.isOver) return;
    write.isOver = true;
    const stores = planned === 'ok' || planned === 'partial';
    const outcome =
      stores && items.some((item) => this.hasFlaw(item, 'poison')) ? 'split' : planned;
    const isStored = (item, at) =>
      !item.isRejected && (outcome === 'ok' || (outcome === 'partial' && !isRefused(at)));
    if (outcome === 'split' && items.length === 1 && !items[0].isRejected) {
      items[0].isRejected = true;
      signal.addEventListener('abort', () => (items[0].isRejected = false));
    }
    write.stored = items.filter(isStored);
    this.forget(write);
    if (write.stored.length) subscriber.next(this.store(write.stored));
    this.answer(library, write, outcome);
  }

  /** Gives the result, which is an array of the items for the next stage. */
  store(items) {
    const { fanOut, growth } = this.spec;
    const result = Object.assign([], { batch: items[0].batch, isEmitted: false });
    for (const item of items) {
      const { size, key, flaw, flawAt } = item;
      const childAt = (_, at) => ({ size: size * growth, key: (key + at) % 3, flaw, flawAt });
      const children = Array.from({ length: this.later ? fanOut : 0 }, childAt);
      Object.assign(item, { fate: 'stored', result, children });
      result.push(...children);
    }
    return result;
  }

  onResult(result) {
    assert.ok(!result.isEmitted, 'a result was emitted twice');
    result.isEmitted = true;
    if (this.isOrdered) {
      const earlier = this.batches.slice(0, result.batch).flat();
      assert.ok(!earlier.some(isOpen), 'a result overtook an earlier batch');
    }
    this.world.hook('next');
  }

  onDrop({ items, reason, rejected }) {
    const { spec, world } = this;
    const isFailure = reason === 'failed' || reason === 'unconfirmed';
    const carriesOn =
      reason === 'overload' || rejected || (isFailure && spec.whenFailed === 'drop');
    for (const item of items) {
      // The subscriber may leave at a write's result, before that write has ended.
      const wasCutOff = item.fate === 'stored' && world.isEnding;
      const missedItsTurn = this.isOrdered && reason === 'unconfirmed' && isOpen(item);
      assert.ok(item.fate === 'held' || wasCutOff || missedItsTurn, 'an item left twice');
      assert.equal(rejected, !!item.isRejected, 'a drop blamed the wrong party');
      Object.assign(item, { fate: 'dropped', result: undefined });
    }
    const letGo = () => items.forEach((item) => carriesOn && (item.fate = 'let go'));
    world.hook('onDrop');
    if (spec.onDrop === 'slow') return timer(SLOW_DROP_MS, world.scheduler).pipe(tap(letGo));
    return letGo();
  }

  check() {
    const { submitted, heldItems, droppedBy } = this.metrics.snapshot();
    assert.ok(!this.slowsEarlier || !droppedBy.overload, "an item was dropped under 'error'");
    if (this.world.state === 'live') assert.ok(submitted <= this.items.length, 'submitted');
    else assert.equal(heldItems + this.running.length, 0, 'something outlived the chain');
  }
}
