import { EMPTY, startWith, throwError } from 'rxjs';
import { BatchingError } from '../../src';
import { memoryStore } from '../../src/outbox';
import { outbox, slowStore, storeWith } from '../support/outbox';
import { byKind, test } from '../support/scenario';

/**
 * A store with room for this many records beside its upkeep, which an earlier run left with these
 * groups. Each new item fills a record.
 */
const roomFor = (records, delaysMs = {}, ...groups) => ({
  store: slowStore(delaysMs, storeWith(...groups)),
  maxStoredBytes: records * 134,
  serialize: (item) => JSON.stringify(item).padEnd(55),
});
const paused = (t, until) => t.flags(`f@${until}`).pipe(startWith(true));
const evicting = (t) => ({ whenOverloaded: 'dropOldest', pauseWhen: paused(t, 200) });
/** So that little of the backlog is read ahead. */
const oneAtATime = { maxItems: 1, maxQueuedItems: 2 };
const noRoom = new BatchingError(
  'overload',
  'durableBatchMap: no room for an item; the store is full or behind',
);

describe('a full store', () => {
  test("with 'drop', a group waits waitMs for room in the store, and is then dropped", (t) => {
    t.flow(outbox(t, t.write(0), { ...roomFor(1), pauseWhen: paused(t, 150) }), {
      source: 'a@0 b@20 c@100 |@500',
      subs: '^@0 !@500',
      result: 'a@150 c@150 |@500',
      drops: ['b overload@80'],
    });
  });

  test("with 'error', a full store stops the source, and what is stored is written first", (t) => {
    const options = { ...roomFor(1), whenOverloaded: 'error', pauseWhen: paused(t, 150) };
    t.flow(outbox(t, t.write(0), options), {
      source: 'a@0 b@20',
      subs: '^@0 !@80',
      result: 'a@150 #@150',
      error: noRoom,
      drops: ['b overload@80'],
    });
  });

  test('an outbox that is closing sums its drops into one warning, given when it has closed', (t) => {
    const ending = { graceMs: 10, whenFailed: 'drop', pauseWhen: paused(t, 1000) };
    t.flow(outbox(t, t.write(0), { ...roomFor(1, { put: [100], close: 50 }), ...ending }), {
      source: 'a@0 b@20 c@40 d@60 e@80 |@90',
      subs: '^@0 !@90',
      result: '|@160',
      drops: ['bcde overload@110'],
      warnings: '1@110 3@160',
    });
  });

  test("with 'dropOldest', the oldest records make room at once, also those read ahead", (t) => {
    const options = { ...roomFor(3), whenOverloaded: 'dropOldest', pauseWhen: paused(t, 200) };
    t.flow(outbox(t, t.write(0), options), {
      source: 'a@0 b@20 c@40 d@60 e@80 |@500',
      subs: '^@0 !@500',
      result: 'c@200 |@500',
      writes: 'cde@200',
      drops: ['a overload@70', 'b overload@90'],
    });
  });

  test("'dropOldest' spares a record that is being written, in any lane", (t) => {
    const options = { ...roomFor(2), whenOverloaded: 'dropOldest', key: byKind };
    t.flow(outbox(t, t.write(100), options), {
      source: 'a@0 B@20 c@40 D@60 |@500',
      subs: '^@0 !@500',
      result: 'a@110 D@210 |@500',
      drops: ['B overload@50', 'c overload@70'],
    });
  });

  test('with a waitMs of 0, a group that finds no room is dropped at once', (t) => {
    t.flow(outbox(t, t.write(100), { ...roomFor(1), waitMs: 0 }), {
      source: 'a@0 b@20 |@500',
      subs: '^@0 !@500',
      result: 'a@110 |@500',
      drops: ['b overload@30'],
    });
  });

  test('a group waits past waitMs for a record that is being deleted', (t) => {
    t.flow(outbox(t, t.write(0), roomFor(1, { delete: [100] })), {
      source: 'a@0 b@20 |@500',
      subs: '^@0 !@500',
      result: 'a@10 b@110 |@500',
    });
  });

  test('a group waits past waitMs for an earlier commit, which may yet make room', (t) => {
    t.flow(outbox(t, t.write(0), { ...roomFor(1, { put: [100] }), ...evicting(t) }), {
      source: 'a@0 b@20 |@500',
      subs: '^@0 !@500',
      result: 'b@200 |@500',
      drops: ['a overload@110'],
    });
  });

  test("'dropOldest' is as 'drop' while every record is being written", (t) => {
    t.flow(outbox(t, t.write(100), { ...roomFor(1), whenOverloaded: 'dropOldest' }), {
      source: 'a@0 b@20 |@500',
      subs: '^@0 !@500',
      result: 'a@110 |@500',
      drops: ['b overload@80'],
    });
  });

  test("'dropOldest' reads an unread record for onDrop, and the group waits past waitMs for that", (t) => {
    const options = { ...roomFor(1, { get: 80 }, 'ab'), ...evicting(t) };
    t.flow(outbox(t, t.write(0), options), {
      source: 'c@0 |@500',
      subs: '^@0 !@500',
      result: 'c@200 |@500',
      drops: ['ab overload@90'],
    });
  });

  test("'dropOldest' drops a partly read record whole and in order", (t) => {
    t.flow(outbox(t, t.write(0), { ...roomFor(1, {}, 'abcde'), ...oneAtATime, ...evicting(t) }), {
      source: 'f@0 |@500',
      subs: '^@0 !@500',
      result: 'f@200 |@500',
      drops: ['abcde overload@10'],
    });
  });

  test("'dropOldest' hands onDrop the stored items, also those that have been merged since", (t) => {
    const collapseBy = (item) => item.toLowerCase();
    t.flow(outbox(t, t.write(0), { ...roomFor(1, {}, 'aAb'), ...evicting(t), collapseBy }), {
      source: 'c@0 |@500',
      subs: '^@0 !@500',
      result: 'c@200 |@500',
      drops: ['aAb overload@10'],
    });
  });

  test("'dropOldest' warns of an item that it cannot deserialize, and takes its room all the same", (t) => {
    const deserialize = (text) => JSON.parse(text.replace('"e"', 'e'));
    const options = { ...roomFor(1, {}, 'abcde'), ...oneAtATime, ...evicting(t), deserialize };
    t.flow(outbox(t, t.write(0), options), {
      source: 'f@0 |@500',
      subs: '^@0 !@500',
      result: 'f@200 |@500',
      drops: ['abcd overload@10'],
    });
  });
});

describe('a full disk', () => {
  /** A store that refuses these commits, counted from 1, with such an error. */
  function refusing(puts, error, inner = memoryStore()) {
    let count = 0;
    const put = (key, data) =>
      isCommit(key, data) && puts.includes(++count)
        ? throwError(() => error)
        : inner.put(key, data);
    return slowStore({}, { ...inner, put });
  }
  const isCommit = (key, data) => !key.includes('done') && data.lastIndexOf(0x1e) === 0;
  const noSpace = { code: 'ENOSPC' };

  for (const error of [noSpace, { code: 'EDQUOT' }, { name: 'QuotaExceededError' }]) {
    test(`after ${error.code ?? error.name}, a group is put again once a record has been deleted`, (t) => {
      t.flow(outbox(t, t.write(30), { store: refusing([2], error), maxStoredBytes: 267 }), {
        source: 'a@0 b@20 c@45 |@500',
        subs: '^@0 !@500',
        result: 'a@40 b@70 c@100 |@500',
      });
    });
  }

  test('a group is dropped after waitMs, and the next one tries the disk again', (t) => {
    t.flow(outbox(t, t.write(0), { store: refusing([1], noSpace), maxStoredBytes: 100 }), {
      source: 'a@0 b@100 |@500',
      subs: '^@0 !@500',
      result: 'b@110 |@500',
      drops: ['a overload@60'],
    });
  });

  test("a group that is refused three times is dropped at once, so 'dropOldest' gives up only two records for it", (t) => {
    const records = [...'abc'].map((item) => item.repeat(12));
    const store = refusing([1, 2, 3], noSpace, storeWith(...records));
    t.flow(outbox(t, t.write(0), { store, maxStoredBytes: 1000, ...evicting(t) }), {
      source: 'd@0 |@500',
      subs: '^@0 !@500',
      result: 'c@200 |@500',
      drops: [`${records[0]}${records[1]}d overload@10`],
    });
  });
});

describe('a store that is behind', () => {
  /** Two items wait in memory for the store to open, and `c` finds no room there. */
  const source = 'a@0 b@1 c@9 |@500';
  const behind = (t, whenOverloaded) => {
    const options = { store: slowStore({ open: 100 }), maxQueuedItems: 1, maxWaitingItems: 1 };
    return outbox(t, () => EMPTY, { ...options, whenOverloaded });
  };

  test("with 'drop', items wait for it within the limits on memory, and one past those is dropped at once", (t) => {
    t.flow(behind(t, 'drop'), {
      source,
      subs: '^@0 !@500',
      result: '|@500',
      drops: ['c overload@9'],
    });
  });

  test("with 'error', that also stops the source", (t) => {
    t.flow(behind(t, 'error'), {
      source,
      subs: '^@0 !@9',
      result: '#@100',
      error: noRoom,
      drops: ['c overload@9'],
    });
  });

  test("with 'dropOldest', the oldest item that is in no commit makes room at once", (t) => {
    t.flow(behind(t, 'dropOldest'), {
      source,
      subs: '^@0 !@500',
      result: '|@500',
      drops: ['a overload@9'],
    });
  });
});
