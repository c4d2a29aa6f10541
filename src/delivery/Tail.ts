import type { Unsubscribable } from 'rxjs';
import { Place } from '../base/Heap';
import { Queue } from '../base/Queue';
import { Batch, UNFRAMED, type Entry } from '../batching/Batch';
import type { Claimant, Member } from '../budget/Pool';
import type { Quota } from '../budget/Quota';

/** Items of one lane that began to wait at the same time, with no flush between them. */
export class Group<T> extends Batch<T> {
  deadline: Unsubscribable | undefined = undefined;

  constructor(
    readonly key: unknown,
    readonly since: number,
    /** How many flushes there had been by then. */
    readonly flushes: number,
  ) {
    super(UNFRAMED);
  }
}

/** The items that wait to be admitted to a lane, oldest first. It exists only while there are any. */
export class Tail<T> implements Claimant {
  /** Its places among those that wait for bytes, and those that wait for the queue to shorten. */
  readonly poolPlace: Place<Claimant> = new Place(this);
  readonly queuePlace: Place<Claimant> = new Place(this);
  readonly groups = new Queue<Group<T>>();
  newest: Group<T> | undefined = undefined;
  count = 0;
  bytes = 0;

  constructor(
    readonly member: Member,
    readonly wake: () => void,
    /** The room that its items take. */
    private readonly room: { readonly bytes: Quota; readonly seats: Quota },
  ) {}

  /** The item that has waited longest, which must exist. */
  get first(): Entry<T> {
    const group = this.groups.first as Group<T>;
    return group.at(group.firstIndex);
  }

  push(entry: Entry<T>, group: Group<T>): void {
    if (group !== this.newest) this.groups.push(group);
    this.newest = group;
    group.addEntry(entry);
    this.#resize(1, 0, entry.size);
  }

  /** Removes the first item, which must exist. */
  shift(): Entry<T> {
    const group = this.groups.first as Group<T>;
    return this.remove(group, group.firstIndex);
  }

  remove(group: Group<T>, index: number): Entry<T> {
    const entry = group.remove(index);
    this.#resize(-1, entry.size, 0);
    if (group.count === 0) {
      group.deadline?.unsubscribe();
      this.groups.prune(({ count }) => count > 0);
    }
    return entry;
  }

  replace(group: Group<T>, index: number, item: T, size: number): void {
    this.#resize(0, group.at(index).size, size);
    group.replace(index, item, size);
  }

  #resize(items: number, oldBytes: number, newBytes: number): void {
    const { bytes, seats } = this.room;
    this.count += items;
    this.bytes += newBytes - oldBytes;
    seats.used += items;
    bytes.vacate(oldBytes, this);
    bytes.occupy(newBytes, this);
  }
}
