import assert from 'node:assert/strict';

export const DELAY_MS = 5;

/** Follows a stream's waits for a retry, as `onRetry` tells of them. Each item has its `wait`. */
export class Backoffs {
  /** The items of the attempt that each error ended. */
  failures = new Map();

  constructor(stream) {
    this.stream = stream;
  }

  onFailure(error, items) {
    this.failures.set(error, items);
  }

  onRetry({ error, delayMs, itemCount }) {
    const { world, spec, tally } = this.stream;
    const items = this.failures
      .get(error)
      .filter((item) => tally.held.includes(item) && !item.refusal);
    const { afterMs, throttled } = error;
    assert.equal(itemCount, items.length, 'onRetry miscounted');
    assert.ok(spec.retryCount > 0, 'a retry where none is allowed');
    assert.ok(delayMs >= DELAY_MS && delayMs === (afterMs ?? delayMs), 'a wrong back-off');
    // A queue begins no wait that would pass the limit. A stream begins any until it has.
    const leastMs = items[0].throttledMs + (spec.kind === 'queue' ? delayMs : 1);
    assert.ok(!throttled || leastMs <= spec.maxThrottledMs, 'maxThrottledMs was passed');
    const wait = { since: world.now, until: world.now + delayMs, isNamed: !!afterMs, throttled };
    for (const item of items) item.wait = wait;
  }

  /** A value of `wakeOn` from a callback acts later, perhaps on waits that have yet to begin. */
  onWake() {
    const { world, tally } = this.stream;
    world.wokenAt = this.wokenAt = world.now;
    for (const { wait } of tally.held) {
      if (wait && !wait.isNamed) wait.until = Math.min(wait.until, world.now);
    }
  }

  onAttempt(item, attempt) {
    const { wait } = item;
    item.wait = undefined;
    if (attempt === 1) return Object.assign(item, { retries: 0, throttledMs: 0 });
    const { world, spec } = this.stream;
    if (!wait.isNamed && this.wokenAt >= wait.since) return;
    assert.ok(world.now >= wait.until, 'a back-off was cut short');
    if (wait.throttled) item.throttledMs += wait.until - wait.since;
    else assert.ok(++item.retries <= spec.retryCount, 'too many retries');
  }
}
