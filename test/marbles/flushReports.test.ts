import { batchMapFrom, BatchMetrics, MemoryBudget } from '../../src';
import { caseless } from '../support/calls';
import { receiver, refusing, rejecting, tooMuch } from '../support/receiver';
import { dropping, sizes, test } from '../support/scenario';

/** A scenario that is given metrics, which must report these flushes, as `'2 age processed@10'`. */
function reports(name, expected, play) {
  test(name, (t) => {
    const metrics = new BatchMetrics();
    const flushes = [];
    metrics.flushes$.subscribe(({ itemCount, trigger, outcome }) =>
      flushes.push(`${itemCount} ${trigger} ${outcome}@${t.now}`),
    );
    play(t, metrics);
    return () => expect(flushes).toEqual(expected);
  });
}

describe('flushes$ reports', () => {
  for (const [name, bad, outcome] of [
    ['a batch with a rejected item', 'b', 'processed'],
    ['a batch whose every item is rejected', 'ab', 'failed'],
  ]) {
    reports(`${name} as ${outcome}`, [`2 items ${outcome}@11`], (t, metrics) => {
      t.flow(dropping(t, rejecting(bad, t.write(10)), { metrics, maxItems: 2 }), {
        source: 'ab',
        subs: '^',
        result: 'a@11',
        drops: [`${bad} failed@11`],
      });
    });
  }

  reports(
    'the halves of a split batch, and not the whole',
    ['1 items processed@21', '1 items failed@31'],
    (t, metrics) => {
      t.flow(dropping(t, receiver(t, refusing('b')), { metrics, maxItems: 2 }), {
        source: 'ab',
        subs: '^',
        result: 'a@21',
        drops: ['b failed@31'],
      });
    },
  );

  reports(
    'the items that were stored before the rest was split',
    ['3 items processed@10', '1 items processed@20', '1 items processed@30'],
    (t, metrics) => {
      const judge = (items) => items.length > 2 && tooMuch({ indexes: [3, 4] });
      t.flow(dropping(t, receiver(t, judge), { metrics, maxItems: 5 }), {
        source: 'abcde@0',
        subs: '^',
        result: 'd@20 e@30',
      });
    },
  );

  reports('a batch that was never sent as cancelled', ['2 end cancelled@10'], (t, metrics) => {
    const pauseWhen = t.flags('t');
    t.flow(dropping(t, t.write(10), { metrics, pauseWhen, graceMs: 0 }), {
      source: '-ab',
      subs: '^@0 !@10',
      unsub: '^@0 !@10',
      result: '-',
      drops: ['ab cancelled@10'],
    });
  });

  reports(
    "'flush' for an item that was still waiting when the flush came",
    ['2 items processed@20', '1 flush processed@30'],
    (t, metrics) => {
      const room = { maxQueuedItems: 2, maxItems: 2, maxAgeMs: 100, waitMs: 100 };
      const options = { metrics, ...room, pauseWhen: t.flags('t@0 f@10'), flushOn: t.hot('f@5') };
      t.flow(dropping(t, t.write(10), options), { source: '-abc', subs: '^', result: 'a@20 c@30' });
    },
  );

  reports(
    "'bytes' for an item that a merge moves out of its batch",
    ['1 bytes processed@12', '1 bytes processed@22'],
    (t, metrics) => {
      const options = { metrics, collapseBy: caseless, maxBytes: 4, sizeOf: sizes({ A: 4 }) };
      t.flow(dropping(t, t.write(10), options), { source: 'abA', subs: '^', result: 'b@12 A@22' });
    },
  );

  reports(
    "'budget' for a batch that a pull source sends early to read on",
    ['1 budget processed@10', '1 budget processed@20', '1 end processed@30'],
    (t, metrics) => {
      const budget = new MemoryBudget({ bytes: 100 });
      const options = t.options({ metrics, budget, key: (item) => item, sizeOf: () => 30 });
      t.flow(batchMapFrom(t.iterable('abc'), t.write(10), options), { result: 'a@10 b@20 c|@30' });
    },
  );

  reports(
    "'flush' for the open batch that a flush closes",
    ['1 flush processed@15'],
    (t, metrics) => {
      t.flow(dropping(t, t.write(10), { metrics, flushOn: t.hot('f@5') }), {
        source: 'a',
        subs: '^',
        result: 'a@15',
      });
    },
  );

  reports(
    "'end' for an item that was still waiting when the source ended",
    ['2 items processed@20', '1 end processed@30'],
    (t, metrics) => {
      const room = { maxQueuedItems: 2, maxItems: 2, maxAgeMs: 100, waitMs: 100 };
      const options = { metrics, ...room, pauseWhen: t.flags('t@0 f@10') };
      t.flow(dropping(t, t.write(10), options), {
        source: '-abc|',
        subs: '^---!',
        result: 'a@20 c|@30',
      });
    },
  );

  reports(
    "'budget' for a batch that is sent to make room for a pushed item",
    ['2 budget processed@12', '1 age processed@62'],
    (t, metrics) => {
      t.flow(dropping(t, t.write(10), { metrics, maxQueuedItems: 2 }), {
        source: 'abc',
        subs: '^',
        result: 'a@12 c@62',
      });
    },
  );

  reports(
    "'budget' for a batch that is sent as maxAheadItems is reached",
    ['2 budget processed@10', '1 end processed@20'],
    (t, metrics) => {
      const checkpoint = { positionOf: String, save() {}, maxAheadItems: 2 };
      t.flow(batchMapFrom('abc', t.write(10), t.options({ metrics, checkpoint })), {
        result: 'a@10 c|@20',
      });
    },
  );

  reports(
    "'bytes' for a merged item that outgrows its open batch",
    ['1 bytes processed@12', '1 bytes processed@22'],
    (t, metrics) => {
      const options = { metrics, collapseBy: caseless, maxBytes: 5, sizeOf: sizes({ A: 4 }, 2) };
      t.flow(dropping(t, t.write(10), options), { source: 'abA', subs: '^', result: 'b@12 A@22' });
    },
  );
});
