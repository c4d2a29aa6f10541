import {
  bufferCount,
  catchError,
  concat,
  concatMap,
  defer,
  EMPTY,
  filter,
  from,
  ignoreElements,
  map,
  merge,
  mergeAll,
  mergeMap,
  of,
  pipe,
  retry,
  scan,
  share,
  switchMap,
  throwError,
  timer,
} from 'rxjs';
import {
  BatchingError,
  batchMap,
  batchMapFrom,
  bufferTimeOrSize,
  MemoryBudget,
  RetryableError,
  waitThenDrop,
} from '../../src';
import { receiver, refusing, rejecting } from '../support/receiver';
import { boom, sizes, test } from '../support/scenario';

const oneByte = () => 1;

/** A first stage that takes `ms` a batch, and gives its items as one result. */
const head = (t, items, options = {}, ms = 1) =>
  batchMapFrom(
    t.iterable(items),
    (batch) => (ms ? timer(ms).pipe(map(() => batch)) : of(batch)),
    t.options({ maxItems: 1, ...options }),
  );

const stage = (t, write, options = {}) =>
  batchMap(write, t.options({ maxItems: 1, whenOverloaded: 'error', ...options }));

/** The option, and the check of its saves. */
function checkpointed(t, saves, options = {}) {
  const saved = [];
  const save = (position) => void saved.push(`${position}@${t.now}`);
  const checkpoint = { positionOf: (item) => item, save, ...options };
  return [{ checkpoint }, () => expect(saved.join(' ')).toBe(saves)];
}

describe('a stage whose results flow into a later one', () => {
  const paced = {
    result: 'a@11 b@21 c@31 d@41 e@51 f|@61',
    writes: 'a@1 b@11 c@21 d@31 e@41 f@51',
    reads: 'ab@0 c@1 d@2 e@12 f@22 |@32',
  };

  for (const [name, between] of Object.entries({
    map: map((it) => it),
    filter: filter(() => true),
    scan: scan((_, it) => it),
    concatMap: concatMap((it) => of(it)),
    switchMap: switchMap((it) => of(it)),
    concat: (source) => concat(source, EMPTY),
    merge: (source) => merge(source, EMPTY),
    defer: (source) => defer(() => source),
    retry: retry(1),
    bufferTimeOrSize: (source) => source.pipe(bufferTimeOrSize({ maxItems: 1 }), mergeAll()),
  })) {
    test(`reads only as fast as that writes, through ${name}`, (t) => {
      t.flow(head(t, 'abcdef').pipe(mergeAll(), between, stage(t, t.write(10))), paced);
    });
  }

  test('is slowed by waitThenDrop too', (t) => {
    const later = waitThenDrop(t.write(10), t.options({ whenOverloaded: 'error' }));
    t.flow(head(t, 'abcdef').pipe(mergeAll(), later), paced);
  });

  test('is not slowed through a Subject', (t) => {
    t.flow(head(t, 'abcdef').pipe(mergeAll(), share(), stage(t, t.write(10))), {
      ...paced,
      reads: 'ab@0 c@1 d@2 e@3 f@4 |@5',
    });
  });

  test('is not slowed by a stage that may drop', (t) => {
    const options = { whenOverloaded: 'drop', maxQueuedItems: 1, waitMs: 0 };
    t.flow(head(t, 'abcd').pipe(mergeAll(), stage(t, t.write(10), options)), {
      result: 'a@11 b|@21',
      drops: ['c overload@3', 'd overload@4'],
    });
  });

  test('is slowed by the last of three', (t) => {
    const middle = stage(t, (items) => of(items));
    t.flow(head(t, 'abcdefgh', {}, 0).pipe(mergeAll(), middle, mergeAll(), stage(t, t.write(10))), {
      result: 'a@10 b@20 c@30 d@40 e@50 f@60 g@70 h|@80',
      reads: 'abcdef@0 g@10 h@20 |@30',
    });
  });

  test('has one result of each write admitted whole, whatever the limits', (t) => {
    const later = stage(t, t.write(10), { maxQueuedItems: 1, waitMs: 0 });
    t.flow(head(t, 'abcdefgh', { maxItems: 4 }).pipe(mergeAll(), later, ignoreElements()), {
      result: '|@81',
      writes: 'a@1 b@11 c@21 d@31 e@41 f@51 g@61 h@71',
    });
  });

  test("has a write's further results treated as pushed items", (t) => {
    const first = batchMapFrom('abc', (items) => from(items), t.options());
    const later = stage(t, t.write(10), { maxQueuedItems: 1, waitMs: 0 });
    t.flow(first.pipe(later), {
      result: 'a@10 b#@20',
      error: new BatchingError(
        'overload',
        'batchMap: no room for an item within 0 ms; writes are behind',
      ),
      drops: ['c overload@0'],
    });
  });

  test('has its further results that wait admitted before the first result of a later write', (t) => {
    const write = t.write(0, { 1: t.cold('a@1 b@2 c@3 |@4'), 2: t.cold('d|@5') });
    const later = stage(t, t.write(100), { maxQueuedItems: 1 });
    t.flow(batchMapFrom('12', write, t.options({ maxItems: 1, concurrency: 2 })).pipe(later), {
      result: 'a@101 b@201 c@301 d|@401',
    });
  });

  test('holds its own pushed items while the later one has reached a limit', (t) => {
    const later = stage(t, t.write(10), { maxQueuedItems: 1, waitMs: 0 });
    const both = (source) => source.pipe(stage(t, t.write(0)), later, ignoreElements());
    t.flow(both, {
      source: '(abcd|)',
      subs: '(^!)',
      result: '|@40',
      writes: 'a@0 a@0 b@0 b@10 c@10 c@20 d@20 d@30',
    });
  });

  test('takes turns with other stages that flow into the same one', (t) => {
    const heads = of('abc', 'ABC').pipe(mergeMap((items) => head(t, items)));
    t.flow(heads.pipe(mergeAll(), stage(t, t.write(10)), ignoreElements()), {
      result: '|@61',
      writes: 'a@1 A@11 b@21 B@31 c@41 C@51',
    });
  });

  test('goes on when it has filled the budget that they share', (t) => {
    const options = { budget: new MemoryBudget({ bytes: 2 }), sizeOf: oneByte, maxItems: 9 };
    const later = stage(t, t.write(10), { ...options, maxAgeMs: Infinity, waitMs: 0 });
    t.flow(head(t, 'abcd', options).pipe(mergeAll(), later, ignoreElements()), {
      result: '|@44',
      writes: 'a@1 b@12 c@23 d@34',
    });
  });

  test('has the later one send its open batch when that is all that holds it up', (t) => {
    const later = stage(t, t.write(10), { maxItems: 9, maxQueuedItems: 2, maxAgeMs: Infinity });
    t.flow(head(t, 'abcde').pipe(mergeAll(), later, ignoreElements()), {
      result: '|@32',
      writes: 'ab@2 cd@12 e@22',
    });
  });

  test('waits while the later one is under pressure and holds anything', (t) => {
    const budget = new MemoryBudget({ pressure: t.flags('t@0') });
    const later = stage(t, t.write(10), { budget, maxItems: 9, maxAgeMs: Infinity });
    t.flow(head(t, 'abc').pipe(mergeAll(), later, ignoreElements()), {
      result: '|@33',
      writes: 'a@1 b@12 c@23',
    });
  });

  test('waits from the moment that pressure begins, though that wakes it first', (t) => {
    const budget = new MemoryBudget({ bytes: 100, pressure: t.flags('t@3') });
    const options = { budget, sizeOf: sizes({ a: 40, b: 70 }) };
    const stages = pipe(stage(t, t.write(0), options), stage(t, t.write(10), options));
    t.flow(stages, {
      source: 'a@0 b@1 |@30',
      subs: '^@0 !@30',
      result: 'a@10 b@20 |@30',
      writes: 'a@0 a@0 b@10 b@10',
    });
  });

  for (const [name, before] of [
    [
      'is pushed',
      (t) =>
        from('abc').pipe(
          stage(t, (batch) => of(batch)),
          mergeAll(),
        ),
    ],
    [
      'is followed by one that may drop',
      (t) =>
        head(t, 'abc', {}, 0).pipe(
          mergeAll(),
          stage(t, (batch) => of(batch), { whenOverloaded: 'drop' }),
          mergeAll(),
        ),
    ],
  ]) {
    test(`carries on past an item that the last one rejects, if it ${name}`, (t) => {
      const last = stage(t, rejecting('b', t.write(10)), { onDrop: undefined });
      t.flow(before(t).pipe(last), { result: 'a@10 b@20 c|@30' });
    });
  }

  test('ends with the error of an item that the later one rejects with nowhere to put it', (t) => {
    const later = stage(t, rejecting('b', t.write(10)), { onDrop: undefined });
    const [options, check] = checkpointed(t, 'a@11');
    t.flow(head(t, 'abc', options).pipe(mergeAll(), later), {
      result: 'a@11 b@21 c#@31',
      error: 'bad b',
    });
    return check;
  });
});

describe('a checkpoint before later stages', () => {
  for (const whenOverloaded of ['error', 'drop']) {
    test(`saves a position when they are done with its results ('${whenOverloaded}')`, (t) => {
      const [options, check] = checkpointed(t, 'a@11 b@21 c@31');
      t.flow(head(t, 'abc', options).pipe(mergeAll(), stage(t, t.write(10), { whenOverloaded })), {
        result: 'a@11 b@21 c|@31',
      });
      return check;
    });
  }

  test('waits for each in turn', (t) => {
    const [options, check] = checkpointed(t, 'a@111 b@211');
    const stages = [stage(t, t.write(10)), stage(t, t.write(100))];
    t.flow(head(t, 'ab', options).pipe(mergeAll(), ...stages), { result: 'a@111 b|@211' });
    return check;
  });

  test('stays before results whose write has failed', (t) => {
    const [options, check] = checkpointed(t, 'a@11');
    const later = stage(t, t.write(10, { b: t.fails(10) }));
    t.flow(head(t, 'ab', options).pipe(mergeAll(), later), {
      result: 'a@11 #@21',
      error: boom,
      drops: ['b failed@21'],
    });
    return check;
  });

  for (const [name, onDrop, end] of [
    ['throws', () => () => JSON.parse('{'), 21],
    ['fails', (t) => () => t.fails(5), 26],
  ]) {
    test(`stays before a dropped result whose onDrop ${name}`, (t) => {
      const [options, check] = checkpointed(t, 'a@11');
      const later = stage(t, rejecting('b', t.write(10)), { onDrop: onDrop(t) });
      const failing = head(t, 'ab', options).pipe(mergeAll(), later);
      t.flow(
        failing.pipe(
          ignoreElements(),
          catchError(() => ['x']),
        ),
        { result: `x|@${end}` },
      );
      return check;
    });
  }

  test('stays before an earlier result that is still being written', (t) => {
    const [options, check] = checkpointed(t, 'c@51');
    const later = stage(t, t.write(10, { a: 50 }), { concurrency: 3 });
    t.flow(head(t, 'abc', options).pipe(mergeAll(), later), { result: 'b@12 c@13 a|@51' });
    return check;
  });

  test('passes a result that splitting has rejected, once the source is exhausted', (t) => {
    const [options, check] = checkpointed(t, 'a@11 b@21');
    t.flow(head(t, 'ab', options).pipe(mergeAll(), stage(t, receiver(t, refusing('b')))), {
      result: 'a@11 |@21',
      drops: ['b failed@21'],
    });
    return check;
  });

  test('passes a result that splitting has rejected no sooner than a later one is accepted', (t) => {
    const [options, check] = checkpointed(t, 'b@210 c@310');
    t.flow(head(t, 'abc', options, 100).pipe(mergeAll(), stage(t, receiver(t, refusing('a')))), {
      result: 'b@210 c|@310',
      drops: ['a failed@110'],
    });
    return check;
  });

  test('stays before a result that an overload has dropped, though what is held is written', (t) => {
    const [options, check] = checkpointed(t, '');
    const first = batchMapFrom('abc', (items) => from(items), t.options(options));
    const later = stage(t, t.write(10), { maxQueuedItems: 1, waitMs: 0 });
    t.flow(
      first.pipe(
        later,
        ignoreElements(),
        catchError(({ code }) => [code[0]]),
      ),
      {
        result: 'o|@20',
        drops: ['c overload@0'],
      },
    );
    return check;
  });

  test('keeps a thousand positions for a stage that is behind, and always the latest', (t) => {
    const saved = [];
    const checkpoint = { positionOf: (item) => item, save: (item) => void saved.push(item) };
    const items = Array.from({ length: 1010 }, (_, at) => at);
    const first = batchMapFrom(items, (batch) => of(batch), {
      maxItems: 1,
      checkpoint,
      scheduler: t.m.scheduler,
    });
    const later = stage(t, () => timer(1), { whenOverloaded: 'drop' });
    t.flow(first.pipe(mergeAll(), later, ignoreElements()), { result: '|@1010' });
    return () => expect(saved).toEqual([...items.slice(0, 999), 1009]);
  });

  test('leaves their open batches to their age while maxAheadItems is not reached', (t) => {
    const [options, check] = checkpointed(t, 'a@160 b@260 c@360 d@410', { maxAheadItems: 4 });
    t.flow(head(t, 'abcd', options, 100).pipe(mergeAll(), stage(t, t.write(10), { maxItems: 9 })), {
      result: 'a@160 b@260 c@360 d|@410',
    });
    return check;
  });

  test('has them send their open batches for the last save', (t) => {
    const [options, check] = checkpointed(t, 'c@23');
    const endless = () => stage(t, t.write(10), { maxItems: 9, maxAgeMs: Infinity });
    t.flow(head(t, 'abc', options).pipe(mergeAll(), endless(), endless()), {
      result: 'a|@23',
      writes: 'abc@3 a@13',
    });
    return check;
  });

  test('has them send their open batches when maxAheadItems is reached', (t) => {
    const [options, check] = checkpointed(t, 'b@11 d@22 e@33', { maxAheadItems: 2 });
    const later = stage(t, t.write(10), { maxItems: 9, maxAgeMs: Infinity });
    t.flow(head(t, 'abcde', { ...options, maxItems: 2 }).pipe(mergeAll(), later), {
      result: 'a@11 c@22 e|@33',
      writes: 'ab@1 cd@12 e@23',
    });
    return check;
  });

  test('has them send the items that a bad one waits for before it is passed', (t) => {
    const [options, check] = checkpointed(t, 'c@15', { maxAheadItems: 3 });
    const refuse = () => throwError(() => new RetryableError('bad', { split: true }));
    const onDrop = () => timer(7);
    const later = stage(t, refuse, { maxItems: 9, maxAgeMs: Infinity, onDrop });
    t.flow(head(t, 'abc', { ...options, maxItems: 1 }).pipe(mergeAll(), later), { result: '|@15' });
    return check;
  });

  test('does not see what another operator holds between them', (t) => {
    const [options, check] = checkpointed(t, 'a@1 b@12');
    const later = stage(t, t.write(10), { maxItems: 2 });
    t.flow(head(t, 'ab', options).pipe(mergeAll(), bufferCount(2), mergeAll(), later), {
      result: 'a|@12',
    });
    return check;
  });
});
