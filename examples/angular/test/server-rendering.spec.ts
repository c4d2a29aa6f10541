import 'zone.js/node';
import '@angular/compiler';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  Component,
  inject,
  NgZone,
  provideZoneChangeDetection,
  provideZonelessChangeDetection,
} from '@angular/core';
import { takeUntilDestroyed, toSignal } from '@angular/core/rxjs-interop';
import { bootstrapApplication } from '@angular/platform-browser';
import { provideServerRendering, renderApplication } from '@angular/platform-server';
import { concat, NEVER, of } from 'rxjs';
import { bufferTimeOrSize } from 'rxjs-batching';
import { outsideZone, pageHidden } from 'rxjs-batching/browser';
import { Telemetry } from '../src/app/telemetry';

for (const [mode, changeDetection] of Object.entries({
  'with zone.js': provideZoneChangeDetection,
  zoneless: provideZonelessChangeDetection,
})) {
  test(
    `a server renders without waiting for a pending batch, ${mode}`,
    { timeout: 30_000 },
    async (t) => {
      const fetch = t.mock.method(globalThis, 'fetch', () =>
        Promise.reject(new Error('no request')),
      );

      @Component({ selector: 'app-root', template: '{{ batches() }}' })
      class Page {
        readonly batches = toSignal(
          concat(of('a', 'b', 'c'), NEVER).pipe(
            takeUntilDestroyed(),
            bufferTimeOrSize({
              maxItems: 2,
              maxAgeMs: 60_000,
              flushOn: pageHidden(),
              scheduler: outsideZone(inject(NgZone)),
            }),
          ),
        );

        constructor() {
          inject(Telemetry).record('rendered');
        }
      }

      const providers = [provideServerRendering(), changeDetection()];
      const html = await renderApplication(
        (context) => bootstrapApplication(Page, { providers }, context),
        {
          document: '<app-root></app-root>',
        },
      );

      assert.match(html, />a,b<\/app-root>/);
      assert.equal(typeof document, 'undefined');
      assert.equal(fetch.mock.callCount(), 0);
    },
  );
}
