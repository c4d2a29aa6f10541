import { noop, Observable } from 'rxjs';
import { batchwise } from '../delivery/settings';
import { Pusher } from '../intake/Pusher';
import type { Drop } from '../metrics/reports';
import { utf8Bytes } from '../size/utf8Bytes';
import { detachedSubscriber } from './detachedSubscriber';
import { encodeRecord, HEADER_BYTES } from './format';
import { NAME, type OutboxSettings } from './options';

/** A closing page flushes several times and hears no answer, so a commit must not wait for one. */
const COMMITS_AT_ONCE = 8;
/** A record is what damage costs and what a crash repeats, but each takes a sync. */
const MAX_RECORD_BYTES = 256 * 1024;
const ITEMS_WORTH_A_SYNC = 100;
/** So that `'dropOldest'` gives up only a part of a small store. */
const LEAST_RECORDS_IN_A_STORE = 8;

interface Serialized<T> {
  readonly item: T;
  readonly line: string;
}

/** Items that are committed together, and their record's data. */
export interface Group<T> {
  readonly items: T[];
  readonly data: Uint8Array;
  /** Gives back its memory and its slot, once it is stored or dropped. */
  readonly release: () => void;
}

/** These are called from the grouper's own loop. */
export interface GroupListener<T> {
  onGroup(group: Group<T>): void;
  /** Items never got into a group. */
  onUngrouped(drop: Drop<T>): void;
  /** Every group has been released, and no more will come. */
  onGroupsEnded(failure?: { readonly error: unknown }): void;
}

/** An outbox's first stage: a `batchMap` that bounds what waits in memory, and cuts it into groups. */
export class Grouper<T> {
  readonly #intake: Pusher<Serialized<T>>;

  constructor(settings: OutboxSettings<T>, listener: GroupListener<T>) {
    const { options, delivery, maxStoredBytes, blockBytes } = settings;
    const share = Math.max(blockBytes, maxStoredBytes / LEAST_RECORDS_IN_A_STORE);
    const itemsOf = (entries: Serialized<T>[]) => entries.map(({ item }) => item);
    const commit = (entries: Serialized<T>[]) =>
      new Observable((write) => {
        const data = encodeRecord(entries.map(({ line }) => line));
        listener.onGroup({ items: itemsOf(entries), data, release: () => write.complete() });
      });
    const stageSettings = batchwise<Serialized<T>>(
      NAME,
      commit,
      {
        maxAgeMs: settings.commitMs,
        maxItems: Math.max(ITEMS_WORTH_A_SYNC, delivery.maxItems),
        maxBytes: Math.min(MAX_RECORD_BYTES, share),
        sizeOf: ({ line }) => utf8Bytes(line),
        itemOverheadBytes: '\n'.length,
        batchOverheadBytes: HEADER_BYTES,
        concurrency: COMMITS_AT_ONCE,
        whenOverloaded: options.whenOverloaded === 'dropOldest' ? 'dropOldest' : 'drop',
        budget: options.budget,
        maxQueuedItems: options.maxQueuedItems,
        maxWaitingItems: options.maxWaitingItems,
        waitMs: options.waitMs,
        scheduler: options.scheduler,
        onWarning: noop,
        onDrop: (drop) => listener.onUngrouped({ ...drop, items: itemsOf(drop.items) }),
      },
      'pushed',
    );
    const subscriber = detachedSubscriber({
      complete: () => listener.onGroupsEnded(),
      error: (error: unknown) => listener.onGroupsEnded({ error }),
    });
    this.#intake = new Pusher(subscriber, stageSettings);
  }

  start(): void {
    this.#intake.connect();
  }

  push(item: T, line: string): void {
    this.#intake.push({ item, line });
  }

  flush(): void {
    this.#intake.stream.flush();
  }

  /** Commits what it holds, and then ends. */
  end(): void {
    this.#intake.stream.complete();
  }
}
