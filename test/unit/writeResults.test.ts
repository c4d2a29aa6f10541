import { runInNewContext } from 'node:vm';
import { concat, EMPTY, firstValueFrom, from, map, NEVER, of, range, Subject } from 'rxjs';
import { take, throwError, timer } from 'rxjs';
import { batchMap, batchMapFrom, BatchMetrics, BatchQueue, waitThenDrop } from '../../src';
import { pass, useFakeTime } from '../support/fakeTime';
import { observe } from '../support/observe';

useFakeTime();

let warn;
beforeEach(() => {
  warn = jest.spyOn(console, 'warn').mockImplementation();
});
const warnings = () => warn.mock.calls.map(([text]) => text);

const operators = Object.entries({
  batchMapFrom: (write, options?) => batchMapFrom('ab', write, { maxItems: 1, ...options }),
  batchMap: (write, options?) =>
    of('a', 'b').pipe(batchMap(write, { maxItems: 1, whenOverloaded: 'drop', ...options })),
  waitThenDrop: (write, options?) => of('a', 'b').pipe(waitThenDrop(write, options)),
});

const after = (ms, value) => timer(ms).pipe(map(() => value));
const later = (ms, value) => firstValueFrom(after(ms, value));
const failsAfter = (ms, error) => later(ms, error).then((it) => Promise.reject(it));

describe.each(operators)('a write of %s whose result holds unfinished work', (_, run) => {
  it.each([
    ['an async write that returns an Observable', async () => after(10, 1), [1]],
    ['an Observable of Observables', () => of(after(10, 1), after(5, 2)), [2, 1]],
    ['an Observable of a promise', () => of(later(10, 1)), [1]],
    ['an array of promises', () => [later(10, 1), 2, later(5, 3)], [1, 2, 3]],
    ['an array of Observables', () => [concat(of(0), after(10, 1)), EMPTY], [1, undefined]],
    [
      'a promise of such an array',
      async () => [later(10, 1), of(2, 3), EMPTY],
      [[1, 3, undefined]],
    ],
    ['work within work within an array', async () => [of(later(10, [of(1)]))], [[[1]]]],
  ])('is done only when that is, and emits its values: %s', async (_, write, values) => {
    const metrics = new BatchMetrics();
    const seen = observe(run(write, { metrics }));
    await pass(9);
    expect(metrics.snapshot().processed).toBe(0);
    await pass(20);
    expect([seen.values, seen.ending]).toEqual([[...values, ...values], 'complete']);
  });

  it('fails with the first error, once the rest has settled', async () => {
    const seen = observe(
      run(() => [later(30, 1), failsAfter(20, 'second'), failsAfter(10, 'first')]),
    );
    await pass(29);
    expect(seen.ending).toBeUndefined();
    await pass(1);
    expect([seen.values, seen.ending]).toEqual([[], { error: 'first' }]);
  });

  it('waits for emitted work though the Observable that gave it has failed', async () => {
    const seen = observe(
      run(() =>
        concat(
          of(later(10, 1)),
          throwError(() => 'broken'),
        ),
      ),
    );
    await pass(9);
    expect(seen.ending).toBeUndefined();
    await pass(1);
    expect([seen.values, seen.ending]).toEqual([[1], { error: 'broken' }]);
  });

  it('has it unsubscribed when the attempt times out', async () => {
    const work$ = new Subject();
    const seen = observe(run(async () => [work$], { timeoutMs: 50, retry: { count: 0 } }));
    await pass(10);
    expect(work$.observed).toBe(true);
    await pass(40);
    expect([work$.observed, seen.ending.error.code]).toEqual([false, 'timeout']);
  });

  it('stops synchronous work that has no end when its subscriber leaves', async () => {
    const seen = observe(run(async () => range(0, Infinity)).pipe(take(3)));
    await pass();
    expect(seen.values).toEqual([0, 1, 2]);
  });

  it.each([
    [null],
    [[]],
    [{ then: 1 }],
    [[null]],
    [{ wrapped: NEVER }],
    [[[NEVER]]],
    [{ ok: false }],
  ])('is not seen in value %#', async (value) => {
    const seen = observe(run(async () => value));
    await pass();
    expect([seen.values, seen.ending]).toEqual([[value, value], 'complete']);
  });
});

describe.each(operators)('a write of %s that gives a Response', (_, run) => {
  const answer = async (status) => new Response(null, { status });

  it.each([
    ['a promise', () => answer(500)],
    ['an Observable', () => from(answer(500))],
    ['an array', () => Promise.all([answer(200), answer(500)])],
  ])(
    'fails if that is not ok, with the status and a word of httpWrite: in %s',
    async (_, write) => {
      const seen = observe(run(write));
      await pass();
      expect(seen.values).toEqual([]);
      expect(seen.ending.error).toMatchObject({
        status: 500,
        message: expect.stringMatching(/500.*httpWrite/),
      });
    },
  );

  it('succeeds if it is', async () => {
    const seen = observe(run(() => answer(204)));
    await pass();
    expect([seen.values.map(({ status }) => status), seen.ending]).toEqual([
      [204, 204],
      'complete',
    ]);
  });
});

it('stores all that a checkpoint passes when an async write returns a second batchMapFrom', async () => {
  const stored = [];
  const passedTooSoon = [];
  const upsert = async (rows) => void stored.push(...(await later(5, rows)));
  const save = (row) => stored.includes(row) || passedTooSoon.push(row);
  const rows = Array.from({ length: 1000 }, (_, at) => at);
  const options = { maxItems: 100, checkpoint: { positionOf: (row) => row, save } };
  const seen = observe(
    batchMapFrom(rows, async (some) => batchMapFrom(await later(1, some), upsert), options),
  );
  await pass(1000);
  expect([stored, passedTooSoon, seen.ending]).toEqual([rows, [], 'complete']);
});

describe.each([
  [
    "another realm's promise",
    (promise) => runInNewContext('(async () => await p)()', { p: promise }),
  ],
  [
    'a thenable whose then returns nothing',
    (promise) => ({ then: (...both) => void promise.then(...both) }),
  ],
])('a write that returns %s', (_, disguise) => {
  it('succeeds as with a native one, and its signal is not aborted', async () => {
    const signals = [];
    const write = (_, { signal }) => (signals.push(signal), disguise(Promise.resolve('ok')));
    const seen = observe(batchMapFrom('a', write), () => seen.leave());
    await pass();
    expect([seen.values, signals[0].aborted, warnings()]).toEqual([['ok'], false, []]);
  });

  it('fails as with a native one', async () => {
    const seen = observe(batchMapFrom('a', () => disguise(Promise.reject('no'))));
    await pass();
    expect(seen.ending).toEqual({ error: 'no' });
  });

  it('answers the caller of a queue', async () => {
    const seen = observe(new BatchQueue(() => disguise(Promise.resolve('ok'))).submit('a'));
    await pass(1);
    expect([seen.values, seen.ending]).toEqual([['ok'], 'complete']);
  });

  it('may be the save of a checkpoint', async () => {
    const checkpoint = { positionOf: String, save: () => disguise(Promise.resolve()) };
    const seen = observe(batchMapFrom('a', of, { checkpoint }));
    await pass();
    expect(seen.ending).toBe('complete');
  });
});

describe('an async write of a queue', () => {
  it('has the Observable that it returns subscribed', async () => {
    const queue = new BatchQueue(async () => timer(50).pipe(map(() => 'stored')));
    const seen = observe(queue.submit('a'));
    await pass(40);
    expect(seen.values).toEqual([]);
    await pass(20);
    expect([seen.values, seen.ending, warnings()]).toEqual([['stored'], 'complete', []]);
  });

  it('has an array that it returns given whole', async () => {
    const seen = observe(new BatchQueue(async (items) => [...items, 'z']).submit('a'));
    await pass(1);
    expect(seen.values).toEqual([['a', 'z']]);
  });

  it('has that Observable unsubscribed when the attempt times out', async () => {
    const response$ = new Subject();
    const queue = new BatchQueue(async () => response$, { timeoutMs: 50, retry: { count: 0 } });
    const seen = observe(queue.submit('a'));
    await pass(10);
    expect(response$.observed).toBe(true);
    await pass(50);
    expect([response$.observed, seen.ending.error.code]).toEqual([false, 'timeout']);
  });
});

describe("a checkpoint's async save that returns an Observable", () => {
  it('is waited for', async () => {
    const saved$ = new Subject();
    const checkpoint = { positionOf: String, save: async () => saved$ };
    const seen = observe(batchMapFrom('a', async () => {}, { checkpoint }));
    await pass();
    expect([saved$.observed, seen.ending]).toEqual([true, undefined]);
    saved$.complete();
    expect(seen.ending).toBe('complete');
  });
});

describe('a warning of drops', () => {
  const failWith = async (errors, options = {}) => {
    const write = () => throwError(() => errors.shift());
    observe(batchMapFrom([...errors], write, { maxItems: 1, whenFailed: 'drop', ...options }));
    await pass();
  };

  it('has the latest error, and quotes it', async () => {
    const onWarning = jest.fn();
    const latest = new Error('password refused');
    await failWith([new Error('first'), new Error('second'), latest], { onWarning });
    expect(onWarning).toHaveBeenLastCalledWith(
      expect.objectContaining({ error: latest, message: expect.stringContaining(latest.message) }),
    );
  });

  it('quotes at most 200 characters of the message, and never the cause', async () => {
    await failWith([new Error('§'.repeat(1000), { cause: new Error('secret') })]);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/^[^§]*§{150,200}[^§]*$/)]]);
    expect(warnings()[0]).not.toContain('secret');
  });

  it.each([
    ['a string', 'refused', /refused/],
    ['an object with a message', { message: 'refused' }, /refused/],
    ['only a name', new DOMException('', 'QuotaExceededError'), /error: QuotaExceededError/],
    ['a symbol', Symbol('refused'), /1 failed/],
    ['an object with no prototype', Object.create(null), /1 failed/],
  ])('copes with an error that is %s', async (_, error, text) => {
    await failWith([error], { sizeOf: () => 1 });
    expect(warnings()).toEqual([expect.stringMatching(text)]);
  });

  it("tells of a source's error that a write's error displaces", async () => {
    const [unreadable, down] = [new Error('unreadable'), new Error('down')];
    function* source() {
      yield 'a';
      throw unreadable;
    }
    const seen = observe(batchMapFrom(source, () => Promise.reject(down)));
    await pass();
    expect(seen.ending).toEqual({ error: down });
    expect(warnings().join()).toContain('unreadable');
  });
});
