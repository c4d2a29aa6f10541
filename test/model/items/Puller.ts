import assert from 'node:assert/strict';
import { Sender } from './Sender';

const isDone = ({ fate, mistake }) => fate !== 'held' && fate !== 'cancelled' && !mistake;

/** `batchMapFrom` with a checkpoint, whose positions are the items' ids. */
export class Puller extends Sender {
  passed = -1;

  get pull() {
    const { world, spec, tally } = this;
    const next = world.guard(() => {
      assert.ok(tally.members.length - this.passed <= spec.maxAheadItems, 'it read too far ahead');
      this.isAtEnd = !this.unread.length;
      return this.read();
    });
    const checkpoint = {
      positionOf: ({ id }) => id,
      save: world.guard((position) => this.save(position)),
      maxAheadItems: spec.maxAheadItems,
    };
    const release = () => (this.tearDown('source'), { done: true });
    return {
      pullSource: this.iterableOf({ next, return: release }),
      pull: { stopOn: this.stop, checkpoint },
    };
  }

  get passedMembers() {
    return this.tally.members.slice(0, this.passed + 1);
  }

  save(position) {
    assert.ok(!this.saving && this.state === 'live', 'a save started when none may');
    assert.ok(position > this.passed, 'a checkpoint went back');
    this.passed = position;
    assert.ok(this.passedMembers.every(isDone), 'a checkpoint passed an item that is not done');
    assert.ok(
      !this.passedMembers.some((member) => this.isHeldBack(member)),
      'a checkpoint passed a rejected item too soon',
    );
    this.world.hook('save');
    return this.beginSave();
  }

  /** Whether splitting surely rejected an item, and nothing since allows it to be passed. */
  isHeldBack({ id, fate, carriers }) {
    const { members } = this.tally;
    const { maxAheadItems, maxRejectedInARow } = this.spec;
    if (fate !== 'failed' || !carriers.some(({ isSingledOut }) => isSingledOut)) return false;
    const mayBeFailedWrite = members.length > maxRejectedInARow;
    const isForced = members.length - id >= maxAheadItems;
    const isVouchedFor = members.slice(id).some((later) => later.fate === 'stored');
    return !(mayBeFailedWrite || isForced || isVouchedFor || this.isAtEnd);
  }

  check() {
    super.check();
    const next = this.tally.members[this.passed + 1];
    const isDue = this.state === 'live' && !this.saving && next?.fate === 'stored';
    assert.ok(!isDue, 'a checkpoint lags');
  }

  onEnd(error) {
    super.onEnd();
    const { members } = this.tally;
    if (error) {
      const endedIt = (member) => member.error === error;
      assert.ok(!this.passedMembers.some(endedIt), 'a checkpoint passed the item that ended it');
    } else if (this.isAtEnd && this.spec.kind === 'pull' && this.spec.graceMs === Infinity) {
      assert.ok(
        this.passed === members.length - 1 && !this.saving,
        'it ended before the last save',
      );
    }
  }
}
