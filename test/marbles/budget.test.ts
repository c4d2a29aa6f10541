import { count, from, map, merge, mergeAll, NEVER, of, range, Subject, take, timer } from 'rxjs';
import {
  batchMapFrom,
  BatchMetrics,
  budgetedBuffer,
  MemoryBudget,
  RetryableError,
  waitThenDrop,
} from '../../src';
import { byKind, dropping, sizes, test } from '../support/scenario';

/** The operator writes each item as it comes, so that only the pool can hold one up. */
const eager = (t, write, options) => waitThenDrop(write, t.options({ concurrency: 9, ...options }));

describe('shares', () => {
  test('changes the share at once on join, leave and resize', (t) => {
    const bytes = t.cold('a-------b', { a: 120, b: 50 });
    const budget = new MemoryBudget({ bytes, maxStreamBytes: 100 });
    t.at(2, () => {
      const membership = budget.join(2);
      t.at(4, () => membership.unsubscribe());
    });
    t.at(4, () => budget.join(1));
    t.flow(budget.streamBytes$, {
      unsub: ' ----------!',
      result: 'a-b-c-a-d',
      values: { a: 100, b: 60, c: 40, d: 50 },
    });
    t.expectSubs(bytes, '^');
  });

  test('gives a buffer one slot and a delivery its concurrency and one, whatever they hold', (t) => {
    const budget = new MemoryBudget({ bytes: 120 });
    t.flow(budgetedBuffer(budget, t.options()), {
      source: '--a-------|',
      subs: '  ^---------!',
      result: '----------(x|)',
      batches: { x: 'a' },
    });
    t.flow(dropping(t, t.write(2), { budget, concurrency: 2 }), {
      source: '----b|',
      unsub: ' ---^',
      subs: '  ---^-!',
      result: '-------(b|)',
    });
    t.flow(budget.streamBytes$, { result: 'a--b---a', values: { a: 120, b: 30 } });
  });

  test('caps each batch of a delivery at the share', (t) => {
    t.flow(dropping(t, t.write(0), { budget: new MemoryBudget({ bytes: 20 }), sizeOf: () => 4 }), {
      source: 'abc-|',
      subs: '  ^---!',
      result: '--a-(c|)',
      writes: 'ab@2 c@4',
    });
  });

  test('writes each open batch that a smaller share no longer has room for', (t) => {
    const budget = new MemoryBudget({ bytes: 120 });
    const options = { budget, key: byKind, sizeOf: sizes({ a: 30, A: 20, 1: 19 }), maxAgeMs: 20 };
    t.at(5, () => budget.join(4));
    t.flow(dropping(t, t.write(1), options), {
      source: 'aA1',
      subs: '^',
      result: 'a@6 A@7 1@23',
    });
  });

  test("takes an error of the budget's bytes for a source error of every member", (t) => {
    const budget = new MemoryBudget({ bytes: t.cold('a--#', { a: 100 }) });
    t.flow(budgetedBuffer(budget, t.options()), { source: '-a', subs: '^--!', result: '[a]#@3' });
    t.flow(dropping(t, t.write(2), { budget }), { source: '-b', subs: '^--!', result: 'b#@5' });
    t.flow(budget.streamBytes$.pipe(map(() => 'v')), { unsub: '--^', result: '--v#' });
  });

  test('subscribes to its inputs once, and only while it is in use', (t) => {
    const bytes = t.cold('a', { a: 100 });
    const pressure = t.cold('');
    const budget = new MemoryBudget({ bytes, pressure });
    const member = (unsub) =>
      t.flow(budgetedBuffer(budget, t.options()), { source: '', unsub, subs: unsub, result: '' });
    member('-^---!');
    member('---^---!');
    t.flow(budget.streamBytes$, { unsub: '^@10 !@12', result: 'a@10', values: { a: 100 } });
    t.expectSubs(bytes, ['-^-----!', '^@10 !@12']);
    t.expectSubs(pressure, ['-^-----!', '^@10 !@12']);
  });
});

describe('the pool', () => {
  test('counts bytes from arrival until the write settles, back-off included', (t) => {
    const budget = new MemoryBudget();
    const write = t.write(4, { a: t.fails(4, new RetryableError('busy', { afterMs: 4 })) });
    t.flow(dropping(t, write, { budget, maxAgeMs: 4, itemOverheadBytes: 2, sizeOf: () => 7 }), {
      source: '--a',
      subs: '^',
      result: 'a@18',
    });
    t.sample(() => budget.heldBytes, { 1: 0, 3: 7, 7: 7, 11: 7, 17: 7, 19: 0 });
  });

  test('admits up to its last byte and no further', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 100 }), waitMs: 0 };
    const sizeOf = sizes({ a: 60, x: 41, b: 40 });
    t.flow(eager(t, t.write(9), { ...options, sizeOf }), { source: 'a', subs: '^', result: 'a@9' });
    t.flow(eager(t, t.write(9), { ...options, sizeOf }), {
      source: '-xby',
      subs: '^',
      result: 'b@11',
      drops: ['x overload@1', 'y overload@3'],
    });
  });

  test('lets a lone lane use three quarters of it', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const operator = dropping(t, () => NEVER, { budget, waitMs: 0, sizeOf: () => 10 });
    t.flow(range(75).pipe(operator), { result: '' });
    t.sample(() => budget.heldBytes, { 1: 750 });
  });

  test('leaves a healthy stream room beside stuck ones', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, waitMs: 0, sizeOf: () => 5 };
    for (let stuck = 0; stuck < 5; stuck++) {
      const operator = dropping(t, () => NEVER, { ...options, onDrop: undefined });
      t.flow(range(500).pipe(operator), { result: '' });
    }
    t.flow(dropping(t, t.write(1), options), {
      source: '-ab|',
      subs: '^--!',
      result: 'a|@4',
      writes: 'ab@3',
    });
  });

  test('lets a quarter of its size wait by default', (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    const options = { budget, waitMs: 6, sizeOf: sizes({ a: 100, b: 10, x: 16, c: 15 }) };
    const stream = (source, result) =>
      t.flow(eager(t, t.write(5), options), { source, subs: '^', result });
    stream('ab', 'a@5 b@10');
    stream('--xc', 'c@10');
    t.expect({ drops: ['x overload@2'] });
    t.sample(() => budget.heldBytes, { 4: 125, 6: 25 });
  });

  test('lets one item of any size wait in an empty waiting room', (t) => {
    const budget = new MemoryBudget({ bytes: 100, waitingBytes: 5 });
    t.flow(eager(t, t.write(5), { budget, sizeOf: () => 90 }), {
      source: 'abx---c|',
      subs: '  ^------!',
      result: '-----a----b----(c|)',
      drops: ['x overload@2'],
    });
  });

  test('writes an item larger than itself alone, and then goes on', (t) => {
    const budget = new MemoryBudget({ bytes: 10 });
    t.flow(dropping(t, t.write(10), { budget, sizeOf: sizes({ X: 12 }) }), {
      source: 'Xa|',
      subs: '^-!',
      result: 'X@10 a|@20',
      writes: 'X@0 a@10',
    });
  });

  test('writes an item at once that is within its share, but larger than what pressure leaves', (t) => {
    const budget = new MemoryBudget({ bytes: 100, pressure: t.flags('t@0') });
    t.flow(dropping(t, t.write(10), { budget, sizeOf: () => 30 }), {
      source: '-X',
      subs: '^',
      result: 'X@11',
    });
  });

  test('admits an item larger than itself only when its lane is empty', (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    t.flow(dropping(t, t.write(4), { budget, concurrency: 2, sizeOf: sizes({ X: 101 }) }), {
      source: 'a-X',
      subs: '  ^',
      result: '------a---X',
      writes: 'a@2 X@6',
    });
  });

  test('holds one item larger than itself at a time', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 10 }), sizeOf: () => 12 };
    t.flow(eager(t, t.write(5), options), { source: 'X', subs: '^', result: 'X@5' });
    t.flow(eager(t, t.write(5), options), { source: '-Y', subs: '^', result: 'Y@10' });
  });

  test('takes no second item larger than itself when a small one beside the first settles', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 10 }), sizeOf: sizes({ X: 12, Y: 12 }, 0) };
    t.flow(eager(t, t.write(1, { X: 9 }), options), { source: 'Xa', subs: '^', result: 'a@2 X@9' });
    t.flow(eager(t, t.write(1), options), { source: '---Y', subs: '^', result: 'Y@10' });
  });

  test('gives a lane its part of the waiting room back as its items leave', (t) => {
    const budget = new MemoryBudget({ bytes: 1000, waitingBytes: 1000 });
    const sizeOf = sizes({ a: 1000, x: 700, y: 1, W: 900, z: 10 });
    const options = { budget, sizeOf, key: byKind, waitMs: 5 };
    // When z comes its lane has 1 byte waiting, not the 700 of x, and may use the last fifth.
    t.flow(eager(t, t.write(Infinity), options), {
      source: 'a@0 x@1 y@3 W@7 z@7',
      subs: '^',
      result: '',
      drops: ['x overload@6', 'y overload@8', 'Wz overload@12'],
    });
  });

  test('takes no room from others for an item larger than itself', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 10 }), sizeOf: sizes({ X: 12 }, 10) };
    t.flow(eager(t, t.write(5), options), { source: 'X', subs: '^', result: 'X@5' });
    t.flow(eager(t, t.write(1), options), { source: '-ab', subs: '^', result: 'a@2 b@3' });
  });

  test('hands the bytes of a stream that leaves to the others at once', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 100 }), sizeOf: sizes({ a: 100 }, 10) };
    t.flow(eager(t, t.write(Infinity), options), {
      source: 'a',
      unsub: ' -----!',
      subs: '  ^----!',
      result: '',
    });
    t.flow(eager(t, t.write(1), options), {
      source: '-b|',
      subs: '  ^-!',
      result: '------(b|)',
      writes: 'a@0 b@5',
      drops: ['a unconfirmed@5'],
    });
  });

  test('admits waiting items as soon as it grows', (t) => {
    const budget = new MemoryBudget({ bytes: t.cold('a---b', { a: 100, b: 1000 }) });
    t.flow(eager(t, t.write(9), { budget, sizeOf: () => 90 }), {
      source: '-ab',
      subs: '^',
      result: 'a@10 b@13',
    });
  });

  test('keeps what it held before a shrink, and admits no more until that has gone', (t) => {
    const budget = new MemoryBudget({ bytes: t.cold('a---b', { a: 1000, b: 50 }) });
    t.flow(eager(t, t.write(9), { budget, sizeOf: () => 40 }), {
      source: '-ab--c',
      subs: '^',
      result: 'a@10 b@11 c@20',
    });
  });

  test("never refuses a buffer's items, and counts them against the others", (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    const sizeOf = sizes({ a: 100 }, 4);
    t.flow(eager(t, t.write(5), { budget, sizeOf }), { source: 'a', subs: '^', result: 'a@5' });
    t.flow(budgetedBuffer(budget, t.options({ sizeOf })), {
      source: '-bc----|',
      subs: '^------!',
      result: '[bc]|@7',
    });
    t.sample(() => budget.heldBytes, { 3: 108, 6: 8, 8: 0 });
  });
});

describe('a lane that is short of room', () => {
  const hog = (t, budget, bytes) => {
    const operator = waitThenDrop(() => NEVER, t.options({ budget, sizeOf: () => bytes }));
    t.flow(from('h').pipe(operator), { result: '' });
  };
  const buffersOn = (t, budget, options) => (source, result) =>
    t.flow(budgetedBuffer(budget, t.options(options)), { source, subs: '^', result });

  test('sends its open batch early when it has no write running', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    hog(t, budget, 850);
    t.flow(dropping(t, t.write(3), { budget, sizeOf: () => 100, maxAgeMs: 20 }), {
      source: '-a-b',
      subs: '^',
      result: 'a@6 b@29',
      writes: 'a@3 b@26',
    });
  });

  test('may go on filling its only batch until half of the last fifth is left', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(1), { budget, sizeOf: sizes({ a: 50, b: 50 }), maxAgeMs: 20 }), {
      source: '-abc',
      subs: '^',
      result: 'a@4 c@25',
      writes: 'ab@3 c@24',
    });
  });

  test('does not wait if sending its open batch frees the room at once', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, key: byKind, sizeOf: () => 100, maxAgeMs: 20, waitMs: 0 };
    hog(t, budget, 850);
    t.flow(dropping(t, t.write(0), options), { source: '-a-b', subs: '^', result: 'a@3 b@23' });
  });

  test('cancels the new item if the batch that it sends early makes the subscriber leave', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const operator = dropping(t, t.write(0), { budget, sizeOf: () => 100 });
    hog(t, budget, 850);
    t.flow((source) => source.pipe(operator, take(1)), {
      source: '-a-b',
      subs: '  ^--!',
      result: '---(a|)',
      drops: ['b cancelled@3'],
    });
  });

  test('has more batches sent when others take the room that was freed for it', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, maxAgeMs: 90, sizeOf: sizes({ l: 100, s: 90, n: 120 }) };
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(3), options), { source: '-l', subs: '^', result: 'l@5' });
    t.flow(dropping(t, t.write(3), options), { source: '--n', subs: '^', result: 'n@101' });
    t.flow(dropping(t, t.write(3), options), { source: '---s', subs: '^', result: 's@8' });
  });

  test('has no batch sent for an item larger than the pool', (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    const options = { budget, sizeOf: sizes({ X: 101, Y: 101 }) };
    t.flow(dropping(t, t.write(1), options), { source: 'a', subs: '^', result: 'a@51' });
    t.flow(eager(t, t.write(5), options), { source: '-X', subs: '^', result: 'X@6' });
    t.flow(eager(t, t.write(5), options), { source: '--Y', subs: '^', result: 'Y@11' });
  });

  test('pulls on as soon as another stream frees room', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 1000 }), sizeOf: sizes({ h: 850 }, 100) };
    t.flow(of('h').pipe(waitThenDrop(t.write(4), t.options(options))), { result: 'h|@4' });
    t.flow(batchMapFrom(t.iterable('abc'), t.write(10), t.options(options)), {
      result: 'a@10 b|@20',
      reads: 'a@0 bc|@4',
    });
  });

  test('lets pull sources fill their shares, which take up the whole pool', (t) => {
    const budget = new MemoryBudget({ bytes: 80 });
    const options = t.options({ budget, maxBytes: 20, sizeOf: () => 10 });
    t.flow(batchMapFrom(t.iterable('abcde'), t.write(Infinity), options), { result: '' });
    t.flow(batchMapFrom(t.iterable('ABCDE'), t.write(Infinity), options), { result: '' });
    t.expect({ reads: 'abcdABCD@0' });
  });

  test('stops a pull source with keys at the last fifth of the pool', (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    const options = t.options({ budget, key: byKind, maxItems: 1, sizeOf: () => 20 });
    t.flow(batchMapFrom(t.iterable('abcde'), t.write(Infinity, { a: 5 }), options), {
      result: 'a@5',
      reads: 'abcd@0 e@5',
    });
  });

  test('waits for its running write rather than send a small batch', (t) => {
    const budget = new MemoryBudget({ bytes: 1200 });
    const sizeOf = sizes({ a: 240, c: 200 }, 10);
    hog(t, budget, 700);
    t.flow(dropping(t, t.write(5), { budget, sizeOf, concurrency: 2, maxAgeMs: 20 }), {
      source: '-abc',
      subs: '^',
      result: 'a@6 b@27',
      writes: 'a@1 bc@22',
    });
  });

  test('has the largest open batch of another stream sent when it has none', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, maxAgeMs: 90, sizeOf: sizes({ s: 50, l: 100, n: 120 }) };
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(2), options), { source: '-s', subs: '^', result: 's@93' });
    t.flow(dropping(t, t.write(2), options), { source: '--l', subs: '^', result: 'l@7' });
    t.flow(dropping(t, t.write(2), options), { source: '-----n', subs: '^', result: 'n@99' });
  });

  test('has as many open batches sent as it takes', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { maxAgeMs: 90, sizeOf: sizes({ s: 10, m: 60, l: 100, n: 150 }) };
    const buffer = buffersOn(t, budget, options);
    hog(t, budget, 800);
    buffer('-s', '[s]@91');
    buffer('-m', '[m]@5');
    buffer('-l', '[l]@5');
    t.flow(dropping(t, t.write(2), { ...options, budget, waitMs: 0 }), {
      source: '-----n',
      subs: '^',
      result: 'n@7',
    });
  });

  test('counts no framing as room that a batch will free', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const sizeOf = sizes({ s: 50, L: 100, 1: 160 });
    const options = { budget, key: byKind, maxAgeMs: 90, sizeOf, itemOverheadBytes: 26, waitMs: 0 };
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(0), options), {
      source: '-sL--1',
      subs: '^',
      result: 'L@5 s@5 1@95',
    });
  });

  test('goes on having batches sent when each frees too little at once', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { maxAgeMs: 90, sizeOf: sizes({ l: 100, s: 40, n: 170 }) };
    const buffer = buffersOn(t, budget, options);
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(3), { ...options, budget }), {
      source: '-l',
      subs: '^',
      result: 'l@5',
    });
    t.flow(dropping(t, t.write(3), { ...options, budget }), {
      source: '--n',
      subs: '^',
      result: 'n@8',
    });
    buffer('---s', '[s]@5');
    buffer('----s', '[s]@5');
  });

  test('has a batch sent again when it only moves to another member of the budget', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { maxAgeMs: 90, sizeOf: sizes({ l: 100, n: 120 }) };
    const buffer = budgetedBuffer(budget, t.options(options));
    hog(t, budget, 800);
    t.flow((source) => source.pipe(buffer, mergeAll(), buffer), {
      source: '-l',
      subs: '^',
      result: '[l]@2',
    });
    t.flow(dropping(t, t.write(3), { ...options, budget }), {
      source: '--n',
      subs: '^',
      result: 'n@95',
    });
  });

  test('gives up on a batch whose subscriber puts it back every time', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { maxAgeMs: Infinity, sizeOf: sizes({ l: 100, n: 120 }) };
    const source = new Subject();
    let returns = 0;
    hog(t, budget, 800);
    source
      .pipe(budgetedBuffer(budget, t.options(options)), take(1000))
      .subscribe(([item]) => (returns++, source.next(item)));
    t.at(1, () => source.next('l'));
    t.flow(dropping(t, t.write(3), { ...options, budget, waitMs: 5 }), {
      source: '--n',
      subs: '^',
      result: '',
      drops: ['n overload@7'],
    });
    return () => expect(returns).toBeLessThan(10);
  });

  test('has no more sent once the room is just enough, and goes in on its last byte', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, maxAgeMs: 90, sizeOf: sizes({ s: 10, l: 100, n: 190 }) };
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(2), options), { source: '-s', subs: '^', result: 's@93' });
    t.flow(dropping(t, t.write(2), options), { source: '-l', subs: '^', result: 'l@5' });
    t.flow(dropping(t, t.write(2), options), { source: '---n', subs: '^', result: 'n@7' });
  });

  test('has no batch of another stream sent while a write of its own is running', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, maxAgeMs: 90, sizeOf: sizes({ a: 150, b: 150 }) };
    hog(t, budget, 700);
    t.flow(dropping(t, t.write(2), options), { source: '-s', subs: '^', result: 's@93' });
    t.flow(eager(t, t.write(2), { budget, sizeOf: () => 1 }), {
      source: '---c',
      subs: '^',
      result: 'c@5',
    });
    t.flow(dropping(t, t.write(20), options), { source: '-ab', subs: '^', result: 'a@21 b@41' });
  });

  test('has any number of batches sent, as long as each frees some room', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, maxAgeMs: 90, sizeOf: sizes({ l: 100, n: 200 }, 3) };
    const byItem = dropping(t, t.write(0), { ...options, key: (item) => item });
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(3), options), { source: '-l', subs: '^', result: 'l@5' });
    t.flow(dropping(t, t.write(3), options), { source: '--n', subs: '^', result: 'n@8' });
    t.at(3, () => merge(range(30), NEVER).pipe(byItem).subscribe());
  });

  test('has the largest open batch of another key sent when it has none', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const sizeOf = sizes({ s: 50, L: 100, 1: 120 });
    hog(t, budget, 800);
    t.flow(dropping(t, t.write(2), { budget, key: byKind, maxAgeMs: 90, sizeOf }), {
      source: '-sL--1',
      subs: '^',
      result: 'L@7 s@93 1@99',
    });
  });

  test('looks past a larger open batch that is stuck behind a hanging write', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = { budget, maxAgeMs: 90, sizeOf: sizes({ H: 750, l: 110, s: 100, n: 120 }) };
    t.flow(dropping(t, t.write(Infinity), options), { source: '----H', subs: '^', result: '' });
    t.flow(dropping(t, t.write(Infinity), { ...options, flushOn: t.hot('-f') }), {
      source: 'z-l',
      subs: '^',
      result: '',
    });
    t.flow(dropping(t, t.write(2), options), { source: '---s', subs: '^', result: 's@7' });
    t.flow(dropping(t, t.write(2), options), { source: '-----n', subs: '^', result: 'n@99' });
  });

  test("has another's open batch sent for an item of a burst from its own callback", (t) => {
    const budget = new MemoryBudget({ bytes: 100 });
    const sizeOf = sizes({ x: 20, a: 25, L: 90 });
    const options = { budget, sizeOf, key: byKind, maxAgeMs: Infinity, waitMs: Infinity };
    const source = new Subject();
    const write = (items, context) => {
      if (items[0] === 'a') for (const item of 'Lb') source.next(item);
      return t.write(10)(items, context);
    };
    t.hot('x')
      .pipe(dropping(t, write, options))
      .subscribe();
    source.pipe(dropping(t, write, options)).subscribe();
    t.at(5, () => source.next('a'));
    t.expect({ writes: 'a@5 x@5 b@15 L@25' });
  });

  test('finishes pulling with no age limit beside a stream whose write hangs', (t) => {
    const budget = new MemoryBudget({ bytes: 1000 });
    const options = t.options({ budget, maxAgeMs: Infinity, sizeOf: () => 100 });
    hog(t, budget, 850);
    t.flow(batchMapFrom('abc', t.write(10), options), { result: 'a@10 b@20 c|@30' });
  });

  test('adds at most a tenth to the writes that full batches would need', (t) => {
    const budget = new MemoryBudget({ bytes: 8000 });
    const metrics = new BatchMetrics();
    const options = { budget, metrics, maxAgeMs: Infinity, sizeOf: () => 10 };
    const pulls = [3, 5, 7, 11].map((ms) =>
      batchMapFrom(Array(1000).fill('a'), () => timer(ms), {
        ...options,
        scheduler: t.m.scheduler,
      }),
    );
    merge(...pulls).subscribe();
    // Four streams of two slots have shares of 1,000 bytes: 100 items a batch, 40 batches.
    return () => {
      expect(metrics.snapshot().processed).toBe(4000);
      expect(metrics.snapshot().flushLatencyMs.count).toBeLessThanOrEqual(44);
    };
  });
});

describe("a budget's maxStreamBytes", () => {
  const MiB = 2 ** 20;
  for (const [maxStreamBytes, maxBytes, writes] of [
    [undefined, 64 * MiB, 4],
    [undefined, Infinity, 32],
    [16 * MiB, 64 * MiB, 16],
  ]) {
    test(`of ${maxStreamBytes} has 250 MiB sent in ${writes} writes with maxBytes ${maxBytes}`, (t) => {
      const budget = new MemoryBudget({ bytes: 512 * MiB, maxStreamBytes });
      const options = t.options({ budget, maxBytes, sizeOf: () => MiB, scheduler: t.m.scheduler });
      const sent$ = batchMapFrom('a'.repeat(250), t.write(0), options);
      t.flow(sent$.pipe(count()), { result: 'n|@0', values: { n: writes } });
    });
  }
});
