import { inFakeAsync } from './in-fake-async';
import assert from 'node:assert/strict';
import {
  createEnvironmentInjector,
  DestroyRef,
  type EnvironmentInjector,
  Injector,
  NgZone,
} from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import { tick } from '@angular/core/testing';
import { BehaviorSubject, Subject, timer } from 'rxjs';
import { batchMap, bufferTimeOrSize } from 'rxjs-batching';
import { outsideZone } from 'rxjs-batching/browser';

for (const outside of [false, true]) {
  inFakeAsync(`tick closes a batch at its age, ${outside ? 'outside' : 'inside'} the zone`, () => {
    const zone = new NgZone({});
    const items$ = new Subject<string>();
    const batches: string[][] = [];
    items$
      .pipe(bufferTimeOrSize({ maxAgeMs: 100, scheduler: outside ? outsideZone(zone) : undefined }))
      .subscribe((batch) => batches.push(batch));

    zone.run(() => items$.next('a'));
    assert.equal(zone.hasPendingMacrotasks, !outside);
    tick(99);
    assert.deepEqual(batches, []);
    tick(1);
    assert.deepEqual(batches, [['a']]);
    // Still subscribed: fakeAsync fails this test if a timer is left.
  });
}

inFakeAsync('tick drives timeouts and back-off', () => {
  const start = Date.now();
  const attempts: number[] = [];
  const items$ = new Subject<string>();
  items$
    .pipe(
      batchMap(() => timer(attempts.push(Date.now() - start) === 1 ? 1000 : 10), {
        whenOverloaded: 'drop',
        maxAgeMs: 50,
        timeoutMs: 200,
        retry: { delayMs: 100, jitter: 0 },
      }),
    )
    .subscribe();
  items$.next('a');
  tick(360);
  assert.deepEqual(attempts, [50, 350]);
});

inFakeAsync('takeUntilDestroyed emits the open batch when first, and cancels it when last', () => {
  const injector = createEnvironmentInjector([], Injector.NULL as EnvironmentInjector);
  const untilDestroyed = <T>() => takeUntilDestroyed<T>(injector.get(DestroyRef));
  const log: unknown[] = [];
  const buffer = bufferTimeOrSize<string>({
    onDrop: ({ items, reason }) => log.push([reason, items]),
  });
  const emitted = (items: string[]) => log.push(['emitted', items]);

  new BehaviorSubject('first').pipe(untilDestroyed(), buffer).subscribe(emitted);
  new BehaviorSubject('last').pipe(buffer, untilDestroyed()).subscribe(emitted);
  injector.destroy();
  assert.deepEqual(log, [
    ['emitted', ['first']],
    ['cancelled', ['last']],
  ]);
});
