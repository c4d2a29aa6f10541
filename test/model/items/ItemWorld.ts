import assert from 'node:assert/strict';
import { MemoryBudget } from '../../../src';
import { CheckedScene } from '../CheckedScene';
import { sum } from '../Stream';
import { Callers } from './Callers';
import { WatchedAdaptive, WatchedRate } from './Limiters';
import { Puller } from './Puller';
import { Sender } from './Sender';

export async function playItems(schedule) {
  // A teardown that throws is warned of.
  const { warn } = console;
  console.warn = () => {};
  try {
    await new ItemWorld(schedule).play(schedule.commands);
  } finally {
    console.warn = warn;
  }
}

function streamFor(world, spec) {
  if (spec.kind.startsWith('pull')) return new Puller(world, spec);
  return spec.kind === 'queue' ? new Callers(world, spec) : new Sender(world, spec);
}

class ItemWorld extends CheckedScene {
  /** When any stream's back-offs were last ended. */
  wokenAt = -1;

  constructor({ bytes, limiters, streams }) {
    super(bytes);
    this.budget = new MemoryBudget({ bytes: this.bytes, pressure: this.pressure });
    /** Whether the pool is so large that only counts of items can run short. */
    this.isRoomy = bytes === 1e6;
    this.limiters = limiters.map(
      (spec) => new (spec.max ? WatchedAdaptive : WatchedRate)(this, spec),
    );
    this.streams = streams.map((spec) => streamFor(this, spec));
  }

  do(command) {
    if (command.type !== 'resize' || !this.isRoomy) super.do(command);
  }

  async step(action) {
    await super.step(action);
    assert.equal(this.budget.heldBytes, sum(this.streams.map(({ heldBytes }) => heldBytes)));
    for (const limiter of this.limiters) limiter.onStepEnded?.();
    if (this.streams.every(({ isIdle }) => isIdle)) {
      assert.equal(this.scheduler.actions.length, 0, 'an idle timer');
    }
    for (const { isReady, limiters } of this.streams) {
      assert.ok(
        !isReady || (limiters.length && this.mayBeLimited),
        'a write starts later than it could',
      );
    }
  }

  /** A user that waits for one limiter may keep its place at another, so any of them is a reason. */
  get mayBeLimited() {
    return this.streams.some(({ limiters, largestLoad }) =>
      limiters.some((limiter) => !limiter.surelyAllows(largestLoad)),
    );
  }

  /** Once healed, limiters get all the time that they need. */
  advance(ms) {
    super.advance(this.healed ? 1e6 : ms);
  }

  async heal() {
    await super.heal();
    for (const { spec, tally, pulls, state } of this.streams) {
      const hasOpenBatches = spec.kind !== 'waitThenDrop' && spec.maxAgeMs === Infinity;
      assert.ok(hasOpenBatches || !tally.held.length, 'an item waits for ever');
      assert.ok(!pulls || state !== 'live', 'a pull stalled');
    }
  }

  async finish() {
    await super.finish();
    await this.step(() => this.advance(100));
    assert.ok(!this.streams.some(({ state }) => state === 'live'), 'a stream never ended');
    assert.deepEqual([this.budget.heldBytes, this.budget.snapshot().slots], [0, 0]);
  }
}
