// The real app, with handles for the browser tests in test/integration of the library.
import { afterEveryRender, inject, NgZone, provideAppInitializer } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { bufferTime, NEVER, startWith, Subject } from 'rxjs';
import { bufferTimeOrSize } from 'rxjs-batching';
import { outsideZone, pageHidden } from 'rxjs-batching/browser';
import { App } from '../src/app/app';
import { providers } from '../src/app/config';
import { Pipeline } from '../src/app/live/pipeline';
import { Telemetry } from '../src/app/jobs/telemetry';

// The made-up events wait until a test moves their slider.
const idle = provideAppInitializer(() => inject(Pipeline).eventsPerSecond$.next(0));

bootstrapApplication(App, { providers: [providers, idle] }).then((app) => {
  const zone = app.injector.get(NgZone);
  const telemetry = app.injector.get(Telemetry);

  // Beside the service, the short way: a buffer with `flushOn`.
  const lines$ = new Subject<string>();
  lines$
    .pipe(
      bufferTimeOrSize({ maxAgeMs: 60_000, flushOn: pageHidden(), scheduler: outsideZone(zone) }),
    )
    .subscribe((lines) =>
      navigator.sendBeacon(
        '/api/telemetry',
        new Blob([`[${lines.join()}]`], { type: 'application/json' }),
      ),
    );

  const plainBuffer$ = NEVER.pipe(startWith('pending'), bufferTimeOrSize({ maxAgeMs: 1000 }));

  let changeDetections = 0;
  let stable = false;
  afterEveryRender(() => changeDetections++, { injector: app.injector });
  app.isStable.subscribe((isStable) => (stable = isStable));

  const probe = {
    record: (name: string) => zone.run(() => telemetry.record(name)),
    /** Resolves once the event is stored, and with it all before it. */
    store: async (name: string) => void (await telemetry.events.add({ name })),
    buffer: (name: string) => zone.run(() => lines$.next(JSON.stringify({ name }))),
    destroy: () => app.destroy(),
    startBufferTime: () => void zone.run(() => NEVER.pipe(bufferTime(100)).subscribe()),
    startPlainBuffer: () => void zone.run(() => plainBuffer$.subscribe()),
    /** A page's timers fire in order, so what this sees does not depend on the machine's load. */
    async watch(ms: number) {
      const before = changeDetections;
      await new Promise((resolve) => zone.runOutsideAngular(() => setTimeout(resolve, ms)));
      return { stable, changeDetections: changeDetections - before };
    },
  };
  Object.assign(globalThis, { probe });
});
