/** Receivers that take nothing, and a way to feed each form of the library while it faces one. */
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Subject } from 'rxjs';
import { httpWrite } from '../../dist/http.mjs';
import * as library from '../../dist/index.mjs';
import { count, liveBytes, mib } from './figures.mjs';

const BURST_ITEMS = 2000;
/** A source that is not read for this long is being made to wait. */
const QUIET_MS = 200;
/** Where failed items are dropped, a source is read for as long as it lasts, but slowly. */
const MAX_PULL_MS = 4000;

const answering = (status, headers) =>
  httpWrite(async () => new Response(null, { status, headers }));

const receivers = {
  hung: () => new Promise(() => {}),
  throttling: answering(429, { 'Retry-After': '60' }),
  failing: answering(503),
};

/** In bursts, so that writes start and timers fire while the items come. */
async function feed(total, push) {
  for (let id = 0; id < total; id++) {
    push(id);
    if (id % BURST_ITEMS === 0) await nextTurn();
  }
  return total;
}

const fail = (error) => {
  throw error;
};

const pushing = (operator) => async (job) => {
  const source = new Subject();
  const subscription = source.pipe(operator(job.write, job.options)).subscribe({ error: fail });
  const given = await feed(job.total, (id) => source.next(job.make(id)));
  return { given, end: () => subscription.unsubscribe() };
};

async function pulling({ write, options, total, make }) {
  let given = 0;
  function* items() {
    while (given < total) yield make(given++);
  }
  const subscription = library.batchMapFrom(items(), write, options).subscribe({ error: fail });
  const deadline = performance.now() + MAX_PULL_MS;
  for (let before; before !== given && performance.now() < deadline;) {
    before = given;
    await sleep(QUIET_MS);
    // The timer may have been due before the source had its next turn.
    await nextTurn();
  }
  return { given, end: () => subscription.unsubscribe() };
}

/** `caller(queue, call, id)` may do more after each call, such as leave. */
async function calling({ write, options, total, make, caller }) {
  const queue = new library.BatchQueue(write, { ...options, graceMs: 0 });
  let refused = 0;
  const observer = { error: ({ code }) => (refused += code === 'overload' ? 1 : 0) };
  const given = await feed(total, (id) => {
    const call = queue.submit(make(id)).subscribe(observer);
    caller?.(queue, call, id);
  });
  return { given, refused, end: () => queue.close().forEach(() => {}) };
}

const forms = {
  batchMap: pushing((write, options) =>
    library.batchMap(write, { whenOverloaded: 'drop', ...options }),
  ),
  waitThenDrop: pushing(library.waitThenDrop),
  batchMapFrom: pulling,
  BatchQueue: calling,
};

/**
 * Offers `total` items of `make(id)` to a `form`, weighs what that then keeps, and ends it. Gives
 * its books at the weighing, and whether they accounted for every item at the end.
 */
export async function fill({ form, receiver, options, ...job }) {
  const metrics = new library.BatchMetrics();
  const before = liveBytes();
  const { end, ...counts } = await forms[form]({
    ...job,
    write: receivers[receiver],
    options: { ...options, metrics, onWarning() {} },
  });
  const keptBytes = liveBytes() - before;
  const books = metrics.snapshot();
  await end();
  await nextTurn();
  const { dropped, collapsed = 0, heldItems } = metrics.snapshot();
  const isBalanced = dropped + collapsed === counts.given && heldItems === 0;
  return { ...counts, ...books, keptBytes, isBalanced };
}

export const describe = ({ given, heldItems, collapsed, dropped, keptBytes }) =>
  `of ${count(given)}, ${count(heldItems)} held in ${mib(keptBytes)}, ` +
  `${collapsed ? `${count(collapsed)} merged, ` : ''}${count(dropped)} dropped`;

/** 57 bytes as JSON. */
export const logRow = (id) => ({ id: 1e6 + id, level: 'info', message: `request ${1e6 + id}` });
