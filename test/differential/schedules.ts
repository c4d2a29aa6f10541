import fc from 'fast-check';
import { action, adaptive, options, rate } from '../model/items/schedules';
import { advance, on, pick, stream, weighted } from '../model/schedules';

const given = fc.boolean();
const mostly = pick(true, true, true, false);

/** What the model holds fixed. An operator may take another path for each option left out. */
const variety = fc.record({
  kind: pick(
    ...['batchMap', 'batchMap', 'batchMap', 'waitThenDrop', 'waitThenDrop', 'queue', 'queue'],
    ...['pull', 'pull', 'pullAsync', 'buffer', 'byteBuffer', 'pooledBuffer'],
  ),
  /** Without one, `budgetedBuffer` follows an Observable of bytes. */
  hasBudget: mostly,
  hasMetrics: given,
  watchesMetrics: mostly,
  hasFlushOn: given,
  hasPauseWhen: given,
  hasSizeOf: mostly,
  hasOnDrop: mostly,
  hasOnWarning: mostly,
  hasOnRetry: given,
  hasWakeOn: given,
  hasCheckpoint: given,
  hasResultOf: mostly,
  hasPriority: pick(false, false, true),
  merge: pick(undefined, undefined, undefined, 'newer', 'sum'),
  /** What it answers, if there is one. */
  shouldRetry: pick(undefined, undefined, undefined, true, false),
  retryCount: pick(0, 1, 2, 3),
  maxDelayMs: pick(undefined, 8),
  readsContext: mostly,
  jitter: pick(0, 0, 0.5),
  writes: pick('observable', 'observable', 'promise', 'synchronous'),
  stopOn: pick('observable', 'observable', 'signal', 'none'),
  pullSource: pick('iterable', 'factory', 'readableStream'),
});

/** Options that are left to their defaults. */
const unset = fc
  .subarray(
    [
      ...['maxBytes', 'maxItems', 'maxAgeMs', 'concurrency', 'maxQueuedItems', 'maxWaitingItems'],
      ...['waitMs', 'whenOversize', 'whenFailed', 'timeoutMs', 'graceMs', 'maxAheadItems'],
    ],
    { maxLength: 4 },
  )
  .map((names) => Object.fromEntries(names.map((name) => [name, undefined])));

const hook = pick(
  ...['next', 'next', 'write', 'write', 'sizeOf', 'sizeOf', 'key', 'onDrop', 'onDrop', 'abort'],
  ...['teardown', 'onWarning', 'shouldRetry', 'flushes$', 'idle$', 'end', 'read', 'release'],
  ...['collapseBy', 'combine', 'priorityOf', 'onRetry', 'positionOf', 'save', 'resultOf'],
  ...['flushed', 'heldItems$', 'streamBytes$', 'limit$'],
);

/** What an abort listener throws goes past the library, and so tests nothing. */
const throwingHook = hook.filter((name) => name !== 'abort');

const command = weighted(
  [24, action],
  [6, advance],
  [1, on('join')],
  [6, on('reenter', { hook, action })],
  [1, on('reenter', { hook: throwingHook, action: on('throw') })],
  [1, on('together', { actions: fc.array(action, { minLength: 2, maxLength: 3 }) })],
);

export const schedules = fc.record({
  bytes: pick(20, 50, 100, 200, 2000),
  budgetOptions: pick({}, {}, { waitingBytes: 0 }, { waitingBytes: 100 }, { maxStreamBytes: 15 }),
  watchesBudget: pick(false, false, true),
  limiters: weighted([2, pick([])], [1, fc.array(fc.oneof(rate, adaptive), { maxLength: 3 })]),
  streams: fc.array(
    fc.tuple(stream, options, variety, unset).map((parts) => Object.assign({}, ...parts)),
    { minLength: 1, maxLength: 4 },
  ),
  commands: fc.array(command, { maxLength: 50, size: 'max' }),
});
