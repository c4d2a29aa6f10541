import { batchMap, batchMapFrom } from '../../src';
import { busy, receiver, refusing, steady } from '../support/receiver';
import { saving } from '../support/saving';
import { test } from '../support/scenario';

const ordered = { ordered: true, maxItems: 1, concurrency: 4 };

describe('ordered', () => {
  test('emits in the order of the batches, and parks no more than the other slots', (t) => {
    t.flow(batchMapFrom(t.iterable('abcdef'), t.write(10, { a: 100 }), t.options(ordered)), {
      result: 'abcd@100 ef|@110',
      writes: 'a@0 b@0 c@0 d@0 e@100 f@100',
      reads: 'abcde@0 f|@100',
    });
  });

  test("lets the first batch's results through as they come", (t) => {
    const write = t.write(0, { a: t.cold('x@10 y@30 |@40'), b: t.cold('p@5 q@50 |@60') });
    t.flow(batchMap(write, t.options({ ...ordered, whenOverloaded: 'error' })), {
      source: '(ab|)',
      subs: '(^!)',
      result: 'x@10 y@30 p@40 q@50 |@60',
    });
  });

  test("keeps a batch's place through its retries", (t) => {
    const write = t.write(10, { a: t.fails(10, busy) });
    t.flow(batchMapFrom('ab', write, t.options({ ...ordered, ...steady() })), {
      result: 'ab|@120',
    });
  });

  test("keeps a batch's halves together", (t) => {
    const options = t.options({ ...ordered, maxItems: 3 });
    t.flow(batchMapFrom('axcdef', receiver(t, refusing('x')), options), {
      result: 'a@30 cd|@50',
      drops: ['x failed@40'],
    });
  });

  test('goes on past a batch that is dropped', (t) => {
    const options = t.options({ ...ordered, whenFailed: 'drop' });
    t.flow(batchMapFrom('abc', t.write(10, { a: t.fails(30), b: t.fails(5) }), options), {
      result: 'c|@30',
      drops: ['a failed@30', 'b failed@5'],
    });
  });

  test('does not count a batch as done that never had its turn', (t) =>
    saving(t, 'abc', t.write(10, { b: t.fails(30) }), ordered, {
      result: 'a@10 #@30',
      saves: 'a@10',
      drops: ['b failed@30', 'c unconfirmed@30'],
    }));
});
