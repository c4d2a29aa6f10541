import type { Key } from './format';

/** A record that is still in the store, but no longer part of the backlog. */
export interface Leftover {
  readonly key: Key;
  readonly room: number;
  /** `dead` ones may go. The others wait for a snapshot, and a `replaced` one has live items. */
  state: 'dead' | 'done' | 'replaced';
}

/** The records that are yet to be deleted, and the room that they take until then. */
export class Leftovers {
  bytes = 0;
  readonly #all = new Set<Leftover>();

  constructor(private readonly roomFor: (length: number) => number) {}

  get all(): Leftover[] {
    return [...this.#all];
  }

  get hasDead(): boolean {
    return this.#has(true);
  }

  get hasUnsaved(): boolean {
    return this.#has(false);
  }

  add(key: Key, length: number, state: Leftover['state']): void {
    const room = this.roomFor(length);
    this.#all.add({ key, room, state });
    this.bytes += room;
  }

  forget(leftover: Leftover): void {
    if (this.#all.delete(leftover)) this.bytes -= leftover.room;
  }

  putLast(leftover: Leftover): void {
    this.#all.delete(leftover);
    this.#all.add(leftover);
  }

  #has(isDead: boolean): boolean {
    for (const { state } of this.#all) if ((state === 'dead') === isDead) return true;
    return false;
  }
}
