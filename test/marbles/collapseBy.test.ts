import { batchMapFrom, MemoryBudget, waitThenDrop } from '../../src';
import { busy, receiver, steady, tooMuch } from '../support/receiver';
import { boom, byKind, dropping, sizes, test } from '../support/scenario';

/** A letter's two cases are one id, and a digit has none. */
const collapseBy = (item) => (/\d/.test(item) ? undefined : item[0].toLowerCase());
const joining = { combine: (older, newer) => older + newer, sizeOf: (item) => item.length };

/** Runs a source that never ends through a `batchMap` whose writes take 10 ms. */
function collapsing(t, options, expected, write = t.write(10)) {
  t.flow(dropping(t, write, { collapseBy, ...options }), { subs: '^', ...expected });
}

describe('collapseBy', () => {
  test("puts the newer item in the older one's place, and keeps that one's age", (t) => {
    collapsing(t, {}, { source: 'a@0 b@10 A@20 c@30', result: 'A@60', writes: 'Abc@50' });
  });

  test('counts one of the two as processed at once, and as collapsed', (t) => {
    const { metrics } = t.options();
    collapsing(t, {}, { source: 'a@0 A@20', result: 'A@60' });
    if (!metrics) return;
    t.sample(() => metrics.snapshot(), {
      21: expect.objectContaining({ submitted: 2, processed: 1, collapsed: 1, heldItems: 1 }),
      61: expect.objectContaining({ submitted: 2, processed: 2, collapsed: 1, heldItems: 0 }),
    });
  });

  test('counts the bytes by which a merged item grows, from the moment of the merge', (t) => {
    const { metrics } = t.options();
    collapsing(t, joining, { source: 'a@0 A@20 a@30', result: 'a@60' });
    if (!metrics) return;
    t.sample(() => metrics.snapshot(), {
      1: expect.objectContaining({ collapsed: 0, heldBytes: 1 }),
      31: expect.objectContaining({ collapsed: 2, heldBytes: 3 }),
    });
  });

  test('merges by combine, older first', (t) => {
    collapsing(t, joining, { source: 'abAa', result: 'a@60', writes: 'aAab@50' });
  });

  test('merges no items without an id', (t) => {
    collapsing(t, {}, { source: '11', result: '1@60', writes: '11@50' });
  });

  test('compares ids as a Map does', (t) => {
    const ids = { a: NaN, b: NaN, c: {}, d: {}, e: null, f: null, g: 1, h: '1' };
    collapsing(
      t,
      { collapseBy: (item) => ids[item] },
      {
        source: 'abcdefgh',
        result: 'b@60',
        writes: 'bcdfgh@50',
      },
    );
  });

  test('merges only within a lane', (t) => {
    collapsing(t, { key: byKind }, { source: 'aA', result: 'a@60 A@70', writes: 'a@50 A@60' });
  });

  test('merges into a closed batch that waits for its write', (t) => {
    collapsing(
      t,
      { maxItems: 2 },
      { source: '12abcA', result: '1@11 A@21 c@64', writes: '12@1 Ab@11 c@54' },
    );
  });

  test('merges into an item that waits for room, which keeps its deadline', (t) => {
    const expected = {
      source: '1@0 2@1 a@2 A@30',
      result: '1@100 2@200',
      drops: ['A overload@52'],
    };
    collapsing(t, { maxItems: 1, maxQueuedItems: 1 }, expected, t.write(100));
  });

  test('needs no room for a newcomer that it merges', (t) => {
    const budget = new MemoryBudget({ bytes: 100, waitingBytes: 0 });
    const options = { budget, sizeOf: () => 40, maxItems: 1, maxQueuedItems: 1, waitMs: 0 };
    collapsing(t, options, { source: '1aAaA', result: '1@10 A@20', writes: '1@0 A@10' });
  });

  test('does not merge into an item that a write has had, even in back-off', (t) => {
    const expected = { source: 'a@0 A@50', result: 'a@120 A@130', writes: 'a@0 a@110 A@120' };
    const write = t.write(10, { a: t.fails(10, busy) });
    collapsing(t, { maxItems: 1, concurrency: 2, ...steady() }, expected, write);
  });

  test('starts no write with an id that an earlier one still holds', (t) => {
    const expected = { source: 'aA', result: 'a@50 A@60', writes: 'a@0 A@50' };
    collapsing(t, { maxItems: 1, concurrency: 2 }, expected, t.write(10, { a: 50 }));
  });

  test('holds back only the batch that has such an id', (t) => {
    const options = { maxItems: 1, concurrency: 4, key: (item) => /a/i.test(item) };
    const expected = { source: 'aAb', result: 'b@12 a@50 A@60', writes: 'a@0 b@2 A@50' };
    collapsing(t, options, expected, t.write(10, { a: 50 }));
  });

  test('lets the rest of its batch, and later ones, go on without such an id', (t) => {
    const options = { collapseBy, maxItems: 2, maxAgeMs: 0, concurrency: 4 };
    t.flow(dropping(t, t.write(10, { ab: 100 }), options), {
      source: 'ab@0 cABd@20 e@40 |@50',
      subs: '^@0 !@50',
      result: 'cd@30 e@50 a@100 A|@110',
      writes: 'ab@0 c@20 d@20 e@40 AB@100',
    });
  });

  test('merges into an item that is held back, and drops it when the stream closes', (t) => {
    const options = { collapseBy, maxAgeMs: 0, concurrency: 2, combine: (a, b) => a + b };
    t.flow(dropping(t, t.write(Infinity), options), {
      source: 'a@0 A@10 a@20',
      subs: '^@0 !@30',
      unsub: '!@30',
      result: '',
      writes: 'a@0',
      drops: ['a unconfirmed@30', 'Aa cancelled@30'],
    });
  });

  test('still holds an id back after the item that waited for it was evicted', (t) => {
    const options = {
      maxItems: 1,
      concurrency: 2,
      maxQueuedItems: 1,
      whenOverloaded: 'dropOldest',
    };
    const expected = {
      source: 'a@0 A@1 b@2 A@20',
      result: 'b@12 a@50 A@60',
      writes: 'a@0 b@2 A@50',
      drops: ['A overload@2'],
    };
    collapsing(t, options, expected, t.write(10, { a: 50 }));
  });

  test('goes on merging after another id has been written', (t) => {
    const expected = { source: 'a@0 b@5 c@6 C@15', result: 'a@10 b@20 C@30' };
    collapsing(t, { maxItems: 1 }, expected);
  });

  test('leaves a merged item in its place if it just fits its batch', (t) => {
    const options = { maxBytes: 10, sizeOf: sizes({ A: 6 }, 4), pauseWhen: t.flags('t@0 f@100') };
    collapsing(t, options, { source: '-abA', result: 'A@110', writes: 'Ab@100' });
  });

  test('leaves a merged item in its place if it is alone in its batch, whatever its size', (t) => {
    const options = {
      maxBytes: 10,
      maxItems: 1,
      sizeOf: sizes({ A: 12 }, 4),
      pauseWhen: t.flags('t@0 f@100'),
    };
    collapsing(t, options, { source: '-abA', result: 'A@110 b@120' });
  });

  test('leaves a merged item in its place if it has not grown, though the share has shrunk', (t) => {
    const bytes = t.cold('a@0 b@4', { a: 100, b: 12 });
    const options = {
      budget: new MemoryBudget({ bytes }),
      sizeOf: () => 4,
      pauseWhen: t.flags('t@0 f@100'),
    };
    collapsing(t, options, { source: '-ab--A', result: 'A@110', writes: 'Ab@100' });
  });

  test('asks for no id of an item that has no size', (t) => {
    const options = {
      collapseBy: jest.fn(),
      sizeOf: () => {
        throw boom;
      },
    };
    collapsing(t, options, { source: 'a', subs: '(^!)', result: '#', drops: ['a failed@0'] });
    return () => expect(options.collapseBy).not.toHaveBeenCalled();
  });

  test('holds an id back until the half that has it is written', (t) => {
    const write = receiver(t, (items) => (items.length > 1 ? tooMuch() : undefined));
    const expected = {
      source: 'ba@0 A@5',
      result: 'b@20 a@30 A@40',
      writes: 'ba@0 b@10 a@20 A@30',
    };
    collapsing(t, { maxAgeMs: 0, concurrency: 2 }, expected, write);
  });

  test("moves a merged item that no longer fits its batch to the lane's end", (t) => {
    const options = { maxBytes: 10, sizeOf: sizes({ A: 8 }, 4), pauseWhen: t.flags('t@0 f@100') };
    collapsing(t, options, { source: '-abA', result: 'b@110 A@120', writes: 'b@100 A@110' });
  });

  test('still sends a moved item for a flush that came before it moved', (t) => {
    const options = { maxBytes: 10, sizeOf: sizes({ 1: 10, A: 8 }, 4), maxAgeMs: 1000 };
    collapsing(
      t,
      { ...options, flushOn: t.hot('f@3') },
      {
        source: '1ab--A',
        result: '1@10 b@20 A@30',
      },
    );
  });

  test('drops only the newcomer if the merged item is oversize', (t) => {
    collapsing(
      t,
      { ...joining, maxBytes: 2, whenOversize: 'drop', pauseWhen: t.flags('t@0 f@9') },
      {
        source: '-aaA',
        result: 'a@19',
        writes: 'aa@9',
        drops: ['A oversize@3'],
      },
    );
  });

  test('drops only the newcomer if the merged item finds no room', (t) => {
    const budget = new MemoryBudget({ bytes: 100, waitingBytes: 0 });
    collapsing(
      t,
      { budget, sizeOf: sizes({ A: 61 }, 40), maxItems: 1, waitMs: 0 },
      {
        source: '1aA',
        result: '1@10 a@20',
        drops: ['A overload@2'],
      },
    );
  });

  describe('with a merged item that grows', () => {
    /** Paused until 100, on a budget whose first four fifths are 80 bytes of each kind. */
    const scarce = (t, bytes, options) => ({
      budget: new MemoryBudget({ bytes: 100, waitingBytes: 100 }),
      sizeOf: sizes(bytes, 20),
      pauseWhen: t.flags('t@0 f@100'),
      waitMs: 200,
      maxItems: 1,
      ...options,
    });
    const digitsLowest = (item) => (/\d/.test(item) ? 0 : 1);

    test('needs room only for its growth', (t) => {
      collapsing(t, scarce(t, { A: 40 }), { source: '-12aA', result: '1@110 2@120 A@130' });
    });

    test('evicts lower items from the queue for its growth', (t) => {
      collapsing(t, scarce(t, { A: 40 }, { priorityOf: digitsLowest }), {
        source: '-123aA',
        result: '2@110 3@120 A@130',
        drops: ['1 overload@5'],
      });
    });

    test('evicts by the higher priority of the two, and never the item itself', (t) => {
      const priorityOf = (item) => ({ a: 0, A: 2 })[item] ?? 1;
      collapsing(t, scarce(t, { A: 40 }, { priorityOf }), {
        source: '-a123A',
        result: 'A@110 2@120 3@130',
        drops: ['1 overload@5'],
      });
    });

    test('grows in the waiting room, and leaves that much less of it', (t) => {
      collapsing(t, scarce(t, { A: 60 }, { maxQueuedItems: 1 }), {
        source: '-1a2A3',
        result: '1@110 A@120 2@130',
        drops: ['3 overload@5'],
      });
    });

    test('evicts lower items that wait, if it waits itself', (t) => {
      collapsing(t, scarce(t, { A: 40 }, { maxQueuedItems: 1, priorityOf: digitsLowest }), {
        source: '-ba123A',
        result: 'b@110 A@120 2@130 3@140',
        drops: ['1 overload@6'],
      });
    });
  });

  test('drops only the newcomer if combine throws, and errors after writing what it holds', (t) => {
    const combine = () => {
      throw boom;
    };
    collapsing(
      t,
      { combine },
      { source: 'aA', subs: '^!', result: 'a#@11', drops: ['A failed@1'] },
    );
  });

  test('merges the queued items of waitThenDrop', (t) => {
    t.flow(waitThenDrop(t.write(10), t.options({ collapseBy })), {
      source: 'ababAB|',
      subs: '^-----!',
      result: 'a@10 B@20 A|@30',
    });
  });

  test('merges the items that batchMapFrom has read and not sent', (t) => {
    t.flow(batchMapFrom('abAc', t.write(10), t.options({ collapseBy })), {
      result: 'A|@10',
      writes: 'Abc@0',
    });
  });
});
