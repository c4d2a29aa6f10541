import { Component, computed, inject, linkedSignal, signal } from '@angular/core';
import { toObservable, toSignal } from '@angular/core/rxjs-interop';
import { Store } from '@ngrx/store';
import { switchMap } from 'rxjs';
import { Autosave } from './autosave';
import { Demo } from './demo';
import { explain } from './failures';
import { Notes } from './notes';
import { type Order, placed } from './orders';
import { Telemetry } from './telemetry';
import { UserName } from './users';

type Texts = Record<string, string | undefined>;
type Kept = { mode: string; orders: number; events: number; profile?: Texts; notes?: Texts };

/** A page on which to try the jobs against a server that misbehaves. */
@Component({ selector: 'app-jobs', imports: [UserName], templateUrl: './jobs.html' })
export class Jobs {
  protected readonly demo = inject(Demo);
  protected readonly autosave = inject(Autosave);
  protected readonly notes = inject(Notes).queue;
  protected readonly telemetry = inject(Telemetry);
  private readonly store = inject<Store<{ orders: Order[] }>>(Store);
  protected readonly orders = this.store.selectSignal((state) => state.orders);
  protected readonly explain = explain;
  protected readonly user = computed(() => this.demo.login()?.user ?? '');
  protected readonly lookups = signal(0);

  /** What the server has kept, read again whenever one of the jobs has moved. */
  private readonly moves = computed(() => [
    [this.user(), this.orders(), this.notes.pending()],
    [this.autosave.edits.pending(), this.telemetry.events.pending()],
  ]);
  protected readonly kept = toSignal(
    toObservable(this.moves).pipe(
      switchMap(() => this.demo.post<Kept>('kept', { user: this.user() })),
    ),
  );

  private readonly typed = linkedSignal<string, Texts>({
    source: this.user,
    computation: () => ({}),
  });
  protected readonly profile = computed((): Texts => {
    const unsent = Object.fromEntries(this.autosave.edits.entries().map(({ item }) => item));
    return { ...this.kept()?.profile, ...unsent, ...this.typed() };
  });
  protected readonly savedNotes = computed(() => Object.entries(this.kept()?.notes ?? {}));

  constructor() {
    if (!this.user()) this.demo.signIn(sessionStorage['user'] ?? 'A');
  }

  protected edit(field: string, value: string): void {
    this.typed.update((all) => ({ ...all, [field]: value }));
    this.autosave.edits.add([field, value]);
  }

  protected order(): void {
    for (const product of ['Tea', 'Saffron', 'Rice'])
      this.store.dispatch(
        placed({ order: { id: crypto.randomUUID(), product, state: 'Sending' } }),
      );
  }

  protected record(count: number): void {
    for (let at = 0; at < count; at++) this.telemetry.record('click');
  }
}
