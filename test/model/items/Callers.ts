import assert from 'node:assert/strict';
import { Subject, takeUntil } from 'rxjs';
import * as library from '../../../src';
import { Sender } from './Sender';

/** A `BatchQueue` and those who call it. The source's end is `close`, and its `flush` the queue's. */
export class Callers extends Sender {
  calls = [];
  flushes = [];

  open() {
    const { world } = this;
    const { common, delivery } = this.options();
    const resultOf = (written, item, index) => written[index].members.includes(item);
    this.queue = this.queueFor(library, {
      budget: world.budget,
      write: world.guard((items, context) => this.write(items, context)),
      common,
      delivery: { ...delivery, resultOf },
    });
    this.queue.heldItems$.subscribe((count) => (this.heldItems = count));
    const close = () => {
      this.isClosed = true;
      this.follow(
        () => this.queue.close(),
        () => this.onEnd(),
      );
    };
    this.source.subscribe({ complete: close, error: close });
    this.flush.subscribe(() => this.follow(() => this.queue.flush()));
  }

  /** A queue has no subscriber to leave it. */
  unsubscribe() {}

  respond({ subscriber, items }) {
    subscriber.next(items);
  }

  push(spec) {
    if (!this.queue || this.isClosed) return;
    const { world } = this;
    const call = { item: this.arrive(spec), answers: [], leave: new Subject() };
    const answer = (value) => (call.answers.push(value), world.hook('next'));
    this.calls.push(call);
    const answer$ = this.queue.submit(call.item).pipe(takeUntil(call.leave));
    answer$.subscribe({ next: answer, error: answer });
  }

  /** `which` counts back from the newest call, which may still be on its way in. */
  withdraw(which) {
    const open = this.calls.filter(({ answers, hasLeft }) => !answers.length && !hasLeft);
    const call = open.at(-1 - (which % open.length));
    if (!call) return;
    call.hasLeft = true;
    call.leave.next();
  }

  /** Checks a flush against the calls that are outstanding now. One that left may have settled. */
  follow(begin, onResult) {
    const calls = this.calls.filter(({ answers }) => !answers.length);
    const stayers = calls.filter(({ hasLeft }) => !hasLeft);
    const flush = { calls };
    this.flushes.push(flush);
    this.backoffs.onWake();
    const check = ({ processed, dropped }) => {
      flush.isAnswered = true;
      const isStored = ({ item }) => item.fate === 'stored';
      const isBetween = (count, test) =>
        count >= stayers.filter(test).length && count <= calls.filter(test).length;
      assert.ok(
        calls.every(({ item }) => item.fate !== 'held'),
        'a flush answered early',
      );
      assert.ok(isBetween(processed, isStored), 'a flush miscounted the processed');
      assert.ok(
        isBetween(dropped, (call) => !isStored(call)),
        'a flush miscounted the dropped',
      );
      onResult?.();
    };
    begin().subscribe(this.world.guard(check));
  }

  check() {
    super.check();
    assert.equal(this.heldItems ?? 0, this.tally.held.length, 'heldItems$ is behind');
    for (const { item, answers, hasLeft } of this.calls) {
      if (hasLeft) continue;
      assert.equal(answers.length, item.fate === 'held' ? 0 : 1, 'a call was not answered once');
      if (item.fate === 'stored') assert.equal(answers[0], true, "a call got another's result");
      else if (item.error) assert.equal(answers[0], item.error, "a call got another's error");
      else if (answers.length) assert.ok(answers[0] instanceof Error, 'a dropped call succeeded');
      assert.ok(item.fate !== 'cancelled' || this.isClosed, 'a call was withdrawn by another');
    }
    const hasLeft = (member) => this.calls[member.id].hasLeft;
    const isUnwanted = (item) => !item.isSent && item.members.every(hasLeft);
    assert.ok(!this.tally.held.some(isUnwanted), 'a withdrawn item is still held');
    for (const { calls, isAnswered } of this.flushes) {
      const mayWait = this.isClosed || calls.some(({ item }) => item.fate === 'held');
      assert.ok(isAnswered || (mayWait && this.state === 'live'), 'a flush answered late');
    }
  }
}
