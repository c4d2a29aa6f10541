import { HttpClient } from '@angular/common/http';
import { inject, Injectable } from '@angular/core';
import { injectDurableQueue } from 'rxjs-batching/angular';
import { httpWrite } from 'rxjs-batching/http';
import type { DurableContext } from 'rxjs-batching/outbox';
import { retry, timeoutMs } from './failures';
import { Session } from './session';

/** Notes that are written offline. Each goes under its id, so a repeat adds nothing. */
@Injectable({ providedIn: 'root' })
export class Notes {
  private readonly http = inject(HttpClient);
  private readonly session = inject(Session);
  readonly queue = injectDurableQueue(
    httpWrite((texts: string[], { ids }: DurableContext) =>
      this.http.patch('/api/notes', Object.fromEntries(ids.map((id, at) => [id, texts[at]]))),
    ),
    { store: () => this.session.storeOf('notes'), maxAgeMs: 0, timeoutMs, retry },
  );
}
