import { of, Subject, tap } from 'rxjs';
import {
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  MemoryBudget,
  RetryableError,
} from '../../src';
import { byKind, dropping, test } from '../support/scenario';

describe.each([
  ['bufferByBytes', (_, options) => bufferByBytes(100, options)],
  ['bufferTimeOrSize', (_, options) => bufferTimeOrSize(options)],
  ['budgetedBuffer', (_, options) => budgetedBuffer(new MemoryBudget(), options)],
  ['batchMap', (t, options) => dropping(t, (items) => of(items), options)],
])('flushOn of %s', (_, batching) => {
  test('closes the open batch and clears its timer', (t) => {
    t.flow(batching(t, t.options({ maxAgeMs: 10_000, flushOn: t.hot('-----f') })), {
      source: 'a',
      subs: '  ^',
      result: '-----x',
      batches: { x: 'a' },
      timers: '0-5',
    });
  });

  test('closes the batch before the call to next returns', (t) => {
    const source = new Subject();
    const flushOn = new Subject();
    const seen = [];
    t.at(2, () => {
      source.next('a');
      flushOn.next();
      expect(seen).toEqual([['a']]);
    });
    const batches = source.pipe(batching(t, t.options({ flushOn })));
    t.flow(batches.pipe(tap((batch) => seen.push(batch))), { result: '[a]@2' });
  });

  test('does nothing while there is no open batch', (t) => {
    const flushOn = t.hot('f--ff--f');
    t.flow(batching(t, t.options({ flushOn })), {
      source: '-ab--c---|',
      subs: '  ^--------!',
      result: '---x---y-|',
      batches: { x: 'ab', y: 'c' },
    });
    t.expectSubs(flushOn, '^--------!');
  });

  test('carries on as before when flushOn completes', (t) => {
    t.flow(batching(t, t.options({ maxAgeMs: 5, flushOn: t.hot('--|') })), {
      source: 'a--b---|',
      subs: '  ^------!',
      result: '-----x-|',
      batches: { x: 'ab' },
    });
  });

  test("takes an error of flushOn for the source's", (t) => {
    t.flow(batching(t, t.options({ flushOn: t.hot('--#') })), {
      source: 'a--b|',
      subs: '  ^-!',
      result: '--(x#)',
      batches: { x: 'a' },
    });
  });
});

describe('flushOn of a delivery', () => {
  test('closes a batch without bypassing concurrency', (t) => {
    t.flow(dropping(t, t.write(6), { flushOn: t.hot('-f-f-f') }), {
      source: 'a-b-c',
      subs: '^',
      result: 'a@7 b@13 c@19',
      writes: 'a@1 b@7 c@13',
    });
  });

  test('does not cut back-off short', (t) => {
    const write = t.write(1, { a: t.fails(1, new RetryableError('busy', { afterMs: 7 })) });
    t.flow(dropping(t, write, { flushOn: t.hot('-f--f') }), {
      source: 'a--b',
      subs: '  ^',
      result: '----------ab',
      writes: 'a@1 a@9 b@10',
    });
  });

  test('does not bypass a pause', (t) => {
    t.flow(dropping(t, t.write(0), { flushOn: t.hot('--f'), pauseWhen: t.flags('t-----f') }), {
      source: '-a',
      subs: '  ^',
      result: '------a',
    });
  });

  test('closes the open batch of every key', (t) => {
    t.flow(dropping(t, t.write(1), { key: byKind, flushOn: t.hot('----f') }), {
      source: 'aAbB',
      subs: '  ^',
      result: '-----aA',
      writes: 'ab@4 AB@5',
    });
  });

  test('sends an item that was waiting at the flush as soon as it is admitted', (t) => {
    const options = { maxItems: 3, maxQueuedItems: 3, flushOn: t.hot('-------f') };
    t.flow(dropping(t, t.write(10), options), {
      source: 'a@0 b@1 c@2 d@3 e@4 f@5 g@6 h@40',
      subs: '^',
      result: 'a@12 d@22 g@32 h@100',
      writes: 'abc@2 def@12 g@22 h@90',
    });
  });

  test('does not hurry an item that began to wait after the flush', (t) => {
    const options = { maxItems: 3, maxQueuedItems: 3, flushOn: t.hot('-------f') };
    t.flow(dropping(t, t.write(10), { ...options, maxWaitingItems: 9 }), {
      source: 'a@0 b@1 c@2 d@3 e@4 f@5 g@6 h@8 i@9 j@10',
      subs: '^',
      result: 'a@12 d@22 g@32 j@82',
      writes: 'abc@2 def@12 ghi@22 j@72',
    });
  });
});
