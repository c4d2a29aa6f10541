// Random lives of an outbox on one disk. After each, a copy of the disk is drained, to see exactly
// what the next life would send.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { of, VirtualTimeScheduler } from 'rxjs';
import { DurableQueue } from '../../src/outbox';
import { Disk } from './Disk';
import { isSorted, itemOf, numbersOf, Run } from './Run';
import { version1Record } from './version1';

const { OUTBOX_RUNS = 200, OUTBOX_SEED = 1 } = process.env;
const { constantFrom: oneOf, integer, record } = fc;
const ending = oneOf('complete', 'error', 'unsubscribe');
/** A number is a burst of so many items. */
const action = oneOf(1, 1, 1, 2, 2, 5, 5, 20, 20, 150, 'flush', 'pause', 'retry', 'discard');

const plans = record({
  actions: fc.array(fc.tuple(oneOf(0, 1, 4, 15, 15, 80, 1000, 1020, 1200), action), {
    maxLength: 25,
    size: 'max',
  }),
  reactions: fc.array(fc.oneof(action, action, ending, oneOf('clear')), { maxLength: 3 }),
  ending,
  isQueue: fc.boolean(),
  appends: fc.boolean(),
  crashAtStep: fc.option(integer({ min: 0, max: 200 }), { freq: 2 }),
  damage: fc.oneof(oneOf(null), oneOf(null), fc.nat(100_000)),
  storeMs: oneOf(0, 2, 30),
  writeMs: oneOf(0, 3, 60),
  dropMs: oneOf(0, 0, 20),
  failureRate: oneOf(0, 0, 0, 0.05),
  refusalRate: oneOf(0, 0.2, 0.8),
  diskBytes: oneOf(Infinity, Infinity, Infinity, 400, 3000),
  budgetBytes: oneOf(undefined, undefined, 60, 2000),
  limiter: oneOf(undefined, undefined, 'rate', 'adaptive'),
  options: record({
    whenOverloaded: oneOf('drop', 'dropOldest', 'dropOldest', 'error'),
    whenFailed: oneOf('keep', 'keep', 'drop', 'error'),
    maxStoredBytes: oneOf(400, 4000, 16_384),
    commitMs: oneOf(0, 10),
    waitMs: oneOf(0, 50),
    graceMs: oneOf(0, 40, 5000),
    maxItems: oneOf(1, 4, 1000),
    maxAgeMs: oneOf(0, 50),
    maxQueuedItems: oneOf(undefined, undefined, 0, 10),
    concurrency: oneOf(1, 3),
    key: oneOf(undefined, ([number]) => number % 3),
    retry: record({ count: oneOf(undefined, 1), delayMs: oneOf(1, 20), jitter: oneOf(0) }),
  }),
});

/** All that a copy of the disk would send, with what is set aside, and what it warns of. */
function probe(disk) {
  const found = { sent: [], warnings: [] };
  const scheduler = new VirtualTimeScheduler();
  const queue = new DurableQueue((items) => of(found.sent.push(...numbersOf(items))), {
    store: new Disk(disk.records).plainStore(),
    scheduler,
    maxAgeMs: 0,
    onWarning: ({ message }) => found.warnings.push(message),
  });
  queue.retry();
  queue.flush().subscribe(() => queue.close());
  scheduler.flush();
  return found;
}

function newHistory(seed, oldRecords) {
  let state = seed;
  const random = () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;
  const history = { random, owed: [], ids: new Map(), numbersById: new Map(), nextItem: 0 };
  const records = Array.from({ length: oldRecords }, (_, order) => {
    const numbers = Array.from({ length: 1 + (order % 4) }, () => history.nextItem++);
    history.owed.push(...numbers);
    return version1Record(order + 1, numbers.map(itemOf));
  });
  // Most commits fit in what is left of a large block, and so take no room.
  const blockBytes = seed % 2 ? 16 : 256;
  return { ...history, disk: new Disk(records, blockBytes), mayRepeat: false };
}

function damage(history, pick) {
  const { disk, owed } = history;
  const together = disk.damage(pick);
  const { sent, warnings } = probe(disk);
  const lost = owed.filter((number) => !sent.includes(number));
  assert.deepEqual(
    lost,
    lost.filter((number) => together?.includes(number)),
    'damage spread',
  );
  if (lost.length) assert.match(warnings.join(), /damaged/);
  if (together) assert.ok(sent.every((number) => owed.includes(number)));
  else history.mayRepeat = true;
  history.owed = sent;
}

function live(history, plan) {
  if (plan.damage !== null && history.disk.records.size) damage(history, plan.damage);
  const before = history.owed;
  history.mayRepeat ||= plan.failureRate > 0;
  const run = new Run(history, { ...plan, reactions: [...plan.reactions] }).play();
  const { sent } = probe(history.disk);
  const [isSent, delivered] = [new Set(sent), new Set(run.delivered)];
  history.owed = sent;

  const isExcused = (it) => delivered.has(it) || run.givenUp.has(it) || run.unwanted.has(it);
  const lost = [...before, ...run.stored].filter((it) => !isSent.has(it) && !isExcused(it));
  assert.deepEqual({ lost }, { lost: [] });
  if (history.mayRepeat) return run;

  const known = new Set([...before, ...run.submitted]);
  assert.deepEqual({ revived: sent.filter((it) => !known.has(it)) }, { revived: [] });
  assert.ok(isSorted(sent), `out of order: ${sent}`);
  // A full disk takes no snapshot until something is deleted.
  if (plan.diskBytes < Infinity) return run;
  const repeats = run.delivered.filter((it) => isSent.has(it));
  assert.deepEqual(repeats, run.delivered.slice(run.delivered.length - repeats.length));
  if (run.hasCrashed) return run;
  assert.deepEqual({ repeats }, { repeats: [] });
  // An item whose `onDrop` outlasts the stream is counted as dropped, and is still there.
  if (plan.dropMs) return run;
  assert.ok(!sent.some((it) => run.givenUp.has(it)), 'a dropped item is kept');
  if (!history.hasDamage) assert.equal(run.kept, sent.length);
  return run;
}

function play(lives, oldRecords, seed) {
  const history = newHistory(seed, oldRecords);
  // On a full disk a done record goes before the snapshot, and counts as kept until it is missed.
  history.hasDamage = lives.some((plan) => plan.damage !== null || plan.diskBytes < Infinity);
  return lives.map((plan) => live(history, plan));
}

const oldRecords = oneOf(0, 0, 3, 70);
const seeds = fc.noShrink(integer({ min: 1, max: 0x7ffffffe }));
const settings = { seed: Number(OUTBOX_SEED), includeErrorInReport: true };

it('over lives that fail, fill up and crash, nothing stored is lost, and only the last done repeat', () => {
  const lives = fc.array(plans, { minLength: 1, maxLength: 3 });
  const property = fc.property(lives, oldRecords, seeds, (...all) => void play(...all));
  fc.assert(property, { ...settings, numRuns: Number(OUTBOX_RUNS) });
});

it('the same holds for a crash before and after every single store call of a life', () => {
  const shortPlans = plans.map((plan) => ({
    ...plan,
    actions: plan.actions.slice(0, 10).map(([ms, what]) => [ms, what === 150 ? 30 : what]),
    damage: null,
  }));
  const property = fc.property(shortPlans, oldRecords, seeds, (plan, count, seed) => {
    const [{ steps }] = play([{ ...plan, crashAtStep: null }], count, seed);
    fc.pre(steps < 400);
    for (let crashAtStep = 0; crashAtStep < steps; crashAtStep++) {
      assert.ok(play([{ ...plan, crashAtStep }], count, seed)[0].hasCrashed);
    }
  });
  fc.assert(property, { ...settings, numRuns: Math.ceil(Number(OUTBOX_RUNS) / 40) });
});
