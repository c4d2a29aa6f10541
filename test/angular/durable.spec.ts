import { configure, leavePage, pageListeners, setOnline, virtualTime } from './testBed';
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Component, ErrorHandler, signal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { BehaviorSubject, firstValueFrom, mergeMap, NEVER, of, Subject, timer } from 'rxjs';
import { injectDurableQueue } from 'rxjs-batching/angular';
import { indexedDbStore } from 'rxjs-batching/browser';
import { memoryStore } from 'rxjs-batching/outbox';
import { assertChecksArguments, busy, inZone, owned, recording, whenStable } from './owners';

describe('injectDurableQueue', () => {
  const states = (queue) => queue.entries().map(({ item, state }) => `${item} ${state}`);

  test('outside an injection context it throws, and so it does for a bad option', () => {
    assertChecksArguments(injectDurableQueue, { store: memoryStore() });
    assertChecksArguments(injectDurableQueue, { store: () => undefined });
    assert.throws(() => owned(() => injectDurableQueue(of, {})), /store must be/);
  });

  test('an ErrorHandler can own one, with either kind of store', async () => {
    const store = memoryStore();
    class Reporter {
      queues = [memoryStore(), () => store].map((store) => injectDurableQueue(of, { store }));
    }
    configure({ provide: ErrorHandler, useFactory: () => new Reporter() });
    for (const queue of TestBed.inject(ErrorHandler).queues)
      assert.equal(typeof (await queue.add('oops')), 'string');
  });

  test('its signals follow items from the call of add to their delivery or refusal', async () => {
    const pass = virtualTime();
    let result = busy;
    const write = (items, { reject }) => {
      if (result !== busy && items.includes('bad')) reject(items.indexOf('bad'), new Error('no'));
      return result(1);
    };
    const [queue] = owned(() => injectDurableQueue(write, { store: memoryStore() }));
    const seen = () => [queue.pending(), queue.failed(), queue.error()?.message, states(queue)];
    queue.add('good');
    queue.add('bad');
    assert.deepEqual(seen(), [2, 0, undefined, []]);
    await pass(5000);
    assert.deepEqual(seen(), [2, 0, 'busy', ['good pending', 'bad pending']]);
    result = of;
    const flushed = firstValueFrom(queue.flush());
    await pass(100);
    assert.deepEqual(await flushed, { processed: 1, failed: 1 });
    assert.deepEqual(seen(), [0, 1, undefined, ['bad failed']]);
    queue.discard(queue.entries()[0].id);
    await pass(100);
    assert.deepEqual(seen(), [0, 0, undefined, []]);
  });

  test('it pauses while offline, ends a back-off when online, and flushes when the page goes', async () => {
    const pass = virtualTime();
    const write = recording(() =>
      write.batches.length === 1 ? timer(1).pipe(mergeMap(busy)) : of(1),
    );
    const retry = { delayMs: 30_000, jitter: 0 };
    const [queue] = owned(() =>
      injectDurableQueue(write, { store: memoryStore(), maxAgeMs: 60_000, retry }),
    );
    const attemptsAfter = async (act, ms) => (act(), await pass(ms), write.batches.length);
    setOnline(false);
    assert.equal(await attemptsAfter(() => queue.add('a'), 600_000), 0);
    assert.equal(await attemptsAfter(() => setOnline(true), 100), 1);
    assert.equal(await attemptsAfter(() => (setOnline(false), setOnline(true)), 100), 2);
    assert.equal(await attemptsAfter(() => queue.add('b'), 100), 2);
    assert.equal(await attemptsAfter(leavePage, 100), 3);
  });

  test('a pauseWhen, a wakeOn and a flushOn of one’s own work beside those', async () => {
    const pass = virtualTime();
    const write = recording(busy);
    const [pauseWhen, flushOn, wakeOn] = [new BehaviorSubject(false), new Subject(), new Subject()];
    const options = { maxAgeMs: 60_000, pauseWhen, flushOn, retry: { delayMs: 30_000, wakeOn } };
    const [queue] = owned(() => injectDurableQueue(write, { store: memoryStore(), ...options }));
    const attemptsAfter = async (act, ms) => (act(), await pass(ms), write.batches.length);
    assert.equal(await attemptsAfter(() => queue.add('a'), 100), 0);
    assert.equal(await attemptsAfter(() => flushOn.next(1), 100), 1);
    assert.equal(await attemptsAfter(() => wakeOn.next(1), 100), 2);
    assert.equal(await attemptsAfter(() => pauseWhen.next(true), 600_000), 2);
  });

  test('the application is stable while it retries', async () => {
    let retried;
    const thirdAttempt = new Promise((resolve) => (retried = resolve));
    const write = recording(() => (write.batches.length === 3 && retried(), busy()));
    const options = { store: memoryStore(), maxAgeMs: 0, retry: { delayMs: 5 } };
    const [queue] = inZone(() => owned(() => injectDurableQueue(write, options)));
    await inZone(() => queue.add('a'));
    await thirdAttempt;
    await whenStable();
    assert.equal(queue.pending(), 1);
  });

  describe('with a store for each user', () => {
    function start(result) {
      const stores = { A: memoryStore(), B: memoryStore() };
      const user = signal('A');
      const sent = [];
      const write = recording((items) => (sent.push(`${items} as ${user()}`), result()));
      const options = { store: () => stores[user()], maxAgeMs: 1000, flushOn: new Subject() };
      const [queue] = owned(() => injectDurableQueue(write, options));
      return { queue, user, sent, write, flushOn: options.flushOn };
    }

    test('an attempt that comes before any effect has run is not made as the next user', async () => {
      const pass = virtualTime();
      const { queue, user, sent, flushOn } = start(() => of(1));
      queue.add('a');
      await pass(100);
      user.set('B');
      flushOn.next(1);
      await pass(5000);
      assert.deepEqual(sent, []);
      user.set('A');
      await whenStable();
      await pass(5000);
      assert.deepEqual(sent, ['a as A']);
    });

    test('a change hides the last user’s items at once, and aborts their write', async () => {
      const pass = virtualTime();
      const { queue, user, write } = start(() => NEVER);
      queue.add('a');
      states(queue);
      await pass(2000);
      assert.deepEqual([queue.pending(), states(queue)], [1, ['a pending']]);
      user.set('B');
      assert.deepEqual([queue.pending(), states(queue)], [0, []]);
      await whenStable();
      assert.equal(write.signals[0].aborted, true);
    });

    test('an item goes to the store of the moment when it is added, and with none it errors', async () => {
      const pass = virtualTime();
      const { queue, user, sent } = start(() => of(1));
      queue.add('a');
      user.set('B');
      queue.add('b');
      await pass(5000);
      user.set(undefined);
      await assert.rejects(firstValueFrom(queue.add('c')), { code: 'closed', message: /no store/ });
      user.set('A');
      await whenStable();
      await pass(5000);
      assert.deepEqual(sent, ['b as B', 'a as A']);
    });
  });

  for (const makeStore of [memoryStore, indexedDbStore]) {
    test(`a component that is made again at once takes over the same ${makeStore.name}`, async () => {
      const pass = virtualTime();
      const [write, store] = [recording(), makeStore('edits')];
      @Component({ template: '' })
      class Form {
        queue = injectDurableQueue(write, { store: () => store });
      }
      for (const item of ['a', 'b', 'c']) {
        const form = TestBed.createComponent(Form);
        form.componentInstance.queue.add(item);
        if (item === 'a') await pass(100);
        if (item !== 'c') form.destroy();
      }
      await pass(5000);
      assert.deepEqual(write.batches.flat(), ['a', 'b', 'c']);
    });
  }

  test('closed, it still counts what it has not sent', async () => {
    const options = { store: memoryStore(), maxAgeMs: 60_000 };
    const [queue] = owned(() => injectDurableQueue(of, options));
    queue.add('a');
    await queue.close();
    assert.equal(queue.pending(), 1);
  });

  test('destroyed, it lets go of the page and leaves its items to the next owner', async () => {
    const pass = virtualTime();
    const [write, store] = [recording(), memoryStore()];
    const [queue, destroy] = owned(() => injectDurableQueue(write, { store }));
    queue.add('a');
    destroy();
    await pass(5000);
    assert.deepEqual([write.batches, pageListeners()], [[], 0]);
    await assert.rejects(firstValueFrom(queue.add('b')), { code: 'closed' });
    owned(() => injectDurableQueue(write, { store }));
    await pass(5000);
    assert.deepEqual(write.batches, [['a']]);
  });
});
