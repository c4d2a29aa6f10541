import { WAITING, type Backlog, type Kind, type Place } from './Backlog';

/**
 * Says which stored item to look at next. A lane that is full is passed over, so it holds up no
 * other; when such a lane runs empty, all of them that have room are caught up in one pass.
 */
export class Scan<Lane> {
  /** No item from here on has been looked at. */
  #head = 0;
  /** The lanes that are passed over, each with the position from which it has missed items. */
  readonly #behind = new Map<unknown, { from: number; readonly lane?: Lane }>();
  /** The keys of those that a pass is catching up, and how far that has come. */
  readonly #catching = new Set<unknown>();
  #cursor = 0;
  #isPassDue = false;

  constructor(
    private readonly backlog: Backlog,
    /** What to look at for the first time. A pass looks only at what is waiting. */
    private readonly kinds: readonly Kind[],
    private readonly isFull: (lane: Lane) => boolean,
  ) {}

  next(): Place | undefined {
    const catching = this.#catching;
    if (this.#isPassDue && catching.size === 0) this.#beginPass();
    const missed = catching.size > 0 ? this.backlog.find([WAITING], this.#cursor) : undefined;
    if (missed && missed.position < this.#head) return missed;
    catching.clear();
    return this.#isPassDue ? this.next() : this.backlog.find(this.kinds, this.#head);
  }

  /** Goes past the item that `next` gave. */
  advance({ position }: Place): void {
    this.#cursor = position + 1;
    this.#head = Math.max(this.#head, this.#cursor);
  }

  isBehind(key: unknown): boolean {
    return this.#behind.has(key);
  }

  /** Passes over a key's items from this position on, until its `lane` has room. */
  fallBehind(key: unknown, position: number, lane?: Lane): void {
    const known = this.#behind.get(key);
    const missedFrom = this.#catching.has(key) && !lane ? this.#cursor : Infinity;
    const from = Math.min(position, known?.from ?? Infinity, missedFrom);
    this.#catching.delete(key);
    this.#behind.set(key, lane ? { from, lane } : { ...known, from });
  }

  onLaneEmpty(key: unknown): void {
    if (this.#behind.has(key)) this.#isPassDue = true;
  }

  /** Has an item that is waiting again looked at again. */
  putBack(key: unknown, position: number): void {
    this.fallBehind(key, position);
    this.#isPassDue = true;
  }

  restart(): void {
    this.#behind.clear();
    this.#catching.clear();
    this.#head = 0;
  }

  #beginPass(): void {
    this.#isPassDue = false;
    this.#cursor = this.#head;
    for (const [key, { from, lane }] of this.#behind) {
      if (lane && this.isFull(lane)) continue;
      this.#behind.delete(key);
      this.#catching.add(key);
      this.#cursor = Math.min(this.#cursor, from);
    }
  }
}
