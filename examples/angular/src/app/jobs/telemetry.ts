import { Injectable, signal } from '@angular/core';
import { injectDurableQueue } from 'rxjs-batching/angular';
import { indexedDbStore } from 'rxjs-batching/browser';
import { httpWrite } from 'rxjs-batching/http';
import type { DurableContext } from 'rxjs-batching/outbox';
import { retry, timeoutMs } from './failures';

const headers = { 'content-type': 'application/json' };
const post = httpWrite((events: object[], { ids, signal }: DurableContext) => {
  const body = JSON.stringify(events.map((event, at) => ({ ...event, id: ids[at] })));
  return fetch('/api/telemetry', { method: 'POST', headers, body, signal });
});

/** Keeps each event in IndexedDB until the server has it, through outages, reloads and closed tabs. */
@Injectable({ providedIn: 'root' })
export class Telemetry {
  readonly dropped = signal(0);
  readonly events = injectDurableQueue(post, {
    store: indexedDbStore('telemetry'),
    maxAgeMs: 2000,
    maxStoredBytes: 64 * 1024, // So small that it can be filled by hand.
    whenOverloaded: 'dropOldest',
    onDrop: ({ items }) => this.dropped.update((count) => count + items.length),
    timeoutMs,
    retry,
  });

  record(name: string): void {
    this.events.add({ name, at: Date.now() });
  }
}
