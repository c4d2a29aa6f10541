import { BehaviorSubject, NEVER } from 'rxjs';
import { budgetedBuffer, MemoryBudget } from '../../src';
import { sizes, test } from '../support/scenario';

const sizeOf = () => 4;
const limits = { 0: 0, 4: 4, 5: 5, 8: 8, 9: 9, T: 10, H: 100, I: Infinity };

describe('budgetedBuffer', () => {
  test('closes a batch 10 s after its first item by default', (t) => {
    t.flow(budgetedBuffer(new BehaviorSubject(100), t.options()), {
      source: 'a@5 b@9000 |@20000',
      subs: '^@0 !@20000',
      result: '[ab]@10005 |@20000',
      timers: '5-10005',
    });
  });

  test('emits the open batch at once, whole, when the limit falls under it', (t) => {
    const budget = new BehaviorSubject(10);
    t.at(2, () => budget.next(5));
    t.flow(budgetedBuffer(budget, t.options({ sizeOf })), {
      source: 'ab--c-d-|',
      subs: '  ^-------!',
      result: '--x---y-(z|)',
      batches: { x: 'ab', y: 'c', z: 'd' },
    });
  });

  test('emits the open batch when the limit falls to its size, and not before', (t) => {
    const budget = t.cold('T--9-8', limits);
    t.flow(budgetedBuffer(budget, t.options({ sizeOf })), {
      source: '-ab----|',
      subs: '  ^------!',
      result: '-----x-|',
      batches: { x: 'ab' },
    });
    t.expectSubs(budget, '^------!');
  });

  test('counts framing when the limit falls', (t) => {
    const framed = { sizeOf, itemOverheadBytes: 2, batchOverheadBytes: 2 };
    t.flow(budgetedBuffer(t.cold('H--9-8', limits), t.options(framed)), {
      source: '-a-----|',
      subs: '  ^------!',
      result: '-----x-|',
      batches: { x: 'a' },
    });
  });

  test('lets the open batch grow when the limit rises', (t) => {
    t.flow(budgetedBuffer(t.cold('5-I', limits), t.options({ sizeOf })), {
      source: '-a-bcd-|',
      subs: '  ^------!',
      result: '-------(x|)',
      batches: { x: 'abcd' },
    });
  });

  test('keeps to the smaller of the budget and maxBytes', (t) => {
    t.flow(budgetedBuffer(t.cold('H---4', limits), t.options({ sizeOf, maxBytes: 8 })), {
      source: '-ab--cd|',
      subs: '  ^------!',
      result: '--x--yz|',
      batches: { x: 'ab', y: 'c', z: 'd' },
    });
  });

  test('keeps to maxBytes until the first value', (t) => {
    const maxBytes = 2 ** 24;
    t.flow(budgetedBuffer(NEVER, t.options({ sizeOf: () => maxBytes / 2, maxBytes })), {
      source: '-ab-|',
      subs: '  ^---!',
      result: '--x-|',
      batches: { x: 'ab' },
    });
  });

  test('keeps to 8 MiB until the first value if it has no maxBytes', (t) => {
    t.flow(budgetedBuffer(NEVER, t.options({ sizeOf: sizes({ a: 2 ** 23 - 1 }) })), {
      source: '-ab-|',
      subs: '  ^---!',
      result: '--x-|',
      batches: { x: 'ab' },
    });
  });

  test('keeps the last value of a budget that completes', (t) => {
    t.flow(budgetedBuffer(t.cold('8|', limits), t.options({ sizeOf })), {
      source: '--ab-cd-|',
      subs: '  ^-------!',
      result: '---x--y-|',
      batches: { x: 'ab', y: 'cd' },
    });
  });

  test('sends each item alone under a limit of 0, and never an empty batch', (t) => {
    t.flow(budgetedBuffer(t.cold('0--0', limits), t.options({ sizeOf })), {
      source: '-a---b-|',
      subs: '  ^------!',
      result: '-x---y-|',
      batches: { x: 'a', y: 'b' },
    });
  });

  test('sends an item over the budget but within maxBytes alone, not as oversize', (t) => {
    const options = { sizeOf: sizes({ L: 20, X: 21 }), maxBytes: 20, whenOversize: 'drop' };
    t.flow(budgetedBuffer(t.cold('5', limits), t.options(options)), {
      source: '-a-L----X-|',
      subs: '  ^---------!',
      result: '---(xy)---|',
      batches: { x: 'a', y: 'L' },
      drops: ['X oversize@8'],
    });
  });

  test('emits the open batch and then errors when the budget errors', (t) => {
    t.flow(budgetedBuffer(t.cold('T--#', limits), t.options()), {
      source: '-a---b|',
      subs: '  ^--!',
      result: '---(x#)',
      batches: { x: 'a' },
    });
  });

  for (const bad of [NaN, -1]) {
    test(`takes a budget of ${bad} for a source error`, (t) => {
      t.flow(budgetedBuffer(t.cold('T--n', { T: 10, n: bad }), t.options()), {
        source: '-a---b|',
        subs: '  ^--!',
        result: '---(x#)',
        batches: { x: 'a' },
        error: new RangeError(
          `budgetedBuffer: each value of budget must be a number, 0 or more; got ${bad}`,
        ),
      });
    });
  }

  test('starts from the last value that came before its first item', (t) => {
    t.flow(budgetedBuffer(t.cold('4H8', limits), t.options({ sizeOf })), {
      source: '---abc|',
      subs: '  ^-----!',
      result: '----x-(y|)',
      batches: { x: 'ab', y: 'c' },
    });
  });

  test('errors at once when the budget does, though no item has come', (t) => {
    const failing = () => t.cold('H-#', limits);
    for (const budget of [failing(), new MemoryBudget({ bytes: failing() })]) {
      t.flow(budgetedBuffer(budget, t.options()), { source: '----a', subs: '^-!', result: '--#' });
    }
  });

  test('errors at once on a bad value, though no item has come', (t) => {
    t.flow(budgetedBuffer(t.cold('H-x', { ...limits, x: -1 }), t.options()), {
      source: '----a',
      subs: '  ^-!',
      result: '--#',
      error: new RangeError(
        'budgetedBuffer: each value of budget must be a number, 0 or more; got -1',
      ),
    });
  });

  test('leaves the budget when it is unsubscribed', (t) => {
    const budget = t.cold('T', limits);
    t.flow(budgetedBuffer(budget, t.options()), {
      source: '-a----',
      unsub: ' ---!',
      subs: '  ^--!',
      result: '',
      drops: ['a cancelled@3'],
    });
    t.expectSubs(budget, '^--!');
  });

  describe('on a MemoryBudget', () => {
    test('takes one slot for the life of its subscription', (t) => {
      const budget = new MemoryBudget({ bytes: 100 });
      t.flow(budgetedBuffer(budget, t.options()), {
        source: '------|',
        unsub: ' --^',
        subs: '  --^---!',
        result: '------|',
      });
      t.sample(() => budget.snapshot().slots, { 1: 0, 3: 1, 7: 0 });
    });

    test('joins a budget whose streamBytes$ it is given', (t) => {
      const budget = new MemoryBudget({ bytes: 16 });
      budget.join();
      t.flow(budgetedBuffer(budget.streamBytes$, t.options({ sizeOf })), {
        source: '-a-b-|',
        subs: '  ^----!',
        result: '---x-|',
        batches: { x: 'ab' },
      });
      t.sample(() => budget.heldBytes, { 2: 4, 4: 0 });
    });

    test('emits the open batch when a newcomer shrinks the share to its size', (t) => {
      const budget = new MemoryBudget({ bytes: 24 });
      t.at(3, () => budget.join());
      t.at(5, () => budget.join());
      t.flow(budgetedBuffer(budget, t.options({ sizeOf })), {
        source: '-ab----|',
        subs: '  ^------!',
        result: '-----x-|',
        batches: { x: 'ab' },
      });
    });

    test('keeps to maxBytes when its share is larger', (t) => {
      t.flow(budgetedBuffer(new MemoryBudget(), t.options({ sizeOf, maxBytes: 8 })), {
        source: '-ab-|',
        subs: '  ^---!',
        result: '--x-|',
        batches: { x: 'ab' },
      });
    });
  });
});
