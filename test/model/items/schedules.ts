import fc from 'fast-check';
import { advance, on, pick, stream, weighted } from '../schedules';

const upTo = (max) => fc.nat({ max });

/**
 * A write rejects a `refused` item by its index, and cannot store a batch that has a `poison` one.
 * `sizeOf` throws on one that is `unmeasurable`, and `combine` on one that is `unmergeable`.
 */
const item = fc.record({
  size: pick(0, 1, 1, 2, 3, 5, 5, 8, 19, 70),
  key: upTo(2),
  name: pick(undefined, 'a', 'a', 'b', 'c'),
  priority: upTo(2),
  flaw: weighted(
    [40, pick(undefined)],
    [8, pick('refused', 'poison')],
    [1, pick('unmeasurable', 'unmergeable')],
  ),
});

const outcome = pick(
  ...['ok', 'ok', 'ok', 'ok', 'ok', 'retry', 'later', 'partial', 'fatal'],
  ...['split', 'splitSome', 'throttled', 'throttledFor'],
);

export const options = fc.record({
  kind: pick('batchMap', 'batchMap', 'waitThenDrop', 'queue', 'queue', 'pull', 'pullAsync'),
  whenOverloaded: pick('drop', 'drop', 'dropOldest', 'dropOldest', 'error'),
  /** How large a merged item is; undefined for no collapsing. */
  merge: pick(undefined, 'newer', 'sum'),
  hasPriority: fc.boolean(),
  maxRejectedInARow: pick(1, 100),
  maxThrottledMs: pick(10, 20, 1000),
  maxAheadItems: pick(1, 3, Infinity),
  savesAtOnce: fc.boolean(),
  throwingTeardown: pick(undefined, undefined, undefined, 'write', 'source'),
  usesLimiter: fc.array(pick(true, true, false), { minLength: 3, maxLength: 3 }),
  atOnce: fc.array(fc.option(outcome, { freq: 2 }), { maxLength: 3 }),
  items: fc.array(item, { maxLength: 15, size: 'max' }),
});

const withdraw = on('withdraw', { which: pick(0, 0, 1, 2, 3, 5) });

export const action = weighted(
  [30, on('push', { items: fc.array(item, { minLength: 1, maxLength: 5 }) })],
  [18, on('settle', { which: upTo(2), outcome })],
  [4, withdraw],
  [4, on('saved', { fails: pick(false, false, false, false, true) })],
  [3, on('start')],
  [3, on('flush')],
  [2, on('wake')],
  [2, on('pause', { value: fc.boolean() })],
  [2, on('pressure', { value: fc.boolean() })],
  [2, on('resize', { bytes: pick(0, 10, 40, 100) })],
  [1, on('complete')],
  [1, weighted([1, on('error')], [1, on('unsubscribe')])],
);

const hook = pick(
  'next',
  'write',
  'sizeOf',
  'key',
  'combine',
  'onDrop',
  'onRetry',
  'abort',
  'teardown',
  'save',
);

const command = weighted(
  [24, action],
  [6, advance],
  [4, on('reenter', { hook, action })],
  [1, on('reenter', { hook: pick('sizeOf', 'combine'), action: withdraw })],
);

const streams = (...overrides) =>
  fc.array(
    fc.tuple(stream, options, ...overrides).map((parts) => Object.assign({}, ...parts)),
    { minLength: 1, maxLength: 3 },
  );

/** Operators and queues on one budget, with every option that speaks of single items. */
export const itemSchedules = fc.record({
  bytes: pick(20, 50, 200, 1e6, 1e6),
  limiters: pick([]),
  streams: streams(),
  commands: fc.array(command, { maxLength: 40, size: 'max' }),
});

export const rate = fc.record({
  writes: pick(1, 2, 5, Infinity),
  items: pick(2, 5, Infinity, Infinity),
  bytes: pick(12, 40, Infinity, Infinity),
  perMs: pick(10, 30),
});

export const adaptive = fc.record({ max: pick(1, 2, 4) });

/** Streams that hold on to their items, and often meet a receiver that is down or busy. */
const persistent = fc.record({
  maxItems: pick(1, 1, 3, Infinity),
  whenFailed: pick('drop', 'drop', 'drop', 'error'),
  whenOversize: pick('alone'),
  retryCount: pick(0, 2, 8),
  atOnce: pick([], [], ['ok'], ['retry'], ['ok', 'throttledFor'], [null, 'throttled', 'split']),
});

/** The same behind limiters, each of which several may share. More time passes. */
export const limitedSchedules = fc.record({
  bytes: pick(50, 1e6, 1e6),
  limiters: fc.array(weighted([3, rate], [2, adaptive]), { minLength: 1, maxLength: 3 }),
  streams: streams(persistent),
  commands: fc.array(weighted([4, command], [1, advance]), { maxLength: 40, size: 'max' }),
});
