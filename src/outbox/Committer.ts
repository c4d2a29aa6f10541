import { dropUnheld } from './dropUnheld';
import type { Unsubscribable } from 'rxjs';
import type { Sender } from '../delivery/Sender';
import type { Backlog } from './Backlog';
import type { Eviction } from './Eviction';
import type { Group } from './Grouper';
import type { OutboxSettings } from './options';
import type { Space } from './Space';
import { isStoreFull } from './Store';
import type { StoredRecord } from './StoredRecord';
import type { StoreSession } from './StoreSession';

/** A group on its way into the store. */
interface Commit<T> {
  readonly group: Group<T>;
  readonly bytes: number;
  state: 'waiting' | 'putting' | 'stored' | 'overload' | 'failed';
  /** Made for its first put, by when the earlier records are known. */
  record?: StoredRecord;
  /** Set once it has found no room. */
  wait?: Unsubscribable | 'over';
  error?: unknown;
  isFlushed?: boolean;
}

export interface CommitterParts<T> {
  readonly stage: Sender<T>;
  readonly session: StoreSession;
  readonly space: Space;
  readonly backlog: Backlog<T>;
  /** Only for `'dropOldest'`. */
  readonly eviction: Eviction<T> | undefined;
  /** Drops items that found no room. */
  readonly onOverload: (items: T[]) => void;
}

/** Finds room for groups and puts them in the store. Puts overlap, and are reported in order. */
export class Committer<T> {
  /** Never longer than the number of groups that are committed at once. */
  readonly #line: Commit<T>[] = [];
  #lastStored: StoredRecord | undefined;

  constructor(
    private readonly parts: CommitterParts<T>,
    private readonly settings: OutboxSettings<T>,
  ) {}

  add(group: Group<T>): void {
    const { space } = this.parts;
    const bytes = space.bytesFor(group.data.length);
    this.#line.push({ group, bytes, state: space.couldEverFit(bytes) ? 'waiting' : 'overload' });
  }

  /** Has all that it was given so far sent as soon as it is read back. */
  flush(): void {
    const last = this.#line.at(-1);
    if (last) last.isFlushed = true;
    else this.#lastStored?.markDue('flush');
  }

  step(): boolean {
    const first = this.#line[0];
    if (first && first.state !== 'waiting' && first.state !== 'putting') {
      this.#line.shift();
      this.#report(first);
      return true;
    }
    const next = this.#line.find(({ state }) => state === 'waiting');
    return next !== undefined && this.#advance(next);
  }

  #advance(commit: Commit<T>): boolean {
    const { stage, session, space, eviction } = this.parts;
    if (session.isClosed) {
      commit.state = 'failed';
      commit.error = stage.failure?.error;
    } else if (!session.isOpen) {
      return false;
    } else if (space.fits(commit.bytes)) {
      this.#put(commit);
    } else if (space.willFit(commit.bytes) || !eviction?.dropOldest()) {
      return this.#waitForRoom(commit);
    }
    return true;
  }

  /** Returns whether it gave up. It does not while the store's own work may yet make room. */
  #waitForRoom(commit: Commit<T>): boolean {
    const { space, eviction } = this.parts;
    for (const other of this.#line) if (other.state === 'waiting') this.#startWait(other);
    const mayGetRoom = commit !== this.#line[0] || space.isFreeing || eviction?.isPending;
    if (commit.wait !== 'over' || mayGetRoom) return false;
    commit.state = 'overload';
    space.forgetFull();
    return true;
  }

  #startWait(commit: Commit<T>): void {
    const { waitMs } = this.settings.delivery;
    const end = () => (commit.wait = 'over');
    commit.wait ??= waitMs === 0 ? 'over' : this.parts.stage.after(waitMs, end);
  }

  #put(commit: Commit<T>): void {
    const { stage, session, space, backlog } = this.parts;
    const { group, bytes } = commit;
    const isRetry = commit.record !== undefined;
    const record = (commit.record ??= backlog.newRecord(group.items.length, bytes));
    const onError = (error: unknown) => {
      space.giveBack(bytes);
      commit.error = error;
      if (!isStoreFull(error)) {
        commit.state = 'failed';
        stage.end({ error });
      } else if (isRetry) {
        // Something else is filling the disk, and more tries could give it the whole backlog.
        commit.state = 'overload';
      } else {
        commit.state = 'waiting';
        space.onFull(bytes);
      }
    };
    commit.state = 'putting';
    space.take(bytes);
    const onStored = () => (commit.state = 'stored');
    session.call((store) => store.put(record.key, group.data), onStored, onError);
  }

  #report({ group, state, record, wait, error, isFlushed }: Commit<T>): void {
    const { stage, backlog, onOverload } = this.parts;
    const { onStored } = this.settings.options;
    const { items } = group;
    if (wait !== 'over') wait?.unsubscribe();
    if (state === 'stored' && record) {
      backlog.add(record);
      this.#lastStored = record;
      if (onStored) stage.call(() => onStored(items));
    } else if (state === 'overload') {
      onOverload(items);
    } else {
      dropUnheld(stage, items, { outcome: 'failed', error });
    }
    if (isFlushed) this.#lastStored?.markDue('flush');
    stage.call(group.release);
  }
}
