import fc from 'fast-check';

export const pick = (...choices) => fc.constantFrom(...choices);
const upTo = (max) => fc.nat({ max });

/** Small against the pools below, but for a few that pass a share or a whole pool. */
const item = fc.record({
  size: pick(0, 1, 1, 2, 3, 3, 5, 5, 8, 10, 10, 2.5, 19, 33, 70, 250),
  key: upTo(3),
});

/** How an attempt ends. `emit` leaves it running. */
const outcome = pick('ok', 'ok', 'ok', 'ok', 'emit', 'retry', 'later', 'partial', 'fatal');

export const stream = fc.record({
  kind: pick('batchMap', 'batchMap', 'waitThenDrop', 'pull', 'pullAsync', 'buffer', 'pooledBuffer'),
  maxBytes: pick(10, 25, 1000),
  maxItems: pick(1, 3, Infinity, Infinity),
  maxAgeMs: pick(0, 10, Infinity),
  itemOverheadBytes: pick(0, 0, 1),
  batchOverheadBytes: pick(0, 0, 2),
  whenOversize: pick('alone', 'alone', 'alone', 'drop', 'error'),
  concurrency: pick(1, 1, 2, 3),
  keyed: fc.boolean(),
  maxQueuedItems: pick(0, 1, 2, 5, Infinity, Infinity),
  maxWaitingItems: pick(0, 2, Infinity, Infinity),
  waitMs: pick(0, 15, 15, Infinity),
  whenOverloaded: pick('drop', 'drop', 'drop', 'error'),
  whenFailed: pick('drop', 'drop', 'error'),
  timeoutMs: pick(20, Infinity),
  graceMs: pick(0, 30, Infinity),
  retryCount: upTo(2),
  /** What its writes do as they are subscribed, in rotation; null is nothing yet. */
  atOnce: fc.array(fc.option(outcome, { freq: 2 }), { maxLength: 3 }),
  /** What a pull source has to give. */
  items: fc.array(item, { maxLength: 20, size: 'max' }),
  startsLate: pick(false, false, true),
});

export const on = (type, fields = {}) =>
  fc.record({ type: fc.constant(type), at: upTo(3), ...fields });
export const weighted = (...entries) =>
  fc.oneof(...entries.map(([weight, arbitrary]) => ({ weight, arbitrary })));

const action = weighted(
  [30, on('push', { items: fc.array(item, { minLength: 1, maxLength: 5 }) })],
  [16, on('settle', { which: upTo(2), outcome })],
  [3, on('start')],
  [2, on('flush')],
  [2, on('pause', { value: fc.boolean() })],
  [2, on('pressure', { value: fc.boolean() })],
  [3, on('resize', { bytes: pick(0, 10, 40, 100, 200) })],
  [1, on('complete')],
  [1, on('error')],
  [1, on('unsubscribe')],
);

export const advance = on('advance', { ms: pick(0, 1, 5, 10, 20, 50) });

const command = weighted(
  [12, action],
  [3, advance],
  // The action is taken from inside the next callback of that kind.
  [3, on('reenter', { hook: pick('next', 'write', 'sizeOf', 'key', 'onDrop', 'abort'), action })],
);

/** Several operators on one budget, and what happens to them. */
export const schedules = fc.record({
  bytes: pick(20, 50, 100, 200),
  streams: fc.array(stream, { minLength: 1, maxLength: 4 }),
  commands: fc.array(command, { maxLength: 50, size: 'max' }),
});

const crowdedStream = fc
  .tuple(stream, pick('batchMap', 'batchMap', 'pooledBuffer'), upTo(4), pick(['ok'], ['ok'], []))
  .map(([spec, kind, itemOverheadBytes, atOnce]) => ({
    ...spec,
    ...{ kind, itemOverheadBytes, atOnce, maxBytes: 1000, maxItems: Infinity, startsLate: false },
    ...{ maxAgeMs: Infinity, waitMs: Infinity, maxQueuedItems: Infinity, timeoutMs: Infinity },
  }));

const crowdingPush = on('push', {
  items: fc.array(fc.record({ size: pick(2, 3, 5, 5, 8, 45, 52, 58), key: upTo(7) }), {
    minLength: 1,
    maxLength: 3,
  }),
});

/** Small open batches that stand in the way of large items, with no timer to hide a stall. */
export const crowdedSchedules = fc.record({
  bytes: fc.constant(60),
  streams: fc.array(crowdedStream, { minLength: 1, maxLength: 3 }),
  commands: fc.array(
    weighted(
      [6, crowdingPush],
      [1, on('settle', { which: upTo(2), outcome })],
      [1, on('reenter', { hook: pick('next', 'write'), action: crowdingPush })],
    ),
    { maxLength: 10 },
  ),
});
