import { AsyncSubject, ReplaySubject, type Observable, type ObservableInput } from 'rxjs';
import { captureContext } from '../base/asyncContext';
import { Awaitable } from '../base/Awaitable';
import { BatchingError } from '../base/errors';
import { check } from '../base/options';
import type { Failure } from '../base/Run';
import { ASIDE, DONE, LIVE, PENDING, TAKEN, WAITING, type Kind, type Place } from './Backlog';
import { Entries, type DurableEntry } from './Entries';
import { idOf } from './format';
import type { Chore } from './Log';
import { outboxSettings, type DurableContext, type DurableQueueOptions } from './options';
import { Outbox } from './Outbox';
import { aName } from './Store';
import type { Job } from './Worker';

const NAME = 'DurableQueue';

/** How a {@link DurableQueue} stands. */
export interface DurableStatus {
  /** The items that are yet to be delivered, from the call of `add` on, with other tabs'. */
  readonly pending: number;
  /** The items that are set aside. */
  readonly failed: number;
  /** The latest failure of a write or of the store, for as long as it is being retried. */
  readonly error: unknown;
}

/** What became of the items that a `flush` waited for. */
export interface DurableFlush {
  readonly processed: number;
  /** Set aside, or given up. */
  readonly failed: number;
}

/** The result of a call that has already acted. Each subscriber hears it in its own async context. */
class Answer<V> extends AsyncSubject<V> {
  readonly result = new Awaitable<V>((subscriber) => {
    const context = captureContext();
    return this.subscribe({
      next: (value) => context.runInAsyncScope(() => subscriber.next(value)),
      complete: () => context.runInAsyncScope(() => subscriber.complete()),
      error: (error: unknown) => context.runInAsyncScope(() => subscriber.error(error)),
    });
  });

  give(value: V, failure?: Failure): void {
    if (failure) return this.error(failure.error);
    this.next(value);
    this.complete();
  }
}

interface Flush {
  readonly answer: Answer<DurableFlush>;
  /** It covers the items before this position, which is known once they are all stored. */
  end: number;
  isDone?: true;
  processed: number;
  failed: number;
  /** What was pending and set aside when it last looked, while another tab may be sending. */
  seen?: { readonly pending: number; readonly aside: number } | undefined;
}

/**
 * An outbox for what a person must be able to see and mend, such as edits made offline. It stores
 * each item, sends them in batches, retries without end, and sets aside those that are refused.
 *
 * Its methods act at the call. What they return can be subscribed to, awaited or ignored.
 *
 * @example
 * ```ts
 * import { indexedDbStore, offline } from 'rxjs-batching/browser';
 * import { httpWrite } from 'rxjs-batching/http';
 * import { DurableQueue } from 'rxjs-batching/outbox';
 *
 * const save = httpWrite((edits: object[], { signal }) =>
 *   fetch('/edits', { method: 'POST', body: JSON.stringify(edits), signal }),
 * );
 * const edits = new DurableQueue(save, { store: indexedDbStore('edits'), pauseWhen: offline() });
 * edits.status$.subscribe(({ pending }) => (document.title = pending ? 'Saving…' : 'Saved'));
 * await edits.add({ note: 7, text: 'Buy milk' });
 * ```
 */
export class DurableQueue<T> {
  /** The status once the store is open, and at each change. It completes when the queue has ended. */
  readonly status$: Observable<DurableStatus>;
  /**
   * The oldest 1,000 items of each state, within 8 MiB and in their order: now, and at most once a
   * turn as they change. It costs nothing unless it is subscribed.
   */
  readonly entries$: Observable<DurableEntry<T>[]>;
  readonly #outbox: Outbox<T>;
  readonly #entries: Entries<T>;
  readonly #statuses = new ReplaySubject<DurableStatus>(1);
  #status: DurableStatus | undefined;
  readonly #flushes = new Set<Flush>();
  readonly #closed = new Answer<undefined>();

  /** Opens the store, and begins to send what is in it. */
  constructor(
    write: (items: T[], context: DurableContext) => ObservableInput<unknown>,
    options: DurableQueueOptions<T>,
  ) {
    const outbox = new Outbox(undefined, outboxSettings(NAME, write, options), {
      isReading: () => this.#entries.worker.running > 0,
      step: () => this.#step(),
      onLeft: (position, isDelivered) => this.#onLeft(position, isDelivered),
    });
    this.#outbox = outbox;
    this.#entries = new Entries(outbox);
    this.status$ = this.#statuses.asObservable();
    this.entries$ = this.#entries.lists$;
    outbox.sender.lifetime.add(() => this.#onEnded());
    // No write starts within the constructor, so that one can refer to its queue.
    outbox.holds++;
    outbox.sender.lifetime.add(outbox.sender.after(0, () => outbox.holds--));
    outbox.connect();
  }

  /** Gives the item's id once it is stored, or errors if it cannot be. */
  add(item: T): Awaitable<string> {
    return this.#act((answer) => {
      this.#outbox.intake.push(item, {
        onStored: (stored) => answer.give(idOf(stored)),
        settle: ({ outcome, error }) => {
          const code = outcome === 'oversize' ? outcome : 'failed';
          answer.error(
            error ?? new BatchingError(code, `${NAME}: the item was dropped as ${outcome}`),
          );
        },
      });
    });
  }

  /**
   * Sends now, and ends back-offs. It answers when all that was added or stored at the call is
   * delivered or set aside, which in an outage is not soon.
   */
  flush(): Awaitable<DurableFlush> {
    const outbox = this.#outbox;
    return this.#act((answer) => {
      const flush = { answer, end: Infinity, processed: 0, failed: 0 };
      const pass = () => {
        if (!outbox.isKnown) return false;
        flush.end = outbox.backlog.end;
        outbox.feeder.markDue(flush.end, 'flush');
        outbox.log.tell({ type: 'wake' });
        return true;
      };
      this.#flushes.add(flush);
      outbox.intake.addBarrier({ blocks: false, pass });
      outbox.sender.endBackoffs();
    });
  }

  /** Puts that item back in its place if it is set aside, or without an `id` all such items. */
  retry(id?: string): Awaitable<void> {
    if (id !== undefined) check(`${NAME}.retry`, 'id', id, aName);
    return this.#change(false, () => this.#retry(id));
  }

  /** Deletes an item, if it is there. A write that has it already is left to end. */
  discard(id: string): Awaitable<void> {
    check(`${NAME}.discard`, 'id', id, aName);
    return this.#change(false, () => this.#discard(id));
  }

  /** Deletes all items, other tabs' too, and aborts the writes that have some. */
  clear(): Awaitable<void> {
    const { sender, feeder } = this.#outbox;
    const cleared = this.#change(true, () => this.#clear());
    sender.signal(() => sender.isClosed || feeder.recall());
    return cleared;
  }

  /** Starts no more writes, aborts those that run, stores what it holds, and frees the store. */
  close(): Awaitable<void> {
    const { sender } = this.#outbox;
    this.#outbox.onSourceEnd();
    sender.call(() => sender.close());
    sender.drain();
    return this.#closed.result;
  }

  #act<V>(act: (answer: Answer<V>) => void): Awaitable<V> {
    const outbox = this.#outbox;
    const answer = new Answer<V>();
    if (outbox.takesItems) act(answer);
    else answer.error(this.#endError());
    outbox.sender.drain();
    return answer.result;
  }

  /** Runs a chore once all that came before it is stored. No write starts until it is done. */
  #change(coversAll: boolean, chore: Chore): Awaitable<void> {
    const outbox = this.#outbox;
    const { log, sender } = outbox;
    // A record that is being appended to cannot be rewritten, so without a lease commits wait too.
    const blocks = coversAll || !log.records.store.sharing;
    return this.#act<undefined>((answer) => {
      let state: 'new' | 'added' | 'done' = 'new';
      const pass = () => {
        if (state === 'new') {
          state = 'added';
          sender.hasNews = true;
          log.addChore(function* () {
            yield* chore();
            state = 'done';
          });
        }
        if (state !== 'done' && !log.upkeep.hasGivenUp) return false;
        const failure = state === 'done' ? undefined : log.upkeep.failure;
        outbox.holds--;
        sender.call(() => answer.give(undefined, failure));
        return true;
      };
      outbox.holds++;
      outbox.intake.addBarrier({ blocks, pass });
    });
  }

  *#retry(id: string | undefined): Job {
    const outbox = this.#outbox;
    const { backlog, log } = outbox;
    const places = id === undefined ? backlog.all([ASIDE]) : yield* this.#find(id, [ASIDE]);
    for (const { position } of places) {
      backlog.set(position, WAITING);
      outbox.needsRecall = true;
    }
    outbox.feeder.markDue(backlog.end, 'flush');
    yield* log.saveAndDelete();
  }

  *#discard(id: string): Job {
    const { log } = this.#outbox;
    const places = yield* this.#find(id, LIVE);
    for (const { position } of places) this.#delete(position);
    for (const { segment } of places) yield* log.rewrite([segment]);
    yield* log.saveAndDelete();
  }

  *#clear(): Job {
    const { backlog, log } = this.#outbox;
    for (const { position } of backlog.all(LIVE)) this.#delete(position);
    yield* log.saveAndDelete();
  }

  #delete(position: number): void {
    if (this.#outbox.finish(position, DONE, 'cancelled') === TAKEN) this.#outbox.needsRecall = true;
  }

  /** Where an item is. Ids are only in the records, so this reads them, oldest first. */
  *#find(id: string, kinds: readonly Kind[]): Job<Place[]> {
    const { backlog, log } = this.#outbox;
    for (const segment of [...backlog.segments]) {
      if (kinds.every((kind) => segment.counts[kind] === 0)) continue;
      const items = yield* log.records.read(segment);
      const index = items.findIndex((stored) => stored && idOf(stored) === id);
      if (index < 0 || !kinds.includes(segment.kindAt(index))) continue;
      return [{ segment, index, position: segment.positionAt(index) }];
    }
    return [];
  }

  #onLeft(position: number, isDelivered: boolean): void {
    for (const flush of this.#flushes) {
      if (position < flush.end) flush[isDelivered ? 'processed' : 'failed']++;
    }
  }

  #step(): boolean {
    const { sender, isKnown, backlog, log } = this.#outbox;
    if (sender.isClosed) this.#entries.stop();
    if (this.#publishStatus() || this.#entries.step()) return true;
    if (!isKnown || log.state !== 'open') return false;
    for (const flush of this.#flushes) {
      if (flush.isDone) continue;
      if (flush.end === Infinity) break;
      if (log.lease) this.#countOthers(flush);
      if ((backlog.find(PENDING)?.position ?? Infinity) < flush.end) {
        if (log.lease) continue;
        break;
      }
      flush.isDone = true;
      if (log.isOwner && backlog.isDirty) log.addChore(() => this.#saveAndAnswer(flush));
      else this.#answer(flush);
      return true;
    }
    return false;
  }

  /** So that a program which exits on the answer repeats nothing. */
  *#saveAndAnswer(flush: Flush): Job {
    try {
      yield* this.#outbox.log.saveAndDelete();
    } finally {
      this.#answer(flush);
    }
  }

  #answer(flush: Flush): void {
    const { answer, processed, failed } = flush;
    this.#flushes.delete(flush);
    this.#outbox.sender.call(() => answer.give({ processed, failed }));
  }

  /** What another tab has done shows only as a difference between two looks. */
  #countOthers(flush: Flush): void {
    const { backlog, log } = this.#outbox;
    const { seen, end } = flush;
    if (!seen && log.isOwner) return;
    const pending = backlog.countBefore(PENDING, end);
    const aside = backlog.countBefore([ASIDE], end);
    flush.seen = log.isOwner ? undefined : { pending, aside };
    if (!seen) return;
    const gone = Math.max(0, seen.pending - pending);
    const failed = Math.min(gone, Math.max(0, aside - seen.aside));
    flush.failed += failed;
    flush.processed += gone - failed;
  }

  #publishStatus(): boolean {
    const { sender, log, intake, feeder, backlog, storedCount, writeError } = this.#outbox;
    const failure = sender.failure ?? intake.worker.failure ?? feeder.worker.failure;
    const storeError = (failure ?? log.upkeep.failure)?.error;
    const before = this.#status;
    if (log.state !== 'open' && storeError === undefined) return false;
    const failed = backlog.counts[ASIDE];
    const pending = Math.max(0, storedCount - failed) + intake.count;
    const error = storeError ?? writeError ?? (pending > 0 ? log.lease?.othersError : undefined);
    if (before?.pending === pending && before.failed === failed && before.error === error) {
      return false;
    }
    const status = (this.#status = { pending, failed, error });
    sender.call(() => this.#statuses.next(status));
    return true;
  }

  #onEnded(): void {
    for (const { answer } of this.#flushes) answer.error(this.#endError());
    this.#flushes.clear();
    this.#statuses.complete();
    this.#entries.complete();
    this.#closed.give(undefined, this.#outbox.sender.failure);
  }

  #endError(): unknown {
    const { failure } = this.#outbox.sender;
    return failure ? failure.error : new BatchingError('closed', `${NAME}: the queue is closed`);
  }
}
