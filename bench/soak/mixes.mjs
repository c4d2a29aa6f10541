/**
 * Random mixes of options, each offered a million items while its receiver takes none. The process
 * must live, every item be accounted for, and the heap come back.
 *
 *   node --expose-gc --max-old-space-size=128 mixes.mjs <first seed> <count>
 */
import { inspect } from 'node:util';
import fc from 'fast-check';
import { AdaptiveLimiter, MemoryBudget, RateLimiter } from '../../dist/index.mjs';
import { processMemoryBudget } from '../../dist/node.mjs';
import { liveBytes, MIB, mib, ms, note, peakResidentBytes, target, text } from './figures.mjs';
import { describe, fill, logRow } from './stuck.mjs';

/** Compiled code and the like. */
const MAX_LEFT_BYTES = 8 * MIB;

const FORMS = ['batchMap', 'BatchQueue', 'batchMapFrom', 'waitThenDrop'];
const RECEIVERS = ['hung', 'throttling', 'failing'];

const inputs = {
  tiny: { total: 1e6, make: (id) => ({ id }) },
  rows: { total: 1e6, make: logRow },
  large: { total: 50_000, make: (id) => ({ id, text: text(10_000, id) }) },
};

const each = ({ id }) => id;
const oneOf100 = ({ id }) => id % 100;

/** Options that are drawn by name, so that a mix can be printed. */
const named = {
  key: { each: () => each, few: () => oneOf100 },
  collapseBy: { each: () => each, few: () => oneOf100 },
  priorityOf: { each: () => each, few: () => oneOf100 },
  budget: {
    plain: () => new MemoryBudget(),
    small: () => new MemoryBudget({ bytes: MIB }),
    process: () => processMemoryBudget(),
  },
  limiter: {
    rate: () => new RateLimiter({ writes: 1000 }),
    adaptive: () => new AdaptiveLimiter(),
  },
  checkpoint: {
    plain: () => ({ positionOf: each, save() {} }),
    hung: () => ({ positionOf: each, save: () => new Promise(() => {}), maxAheadItems: Infinity }),
  },
};

const callers = {
  stay() {},
  leave: (_, call, id) => id % 1000 && call.unsubscribe(),
  flush: (queue, _, id) => id % 10 || queue.flush(),
};

const pick = (...choices) => fc.constantFrom(...choices);
const sometimes = (...choices) => fc.option(pick(...choices), { nil: undefined, freq: 2 });
const byName = (option) => sometimes(...Object.keys(named[option]));

const delivery = {
  key: byName('key'),
  collapseBy: byName('collapseBy'),
  budget: byName('budget'),
  limiter: byName('limiter'),
  concurrency: sometimes(8, 200),
  maxQueuedItems: sometimes(0, 1e6, Infinity),
  timeoutMs: sometimes(20),
  retry: sometimes({ count: 1, delayMs: 5 }, { count: Infinity, delayMs: 10_000 }),
};
const batching = { maxItems: sometimes(1, 100), maxAgeMs: sometimes(0, Infinity) };
const pushed = {
  whenOverloaded: pick('drop', 'dropOldest'),
  priorityOf: byName('priorityOf'),
  waitMs: sometimes(0, Infinity),
  maxWaitingItems: sometimes(0, Infinity),
};
const lasting = { whenFailed: pick('drop') };

const optionsOf = {
  batchMap: { ...delivery, ...batching, ...pushed, ...lasting },
  BatchQueue: { ...delivery, ...batching, ...pushed },
  batchMapFrom: { ...delivery, ...batching, ...lasting, checkpoint: byName('checkpoint') },
  waitThenDrop: { ...delivery, ...pushed, ...lasting },
};

/** Twelve seeds in a row meet each receiver with each form. */
function draw(seed) {
  const form = FORMS[seed % FORMS.length];
  const mixes = fc
    .record({
      input: pick('tiny', 'rows', 'rows', 'large'),
      caller: form === 'BatchQueue' ? pick('stay', 'stay', 'leave', 'flush') : pick(undefined),
      options: fc.record(optionsOf[form]),
    })
    // Without a budget, `waitThenDrop` counts items and not their bytes.
    .filter(({ input, options }) => form !== 'waitThenDrop' || options.budget || input !== 'large');
  // The first values of neighbouring seeds are alike.
  const mix = fc.sample(fc.noBias(mixes), { seed, numRuns: 5 }).at(-1);
  return { form, receiver: RECEIVERS[seed % RECEIVERS.length], ...mix };
}

async function play(seed) {
  const { form, receiver, input, caller, options } = draw(seed);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const spelt = inspect(Object.fromEntries(given), { breakLength: Infinity });
  note(`${seed}: ${form}, ${receiver}, ${input}${caller ? `, callers ${caller}` : ''} ${spelt}`);

  const made = given.map(([name, value]) => [name, named[name]?.[value]() ?? value]);
  const start = performance.now();
  const job = { form, receiver, caller: callers[caller], options: Object.fromEntries(made) };
  const result = await fill({ ...job, ...inputs[input] });
  const isLossless = form !== 'batchMapFrom' || result.droppedBy.overload === 0;
  target(result.isBalanced && isLossless, `${describe(result)}, ${ms(performance.now() - start)}`);
}

const [first, total] = process.argv.slice(2).map(Number);
const before = liveBytes();
for (let seed = first; seed < first + total; seed++) await play(seed);
const leftBytes = liveBytes() - before;
target(leftBytes <= MAX_LEFT_BYTES, `${mib(leftBytes)} of heap left after ${total} mixes`);
note(`peak resident memory ${mib(peakResidentBytes())}`);
