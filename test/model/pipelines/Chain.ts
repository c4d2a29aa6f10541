import assert from 'node:assert/strict';
import { identity, Subject, take, takeUntil } from 'rxjs';
import { MemoryBudget } from '../../../src';
import { CheckedScene } from '../CheckedScene';
import { isDone, Stage } from './Stage';

export const playPipeline = (schedule) => new Chain(schedule).play(schedule.commands);

/** Linked stages and their one subscriber. The positions of the head's checkpoint are its ids. */
class Chain extends CheckedScene {
  leave = new Subject();
  state = 'live';
  streams = [];
  passed = -1;

  constructor({ bytes, head, later, takes }) {
    super(bytes);
    this.takes = takes;
    this.budget = new MemoryBudget({ bytes: this.bytes, pressure: this.pressure });
    for (const spec of [head, ...later]) {
      this.streams.push(new Stage(this, spec, this.streams.at(-1)));
    }
    this.head = this.streams[0];
  }

  start() {
    const [head, ...later] = this.streams;
    const { hasCheckpoint, maxAheadItems } = head.spec;
    const save = this.guard((position) => this.save(position));
    const checkpoint = hasCheckpoint
      ? { positionOf: ({ id }) => id, save, maxAheadItems }
      : undefined;
    const first = head.connect(undefined, {
      pullSource: head.iterableOf({ next: () => head.read() }),
      pull: { stopOn: head.stop, checkpoint },
    });
    const observer = {
      error: this.guard((error) => this.onError(error)),
      complete: this.guard(() => this.onComplete()),
    };
    later
      .reduce((source, stage) => stage.connect(source), first)
      .pipe(this.takes < Infinity ? take(this.takes) : identity, takeUntil(this.leave))
      .subscribe(observer);
  }

  do(command) {
    this.hasReentered ||= this.depth > 0;
    if (command.type === 'complete') this.isStopped = true;
    if (command.type !== 'unsubscribe') return super.do(command);
    this.state = 'left';
    this.leave.next();
  }

  get isEnding() {
    return this.state !== 'live' || this.hasReentered;
  }

  get hasTakenEnough() {
    const results = new Set(this.streams.at(-1).items.map(({ result }) => result));
    return [...results].filter((result) => result?.isEmitted).length >= this.takes;
  }

  save(position) {
    const { head } = this;
    assert.ok(this.state === 'live' && !head.saving, 'a save started when none may');
    assert.ok(position > this.passed, 'a checkpoint went back');
    this.passed = position;
    const passed = head.items.slice(0, position + 1);
    assert.ok(passed.every(isDone), 'a checkpoint passed an item whose results are not done');
    this.hook('save');
    return head.beginSave();
  }

  onError(error) {
    this.state = 'ended';
    this.expectError(error);
    assert.notEqual(error.code, 'overload', 'a chain ended for overload');
  }

  onComplete() {
    if (this.state === 'left') return;
    this.state = 'ended';
    if (this.hasTakenEnough) return;
    const { items, unread, pulls, spec, saving } = this.head;
    const wanted = items.filter(({ isAfterStop }) => !isAfterStop);
    assert.ok(wanted.every(isDone), 'a chain completed with an item that is not done');
    if (!pulls || this.isStopped) return;
    assert.equal(unread.length, 0, 'a chain completed before its source');
    const isSaved = this.passed === items.length - 1 && !saving;
    assert.ok(isSaved || !spec.hasCheckpoint, 'a chain completed before its last save');
  }

  async step(action) {
    await super.step(action);
    this.hasReentered = false;
  }

  /** Once healed, back-offs get all the time that they need. An endless `maxAgeMs` gets none. */
  advance(ms) {
    super.advance(this.healed ? 1e6 : ms);
  }

  async finish() {
    const { head, streams, state } = this;
    assert.ok(!head.pulls || state !== 'live', 'a chain is deadlocked');
    const hasOpenBatches = streams.some(({ spec }) => spec.maxAgeMs === Infinity);
    const isEmpty = state !== 'live' || head.items.every(isDone);
    assert.ok(hasOpenBatches || isEmpty, 'an item waits for ever');

    await this.step(() => head.source.complete());
    await this.step(() => this.advance());
    assert.notEqual(this.state, 'live', 'a chain never ended');
    assert.deepEqual([this.budget.heldBytes, this.budget.snapshot().slots], [0, 0]);
    assert.equal(this.scheduler.actions.length, 0, 'a timer was left');
  }
}
