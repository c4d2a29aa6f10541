import {
  BehaviorSubject,
  EMPTY,
  map,
  Subject,
  take,
  throwError,
  timer,
  VirtualTimeScheduler,
} from 'rxjs';
import { batchMap, batchMapFrom, BatchMetrics, waitThenDrop } from '../../src';
import { observe } from '../support/observe';
import { busy, tooMuch } from '../support/receiver';

const upTo = (count) => Array.from({ length: count }, (_, at) => at);

let scheduler, stored, drops, logging;
beforeEach(() => {
  scheduler = new VirtualTimeScheduler();
  stored = [];
  drops = [];
  logging = { scheduler, onDrop: (drop) => drops.push(drop), onWarning() {} };
});

function run(results$) {
  const seen = observe(results$);
  scheduler.flush();
  return seen;
}

describe('a thousand rows', () => {
  const violation = new Error('violates a constraint');
  const inserter = (isBad) =>
    jest.fn((rows) => {
      if (rows.some(isBad)) throw tooMuch({ cause: violation });
      stored.push(...rows);
      return EMPTY;
    });

  it.each([0, 499, 500, 999])('lose only bad row %i, in at most 21 writes', (bad) => {
    const insert = inserter((row) => row === bad);
    expect(run(batchMapFrom(upTo(1000), insert, logging)).ending).toBe('complete');
    expect(stored).toEqual(upTo(1000).filter((row) => row !== bad));
    expect(drops).toEqual([{ items: [bad], reason: 'failed', error: violation, rejected: true }]);
    expect(insert.mock.calls.length).toBeLessThanOrEqual(21);
  });

  it('that are all refused end the stream after 100 are rejected', () => {
    const { ending } = run(
      batchMapFrom(
        upTo(1000),
        inserter(() => true),
        logging,
      ),
    );
    const rejected = drops.filter(({ error }) => error === violation);
    expect(ending.error.cause).toBe(violation);
    expect(rejected.flatMap(({ items }) => items)).toEqual(upTo(100));
    expect(drops.flatMap(({ items }) => items).sort((a, b) => a - b)).toEqual(upTo(1000));
  });
});

it('20,000 updates to 50 ids fit room for 100, and each id ends on its last value', () => {
  const table = new Map();
  let writes = 0;
  const write = (updates) =>
    timer(1 + ((writes++ * 7919) % 40), scheduler).pipe(
      map(() => updates.forEach((update) => table.set(update % 50, update))),
    );
  const updates$ = new Subject();
  const limits = { maxQueuedItems: 100, maxItems: 7, concurrency: 4, waitMs: 0 };
  const options = { ...logging, ...limits, collapseBy: (update) => update % 50 };
  for (const ms of upTo(1000)) {
    scheduler.schedule(() => upTo(20).forEach((at) => updates$.next(20 * ms + at)), ms);
  }
  scheduler.schedule(() => updates$.complete(), 1000);
  const { ending } = run(updates$.pipe(batchMap(write, { ...options, whenOverloaded: 'drop' })));
  expect([ending, drops]).toEqual(['complete', []]);
  expect(upTo(50).map((id) => table.get(id))).toEqual(upTo(50).map((id) => 19_950 + id));
});

it.each(['drop', 'dropOldest'])(
  "an outage costs no line of high priority ('%s')",
  (whenOverloaded) => {
    const isError = (line) => line % 20 === 0;
    const write = (lines) => {
      if (scheduler.now() < 5000) return throwError(() => busy);
      stored.push(...lines);
      return EMPTY;
    };
    const lines$ = timer(0, 1, scheduler).pipe(take(2000));
    const options = { ...logging, whenOverloaded, maxQueuedItems: 100, retry: { count: Infinity } };
    run(lines$.pipe(batchMap(write, { ...options, priorityOf: (line) => Number(isError(line)) })));
    expect(stored.filter(isError)).toEqual(upTo(2000).filter(isError));
    expect(stored.length).toBeLessThan(200);
  },
);

describe('BatchMetrics', () => {
  it('gives the items that operators hold, now and at each change', () => {
    const metrics = new BatchMetrics();
    const source$ = new Subject();
    const pauseWhen = new BehaviorSubject(true);
    const stream = observe(
      source$.pipe(waitThenDrop(() => EMPTY, { metrics, pauseWhen, ...logging })),
    );
    source$.next('a');
    const { values } = observe(metrics.heldItems$);
    source$.next('b');
    expect(values).toEqual([1, 2]);
    pauseWhen.next(false);
    expect(values.at(-1)).toBe(0);
    pauseWhen.next(true);
    source$.next('c');
    stream.leave();
    expect(values.slice(-3)).toEqual([0, 1, 0]);
  });

  it('counts the items that collapseBy merges', () => {
    const metrics = new BatchMetrics();
    run(batchMapFrom('aa', () => EMPTY, { metrics }));
    expect(metrics.snapshot()).toMatchObject({ processed: 2, collapsed: 0 });
    run(batchMapFrom('aa', () => EMPTY, { metrics, collapseBy: String }));
    expect(metrics.snapshot()).toMatchObject({ processed: 4, collapsed: 1 });
  });
});
