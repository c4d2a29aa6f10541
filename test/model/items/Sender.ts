import assert from 'node:assert/strict';
import { finalize } from 'rxjs';
import * as library from '../../../src';
import { Actor, FAILURES, isRefused } from '../Actor';
import { sum } from '../Stream';
import { Backoffs, DELAY_MS } from './Backoffs';
import { Tally } from './Tally';

const areTwins = (a, b) => a !== b && a.name !== undefined && a.name === b.name && a.key === b.key;

/** A delivery operator under test, and the receiver that it writes to. */
export class Sender extends Actor {
  metrics = new library.BatchMetrics();
  tally = new Tally();
  /** The drops of this step. */
  drops = [];
  /** The newest member that was stored, by key and name. */
  landed = new Map();
  /** The newest item that a write has had, by key. */
  newest = new Map();
  backoffs = new Backoffs(this);
  limiters = this.world.limiters.filter((_, at) => this.spec.usesLimiter[at]);
  warned = 0;

  start() {
    if (this.state !== 'unstarted') return;
    this.state = 'live';
    this.wake.subscribe(() => this.backoffs.onWake());
    this.open();
  }

  open() {
    const { world } = this;
    const { common, batch, delivery } = this.options();
    const write = world.guard((items, context) => this.write(items, context));
    const { budget } = world;
    const source = this.source.pipe(finalize(() => this.tearDown('source')));
    const parts = { budget, source, write, common, batch, delivery, ...this.pull };
    const stream = this.operate(library, parts);
    const observer = {
      next: () => world.hook('next'),
      error: world.guard((error) => (world.expectError(error), this.onEnd(error))),
      complete: world.guard(() => this.onEnd()),
    };
    stream.subscribe(Object.assign(this.subscription, observer));
  }

  /** What throws as the subscriber leaves goes to that subscriber, as in any RxJS stream. */
  tearDown(part) {
    if (this.spec.throwingTeardown === part && this.state !== 'left') throw new Error('planned');
  }

  onEnd() {
    this.state = 'ended';
  }

  options() {
    const { world, spec, tally } = this;
    const combine = world.guard((older, newer) => {
      if (newer.flaw === 'unmergeable') throw (newer.mistake = new Error('planned'));
      const size = newer.size + (spec.merge === 'sum' ? older.size : 0);
      const merged = tally.merge(older, newer, size);
      world.hook('combine');
      return merged;
    });
    return {
      common: {
        metrics: this.metrics,
        scheduler: world.scheduler,
        sizeOf: (item) => {
          world.hook('sizeOf');
          if (item.flaw === 'unmeasurable') throw (item.mistake = new Error('planned'));
          return item.size;
        },
        onDrop: world.guard((drop) => this.onDrop(drop)),
        warnEveryMs: 25,
        onWarning: ({ dropped }) => (this.warned += dropped),
      },
      batch: { flushOn: this.flush },
      delivery: {
        pauseWhen: this.pause,
        limiter: this.limiters.map(({ limiter }) => limiter),
        ...(spec.merge && { collapseBy: ({ name }) => name, combine }),
        ...(this.hasPriority && { priorityOf: ({ priority }) => priority }),
        retry: {
          ...{ count: spec.retryCount, delayMs: DELAY_MS, maxDelayMs: 40, jitter: 0 },
          wakeOn: this.wake,
          maxRejectedInARow: spec.maxRejectedInARow,
          maxThrottledMs: spec.maxThrottledMs,
          onRetry: world.guard((retry) => (this.backoffs.onRetry(retry), world.hook('onRetry'))),
        },
      },
    };
  }

  get hasPriority() {
    return this.spec.hasPriority && !this.pulls;
  }

  arrive(spec) {
    const canReject = this.spec.kind !== 'waitThenDrop' || spec.flaw !== 'refused';
    const name = this.spec.merge && spec.name;
    const flaw = canReject && spec.flaw;
    const isFromCallback = this.world.depth > 0;
    const item = this.tally.add({ ...spec, ...super.arrive(spec), name, flaw, isFromCallback });
    return Object.assign(item, { hadTwin: this.tally.held.some((other) => areTwins(item, other)) });
  }

  /** What a write of these sizes counts for, against `maxBytes` and a limiter. */
  loadOf(sizes) {
    const { kind, itemOverheadBytes, batchOverheadBytes } = this.spec;
    const framing = sizes.length * itemOverheadBytes + batchOverheadBytes;
    return { items: sizes.length, bytes: sum(sizes) + (kind === 'waitThenDrop' ? 0 : framing) };
  }

  write(items, { signal, reject, attempt }) {
    const { world, tally } = this;
    const load = this.loadOf(items.map(({ size }) => size));
    this.checkBatch(items, load);
    for (const limiter of this.limiters) limiter.onStart(load);
    const write = { items, signal, stored: [] };
    signal.addEventListener('abort', () => {
      for (const item of write.stored) tally.takeBack(item);
      for (const item of items) item.mayFail = true;
      this.backoffs.onFailure(signal.reason, items);
      for (const limiter of this.limiters) limiter.onEnd({ signal: 'mayHaveFailed', holdMs: 0 });
      world.hook('abort');
    });
    items.forEach((item, index) => {
      this.backoffs.onAttempt(item, attempt);
      item.isSent = true;
      if (item.flaw === 'refused') reject(index, (item.refusal = new Error('refused')));
    });
    world.hook('write');
    return this.run(write).pipe(finalize(() => (world.hook('teardown'), this.tearDown('write'))));
  }

  checkBatch(items, { bytes }) {
    const { spec, tally } = this;
    const [{ key }] = items;
    const held = tally.held;
    assert.ok(this.state === 'live' && !this.pause.value, 'a write started when none may');
    assert.ok(this.running.length < spec.concurrency, 'concurrency was passed');
    const others = [...items, ...held.filter(({ isSent }) => isSent)];
    for (const item of items) {
      assert.ok(held.includes(item), 'a write got an item that is not held');
      assert.ok(item.key === key && !item.refusal, 'a write got an item that it must not');
      assert.ok(!others.some((other) => areTwins(item, other)), 'an id is being written twice');
      // A merged item has the older one's place, unless it has grown out of it. One whose id was
      // being written has waited alone.
      if (item.isSent || item.members.length > 1 || item.hadTwin) continue;
      assert.ok(item.id > (this.newest.get(key) ?? -1), 'an item overtook another');
      this.newest.set(key, item.id);
    }
    if (spec.kind === 'waitThenDrop') return;
    const alone = items.length === 1 && spec.whenOversize === 'alone';
    assert.ok(items.length <= spec.maxItems, 'a batch passed maxItems');
    assert.ok(bytes <= spec.maxBytes || alone, 'a batch passed maxBytes');
  }

  settle(write, planned) {
    const { items, signal, subscriber } = write;
    if (signal.aborted || write.isOver) return;
    write.isOver = true;
    const isPoisoned = items.some(({ flaw }) => flaw === 'poison');
    const outcome =
      isPoisoned && ['ok', 'partial', 'splitSome'].includes(planned) ? 'split' : planned;
    const { some, ...options } = FAILURES[outcome] ?? {};
    const isUnstored = (at) => outcome !== 'ok' && (!some || isRefused(at));
    write.stored = items.filter((item, at) => !isUnstored(at) && !item.refusal);
    for (const item of write.stored) this.store(item);
    for (const item of items) {
      item.mayFail = !options.split || items.length === 1;
      item.isSingledOut = options.split && items.length === 1 && !item.refusal;
      if (write.stored.length) item.throttledMs = 0;
    }

    this.forget(write);
    this.respond?.(write);
    // From a callback, a write may be answered that was given up just before.
    if (!subscriber.closed) this.tellLimiters(outcome, options, this.mayBeClosing);
    if (outcome === 'ok') return subscriber.complete();
    if (outcome === 'fatal') return subscriber.error(new Error('planned'));
    const indexes = some && [...items.keys()].filter(isRefused);
    const error = new library.RetryableError('planned', { ...options, indexes });
    this.backoffs.onFailure(error, items);
    subscriber.error(error);
  }

  /** Whether the stream may have given up its writes, and have yet to say so. */
  get mayBeClosing() {
    const { state, world } = this;
    return state !== 'live' || world.depth > 0;
  }

  tellLimiters(outcome, { throttled, afterMs = 0 }, isUnsure) {
    const holdMs = throttled ? Math.min(afterMs, this.spec.maxThrottledMs) : 0;
    const failed = isUnsure ? 'mayHaveFailed' : 'failed';
    const signal = { ok: 'stored', partial: 'stored', retry: failed, later: failed }[outcome];
    for (const limiter of this.limiters) limiter.onEnd({ signal, holdMs, isUnsure });
  }

  store(item) {
    this.tally.settle(item, 'stored');
    if (item.name === undefined) return;
    const place = `${item.key} ${item.name}`;
    assert.ok(item.id >= (this.landed.get(place) ?? 0), 'an older value landed last');
    this.landed.set(place, item.id);
  }

  onDrop({ items, reason, error }) {
    assert.ok(items.length > 0, 'an empty drop');
    for (const item of items) {
      this.tally.settle(item, reason, error);
      // A caller may leave from inside the function that then throws.
      const mistake = reason === 'cancelled' ? undefined : item.mistake;
      const ownError = item.refusal ?? mistake;
      const isTried = !!(item.isSent || mistake);
      assert.equal(isTried, reason === 'failed' || reason === 'unconfirmed', reason);
      if (ownError) assert.equal(error, ownError, 'an item lost its error');
      // A callback's burst that overflows is refused on the spot, whatever its priority.
      const isOverflow = item.isFromCallback && this.world.depth > 0;
      this.drops.push({ item, reason, isOverflow, wasHeldUp: this.isHeldUp });
    }
    this.world.hook('onDrop');
  }

  check() {
    this.heldBytes = this.tally.check(this.metrics.snapshot());
    const drops = this.drops.splice(0);
    if (this.state !== 'live') {
      return assert.equal(this.tally.held.length + this.running.length, 0, 'something outlived it');
    }
    for (const { item, reason, isOverflow, wasHeldUp } of drops) {
      if (reason === 'failed')
        assert.ok(item.mayFail || item.refusal || item.mistake, 'a good item failed');
      if (reason === 'overload' && !isOverflow)
        this.checkOverload(item, wasHeldUp || this.isHeldUp);
    }
  }

  /** Whether it has nothing that a timer could be for. */
  get isIdle() {
    const { tally } = this;
    const isEmpty = !this.pulls && !tally.held.length && this.warned === tally.droppedItems;
    return this.state !== 'live' || isEmpty;
  }

  /** Whether it surely has a write to start, so that only a limiter could keep it waiting. */
  get isReady() {
    const { spec, world, running } = this;
    if (this.state !== 'live' || this.pause.value || running.length >= spec.concurrency)
      return false;
    const { held } = this.tally;
    if (held.some(({ wait }) => wait?.until <= world.now)) return true;
    // Where each item is a batch, and none waits for bytes or for another with its id.
    if ((spec.maxItems > 1 && spec.kind !== 'waitThenDrop') || !world.isRoomy || spec.merge)
      return false;
    const jobsOf = (key) => held.filter((item) => item.isSent && item.key === key).length;
    return held.some(
      ({ isSent, key }) => !isSent && jobsOf(key) < (this.keyed ? 1 : spec.concurrency),
    );
  }

  /** No less than any write that it could ask its limiters for. */
  get largestLoad() {
    const sizes = this.tally.held.map(({ size }) => size).sort((a, b) => b - a);
    return this.loadOf(sizes.slice(0, this.spec.kind === 'waitThenDrop' ? 1 : this.spec.maxItems));
  }

  /** Whether a pause or an earlier write may stand before its next one. */
  get isHeldUp() {
    return this.pause.value || this.tally.held.some(({ isSent }) => isSent);
  }

  /** Where only the number of items is short, and in one lane, any one lower item is enough. */
  checkOverload({ priority, members: [{ id }] }, wasHeldUp) {
    if (!this.hasPriority || this.keyed || !this.world.isRoomy) return;
    const isLower = (other) => !other.isSent && other.id < id && other.priority < priority;
    // One that went past a full queue, to wait for a limiter or for a write with its id, has no
    // place to give up. It has only its turn, which is of no use in a pause or behind a retry.
    const placeless = (this.limiters.length > 0 || this.spec.merge) && wasHeldUp ? 1 : 0;
    const lower = this.tally.held.filter(isLower).length;
    assert.ok(lower <= placeless, 'an item was dropped while a lower one was kept');
  }
}
