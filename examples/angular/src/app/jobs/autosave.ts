import { HttpClient } from '@angular/common/http';
import { computed, inject, Injectable } from '@angular/core';
import { injectDurableQueue } from 'rxjs-batching/angular';
import { httpWrite } from 'rxjs-batching/http';
import { explain, retry, timeoutMs } from './failures';
import { Session } from './session';

type Edit = [field: string, value: string];

/** Saves each field's last edit within 2 s, and keeps it in IndexedDB until the server has it. */
@Injectable({ providedIn: 'root' })
export class Autosave {
  private readonly http = inject(HttpClient);
  private readonly session = inject(Session);
  readonly edits = injectDurableQueue(
    httpWrite((edits: Edit[]) => this.http.patch('/api/profile', Object.fromEntries(edits))),
    {
      store: () => this.session.storeOf('profile'),
      collapseBy: ([field]) => field,
      maxAgeMs: 2000,
      timeoutMs,
      retry,
    },
  );

  readonly state = computed(() => {
    const { error, pending, failed } = this.edits;
    if (error()) return `Failed: ${explain(error())}. It will be tried again.`;
    if (pending()) return 'Saving';
    return failed() ? 'Failed: the server refused an edit. Change it.' : 'Saved';
  });
}

export const confirmUnsaved = () =>
  inject(Autosave).state() === 'Saved' ||
  confirm('Some edits have not reached the server. They stay in this browser. Leave anyway?');
