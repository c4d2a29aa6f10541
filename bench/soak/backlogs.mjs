/** Set-ups in which a receiver takes nothing, and what is kept beside the items outweighs them. */
import { MemoryBudget } from '../../dist/index.mjs';
import { count, MIB, mib, note, peakResidentBytes, target } from './figures.mjs';
import { describe, fill, logRow } from './stuck.mjs';

const IDS = 100;
const STAYING_CALLS = 10_000;
/** For those, and nothing for the million that leave. */
const MAX_STAYING_BYTES = 16 * MIB;
/** How much more a stream may keep for having spelt out a limit that it had anyway. */
const MAX_ROOMY_RATIO = 1.1;

const key = ({ id }) => id;

async function check(job, isRight, label = job.form) {
  const result = await fill({ receiver: 'hung', make: logRow, ...job });
  target(result.isBalanced && isRight(result), `${label}: ${describe(result)}`);
  return result;
}

const throttled = (form, isRight) =>
  check({ form, receiver: 'throttling', total: 100_000, options: { key } }, isRight);

const lookups = {
  form: 'BatchQueue',
  total: 1e6,
  make: (id) => id % IDS,
  options: { collapseBy: (id) => id },
};

/** The same job with default options, and with each of two that must not lift the bound. */
async function roomy({ options, ...job }) {
  const plain = await check({ ...job, options }, ({ dropped }) => dropped > 0);
  const isSame = ({ keptBytes }) => keptBytes <= plain.keptBytes * MAX_ROOMY_RATIO;
  for (const [label, more] of [
    ['on a MemoryBudget', { budget: new MemoryBudget() }],
    ['with maxQueuedItems: 1e6', { maxQueuedItems: 1e6 }],
  ]) {
    await check({ ...job, options: { ...options, ...more } }, isSame, label);
  }
}

const backlogs = {
  'throttled-pushed': () => throttled('batchMap', ({ heldItems }) => heldItems > 0),
  'throttled-pulled': () => throttled('batchMapFrom', ({ dropped }) => dropped === 0),
  async 'merged-calls'() {
    const { refused } = await check(lookups, (result) => result.refused > 0);
    note(`${count(refused)} calls were refused as overload`);
  },
  // The first callers of each id stay, so that the items do.
  'leaving-calls': () =>
    check(
      { ...lookups, caller: (_, call, id) => id < STAYING_CALLS || call.unsubscribe() },
      ({ refused, keptBytes }) => refused === 0 && keptBytes <= MAX_STAYING_BYTES,
    ),
  'oldest-logs': () =>
    check(
      { form: 'batchMap', total: 1.2e6, options: { whenOverloaded: 'dropOldest' } },
      ({ dropped }) => dropped > 0,
    ),
  'roomy-calls': () => roomy({ form: 'BatchQueue', total: 600_000 }),
  'roomy-keys': () => roomy({ form: 'batchMap', total: 600_000, options: { key } }),
};

await backlogs[process.argv[2]]();
note(`peak resident memory ${mib(peakResidentBytes())}`);
