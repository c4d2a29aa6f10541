import assert from 'node:assert/strict';
import { BehaviorSubject, VirtualTimeScheduler } from 'rxjs';
import { BatchingError, MemoryBudget } from '../../src';
import { Stream, sum } from './Stream';

/** Plays one schedule on virtual time, and throws at the first broken promise. */
export async function play(schedule) {
  const world = new World(schedule);
  await world.step(() => world.streams.forEach((each) => each.spec.startsLate || each.start()));
  for (const command of schedule.commands) await world.step(() => world.do(command));
  await world.heal();
  await world.finish();
}

class World {
  scheduler = new VirtualTimeScheduler();
  pressure = new BehaviorSubject(false);
  /** How many callbacks deep the actions that they take now are. */
  depth = 0;
  healed = false;
  armed = [];
  faults = [];

  constructor({ bytes, streams }) {
    this.bytes = new BehaviorSubject(bytes);
    this.budget = new MemoryBudget({
      bytes: this.bytes,
      pressure: this.pressure,
      yieldEveryBytes: 1024,
    });
    this.streams = streams.map((spec) => new Stream(this, spec));
    /** The most that the pool has been since it was last empty: a shrink takes nothing back. */
    this.ceiling = bytes;
  }

  get now() {
    return this.scheduler.now();
  }

  /** Keeps a failed assertion from being mistaken, by the operator, for the user's error. */
  guard(callback) {
    return (...args) => {
      try {
        return callback(...args);
      } catch (error) {
        this.faults.push(error);
        throw error;
      }
    };
  }

  expectError(error) {
    if (!(error instanceof BatchingError) && error.message !== 'planned') throw error;
  }

  hook(name) {
    const at = this.armed.findIndex(({ hook }) => hook === name);
    if (at < 0) return;
    this.depth++;
    this.guard(() => this.do(this.armed.splice(at, 1)[0].action))();
    this.depth--;
  }

  do(command) {
    const stream = this.streams[command.at % this.streams.length];
    switch (command.type) {
      case 'push':
        // A read can only be answered in a later microtask, so not from inside a callback.
        if (stream.pulls) return this.depth || stream.pendingRead?.();
        return command.items.forEach((item) => stream.push(item));
      case 'settle': {
        const write = stream.running[command.which % stream.running.length];
        return write && stream.settle(write, command.outcome);
      }
      case 'start':
        return stream.start();
      case 'flush':
        return stream.flush.next();
      case 'pause':
        stream.wasPausedWithin ||= this.depth > 0;
        return stream.pause.next(command.value);
      case 'pressure':
        return this.pressure.next(command.value);
      case 'resize':
        this.ceiling = Math.max(this.ceiling, command.bytes);
        return this.bytes.next(command.bytes);
      case 'complete':
        return stream.pulls ? stream.stop.next() : stream.source.complete();
      case 'error':
        return (stream.pulls ? stream.stop : stream.source).error(new Error('planned'));
      case 'unsubscribe':
        return stream.unsubscribe();
      case 'reenter':
        return this.armed.push(command);
      case 'advance':
        return this.advance(command.ms);
    }
  }

  advance(ms) {
    const { scheduler } = this;
    scheduler.maxFrames = this.now + ms;
    scheduler.flush();
    scheduler.frame = scheduler.maxFrames;
  }

  async step(action) {
    action();
    await undefined;
    if (this.faults.length) throw this.faults[0];
    for (const stream of this.streams) stream.check();
    this.checkPool();
    const isIdle = (stream) =>
      stream.state !== 'live' ||
      (!stream.pulls && !stream.held.size && stream.warned === stream.dropped);
    if (this.streams.every(isIdle)) assert.equal(this.scheduler.actions.length, 0, 'an idle timer');
  }

  checkPool() {
    const members = this.streams.filter(({ spec }) => spec.kind !== 'buffer');
    assert.equal(this.budget.heldBytes, sum(members.map(({ sizes }) => sum(sizes))));

    // Which of the held bytes are waiting cannot be seen from outside.
    const { admitted, waiting } = this.budget.shares.pool;
    for (const { outsized } of [admitted, waiting]) {
      assert.ok(!outsized || members.some(({ sizes }) => sizes.includes(outsized)));
    }
    const allowedOver = ({ isBuffer, pulls, sizes }) =>
      isBuffer ? sum(sizes) : pulls ? Math.max(0, ...sizes) : 0;
    const overshoot = admitted.outsized + sum(members.map(allowedOver));
    assert.ok(admitted.used - overshoot <= this.ceiling, 'the pool was passed');
    assert.ok(waiting.used - waiting.outsized <= this.ceiling / 4, 'the waiting room was passed');
    if (!this.budget.heldBytes) this.ceiling = this.bytes.value;
  }

  /** With every fault gone and no source ended, nothing may stay stuck. */
  async heal() {
    this.armed = [];
    this.healed = true;
    await this.step(() => this.pressure.next(false));
    for (const stream of this.streams) {
      await this.step(() => stream.pause.next(false));
      while (stream.running.length) await this.step(() => stream.settle(stream.running[0], 'ok'));
    }
    for (let reader; ;) {
      await this.step(() => this.advance(100));
      if (!(reader = this.streams.find((stream) => stream.pendingRead))) break;
      await this.step(() => reader.pendingRead());
    }
    assert.equal(this.budget.shares.pool.waiting.used, 0, 'an item waits for ever');
    assert.ok(
      !this.streams.some(({ pulls, state }) => pulls && state === 'live'),
      'a pull stalled',
    );
  }

  async finish() {
    for (const stream of this.streams) await this.step(() => stream.source.complete());
    assert.ok(!this.streams.some(({ state }) => state === 'live'), 'a stream never ended');
    assert.deepEqual([this.budget.heldBytes, this.budget.snapshot().slots], [0, 0]);
    assert.equal(this.scheduler.actions.length, 0, 'a timer was left');
    assert.ok(!this.bytes.observed && !this.pressure.observed, 'the budget kept its inputs');
  }
}
