import fc from 'fast-check';
import { advance, on, pick, weighted } from '../schedules';

const upTo = (max) => fc.nat({ max });

/** The stage at `flawAt` rejects a `refused` item, and cannot store a batch with a `poison` one. */
const item = fc.record({
  size: pick(1, 0, 2, 3, 5, 8, 19, 70),
  key: upTo(2),
  flaw: weighted([15, pick(undefined)], [1, pick('refused', 'poison')]),
  flawAt: upTo(2),
});

const outcome = weighted(
  [8, pick('ok')],
  [4, pick('retry', 'later', 'partial', 'split', 'throttled')],
  [1, pick('fatal')],
);

const stage = {
  usesSharedBudget: pick(true, true, false),
  maxBytes: pick(1000, 25, 10),
  maxItems: pick(1, 2, 3, Infinity),
  maxAgeMs: pick(Infinity, Infinity, 0, 10),
  concurrency: pick(1, 1, 2, 3),
  order: pick('any', 'any', 'keyed', 'ordered'),
  maxQueuedItems: pick(undefined, undefined, 0, 1, 2, 5),
  maxWaitingItems: pick(undefined, 0),
  waitMs: pick(0, 15),
  whenFailed: pick('drop', 'drop', 'error'),
  retryCount: pick(2, 0, 8),
  timeoutMs: pick(Infinity, Infinity, 20),
  onDrop: pick('instant', 'instant', 'slow', 'none'),
  atOnce: weighted([1, pick([], ['ok'])], [1, fc.array(fc.option(outcome), { maxLength: 3 })]),
  /** How many items each of its items becomes, and how many times as large. */
  fanOut: pick(1, 1, 1, 2, 3, 0),
  growth: pick(1, 1, 4),
  /** The operators that take its results apart. */
  link: pick('mergeAll', 'concatMap', 'switchMap', 'several'),
};

const head = fc.record({
  ...stage,
  kind: pick('pull', 'pull', 'pullAsync', 'batchMap'),
  whenOverloaded: pick('drop'),
  items: fc.array(item, { maxLength: 14, size: 'max' }),
  hasCheckpoint: pick(true, true, true, false),
  maxAheadItems: pick(Infinity, 1, 3),
  savesAtOnce: pick(true, false),
});

const later = fc.record({
  ...stage,
  kind: pick('batchMap', 'batchMap', 'batchMap', 'waitThenDrop'),
  whenOverloaded: pick('error', 'error', 'error', 'error', 'drop', 'dropOldest'),
});

const atHead = (type, fields) => on(type, { ...fields, at: pick(0) });

const action = weighted(
  [40, on('settle', { which: upTo(2), outcome })],
  [20, atHead('push', { items: fc.array(item, { minLength: 1, maxLength: 4 }) })],
  [8, atHead('saved', { fails: pick(false, false, false, false, false, true) })],
  [5, on('pressure', { value: fc.boolean() })],
  [4, on('pause', { value: fc.boolean() })],
  [3, on('resize', { bytes: pick(0, 10, 40, 100) })],
  [3, on('flush')],
  [1, fc.oneof(atHead('complete'), atHead('error'), atHead('unsubscribe'))],
);

/** Up to three delivery operators in one pipe, and what happens to them. */
export const pipelineSchedules = fc.record({
  bytes: pick(1e6, 100, 30, 10),
  head,
  later: weighted([9, fc.array(later, { minLength: 1, maxLength: 2 })], [1, pick([])]),
  /** How many results the subscriber takes. */
  takes: pick(Infinity, Infinity, Infinity, 1, 3),
  commands: fc.array(
    weighted(
      [16, action],
      [4, advance],
      [1, on('reenter', { hook: pick('next', 'write', 'onDrop', 'save'), action })],
    ),
    { maxLength: 40, size: 'max' },
  ),
});
