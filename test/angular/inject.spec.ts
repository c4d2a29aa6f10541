import { configure, pageListeners, settle, virtualTime } from './testBed';
import { hasZone } from './mode';
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { AsyncPipe } from '@angular/common';
import {
  ApplicationRef,
  Component,
  createComponent,
  effect,
  EnvironmentInjector,
  ErrorHandler,
  NgZone,
  signal,
} from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { firstValueFrom, map, NEVER, of, throwError, timer } from 'rxjs';
import { injectBatchLoader, injectBatchQueue } from 'rxjs-batching/angular';
import { pageHidden } from 'rxjs-batching/browser';
import { assertChecksArguments, busy, inZone, owned, recording, whenStable } from './owners';
import { survivorsOf } from '../support/survivors';

const byIndex = { resultOf: (all, _, index) => all[index] };

for (const [name, make] of Object.entries({
  injectBatchLoader: (write, options) => injectBatchLoader(write, { ...byIndex, ...options }).load,
  injectBatchQueue: (write, options) => injectBatchQueue(write, { ...byIndex, ...options }).submit,
})) {
  describe(`a caller of ${name}`, () => {
    const slowly = (items) => timer(20).pipe(map(() => items));

    test('is waited for by whenStable, and its answer is rendered', async () => {
      @Component({ imports: [AsyncPipe], template: '{{ answer$ | async }}' })
      class Page {
        answer$ = make(slowly, { maxAgeMs: 20 })('hello');
      }
      const fixture = TestBed.createComponent(Page);
      fixture.autoDetectChanges();
      await whenStable();
      assert.equal(fixture.nativeElement.textContent, 'hello');
    });

    test('leaves the application stable when it leaves, and its item is not sent', async () => {
      const write = recording();
      const [ask] = owned(() => make(write, { maxAgeMs: 60_000 }));
      inZone(() => ask('a').subscribe()).unsubscribe();
      await whenStable();
      assert.deepEqual(write.batches, []);
    });

    test('may call from an effect, which does not then depend on what the write reads', async () => {
      const read = signal(0);
      let runs = 0;
      owned(() => {
        const ask = make((items) => of(items), { collapseBy: () => read() });
        effect(() => ask(++runs).subscribe());
      });
      await whenStable();
      read.set(1);
      await whenStable();
      assert.equal(runs, 1);
    });

    if (!hasZone) return;
    test('is answered inside the zone, after a timer and a write outside it', async () => {
      const zones = [];
      const note = () => zones.push(NgZone.isInAngularZone());
      const [ask] = owned(() =>
        make((items) => (note(), items[0] ? of(items) : throwError(Error))),
      );
      inZone(() => ask(1).subscribe({ next: note, complete: note }));
      assert.equal(TestBed.inject(NgZone).hasPendingMacrotasks, false);
      await whenStable();
      inZone(() => ask(0).subscribe({ error: note }));
      await whenStable();
      assert.deepEqual(zones, [false, true, true, false, true]);
    });

    test('shares one change detection with the other callers of its batch', async () => {
      const [ask] = owned(() => make((items) => of(items)));
      for (let id = 0; id < 50; id++) ask(id).subscribe();
      let detections = 0;
      TestBed.inject(NgZone).onMicrotaskEmpty.subscribe(() => detections++);
      await whenStable();
      assert.ok(detections >= 1 && detections <= 3, `${detections}`);
    });
  });
}

test('outside an injection context each throws, and so it does for a bad option', () => {
  assertChecksArguments(injectBatchLoader, byIndex);
  assertChecksArguments(injectBatchQueue, {});
});

test('an ErrorHandler can own a queue', async () => {
  class Reporter {
    queue = injectBatchQueue((errors) => of(errors.length));
  }
  configure({ provide: ErrorHandler, useFactory: () => new Reporter() });
  assert.equal(await TestBed.inject(ErrorHandler).queue.submit('oops'), 1);
});

test('a destroyed loader aborts its requests, completes its callers and refuses more', async () => {
  const pass = virtualTime();
  const write = recording(() => NEVER);
  const [loader, destroy] = owned(() => injectBatchLoader(write, byIndex));
  const heard = [];
  const ask = (id) =>
    loader
      .load(id)
      .subscribe({ complete: () => heard.push(id), error: (it) => heard.push(it.code) });
  ask('running');
  await pass();
  ask('unsent');
  destroy();
  ask('late');
  await pass(1000);
  assert.deepEqual(heard, ['running', 'unsent', 'closed']);
  assert.deepEqual([write.batches, write.signals[0].aborted], [[['running']], true]);
  await whenStable();
});

describe('injectBatchQueue', () => {
  test('pending counts an item until it is answered, through a retry', async () => {
    const pass = virtualTime();
    const write = recording(() => (write.batches.length === 1 ? busy() : of(1)));
    const [queue] = owned(() => injectBatchQueue(write, { retry: { jitter: 0 } }));
    const counts = [queue.pending()];
    queue.submit('a').subscribe();
    for (const ms of [0, 99, 1]) counts.push((await pass(ms), queue.pending()));
    assert.deepEqual(counts, [0, 1, 1, 0]);
  });

  test('flush and close cover a submit that was awaited just before them', async () => {
    const [queue] = owned(() => injectBatchQueue((items) => of(items), { maxAgeMs: 60_000 }));
    const save = async (item) => await queue.submit(item);
    for (const end of ['flush', 'close']) {
      const answers = await Promise.all([save(end), queue[end]()]);
      assert.deepEqual(answers, [[end], { processed: 1, dropped: 0 }]);
    }
  });

  test('100 destroyed components send their items, and none is retained', async () => {
    const write = recording();
    @Component({ template: '{{ queue.pending() }}' })
    class Form {
      queue = injectBatchQueue((items, context) => this.save(items, context), {
        maxAgeMs: 60_000,
        flushOn: pageHidden(),
      });
      save = write;
    }
    const environmentInjector = TestBed.inject(EnvironmentInjector);
    const forms = Array.from({ length: 100 }, (_, id) => {
      const form = createComponent(Form, { environmentInjector });
      form.changeDetectorRef.detectChanges();
      form.instance.queue.submit(id).subscribe();
      form.destroy();
      return new WeakRef(form.instance);
    });
    await settle();
    assert.equal(write.batches.flat().length, 100);
    assert.equal(pageListeners(), 0);
    assert.equal(await survivorsOf(forms), 0);
  });

  for (const [owner, make] of Object.entries({
    'a root service': (create) => TestBed.runInInjectionContext(create),
    'an owner that is destroyed with it': (create) => {
      const [queue, destroy] = owned(create);
      TestBed.inject(ApplicationRef).onDestroy(destroy);
      return queue;
    },
  })) {
    test(`when the application ends, the queue of ${owner} writes nothing, and says so`, async () => {
      const write = recording();
      const queue = make(() => injectBatchQueue(write, { maxAgeMs: 60_000 }));
      const answer = firstValueFrom(queue.submit('a'));
      TestBed.resetTestingModule();
      await assert.rejects(answer, { code: 'closed' });
      await assert.rejects(firstValueFrom(queue.submit('b')), { code: 'closed' });
      assert.deepEqual(write.batches, []);
    });
  }
});
