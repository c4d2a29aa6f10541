import { BehaviorSubject, from, isObservable, materialize, of } from 'rxjs';
import {
  batchMap,
  batchMapFrom,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  waitThenDrop,
} from '../../src';

/** An Observable as an async iterable that stays subscribed until it is released. */
function pullable(source) {
  let subscription;
  const notifications = new ReadableStream({
    start(stream) {
      subscription = source.pipe(materialize()).subscribe((value) => stream.enqueue(value));
    },
    cancel: () => subscription.unsubscribe(),
  }).getReader();
  const iterator = {
    async next() {
      const { kind, value, error } = (await notifications.read()).value ?? {};
      if (kind === 'E') throw error;
      return { done: kind !== 'N', value };
    },
    return: () => notifications.cancel(),
  };
  return { [Symbol.asyncIterator]: () => iterator };
}

const pushed = (make) => (source, options, budget) => from(source).pipe(make(options, budget));
const echo = (items) => of(items);
const limits = { maxBytes: 2, maxAgeMs: 50 };

/**
 * Each operator, set to measure its items and to emit arrays of them. Those that batch close a
 * batch at 2 bytes or 50 ms. `run(source, options, budget)` takes an Observable or an iterable;
 * a delivery also takes its `write` among the options.
 */
export const operators = [
  {
    name: 'bufferByBytes',
    run: pushed((options) => bufferByBytes(2, { maxAgeMs: 50, ...options })),
  },
  {
    name: 'bufferTimeOrSize',
    run: pushed((options) => bufferTimeOrSize({ ...limits, ...options })),
  },
  {
    name: 'budgetedBuffer',
    variant: ' on a BehaviorSubject',
    run: pushed((options) => budgetedBuffer(new BehaviorSubject(9), { ...limits, ...options })),
  },
  {
    name: 'budgetedBuffer',
    variant: ' on a MemoryBudget',
    run: pushed((options, budget) => budgetedBuffer(budget, { ...limits, ...options })),
  },
  {
    name: 'waitThenDrop',
    delivers: true,
    batches: false,
    run: pushed(({ write = echo, ...options }, budget) =>
      waitThenDrop((item, context) => write([item], context), { budget, ...options }),
    ),
  },
  {
    name: 'batchMap',
    delivers: true,
    run: pushed(({ write = echo, ...options }, budget) =>
      batchMap(write, { ...limits, budget, whenOverloaded: 'drop', ...options }),
    ),
  },
  {
    name: 'batchMapFrom',
    delivers: true,
    run: (source, { write = echo, ...options }, budget) =>
      batchMapFrom(() => (isObservable(source) ? pullable(source) : source), write, {
        ...limits,
        budget,
        ...options,
      }),
  },
].map((operator) => ({ variant: '', delivers: false, batches: true, ...operator }));
