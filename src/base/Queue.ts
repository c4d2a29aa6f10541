/** An emptied queue keeps this many slots, so that a steady trickle allocates nothing. */
const KEPT_SLOTS = 16;

/** Shared by the queues that have no slots yet. A full ring is replaced, never written to. */
const NO_SLOTS: never[] = [];

/** First in, first out. It is a ring, because `Array#shift` takes linear time on a long backlog. */
export class Queue<T> {
  size = 0;
  private slots: (T | undefined)[] = NO_SLOTS;
  private head = 0;
  private deadSinceSweep = 0;

  get first(): T | undefined {
    return this.size > 0 ? this.slots[this.head] : undefined;
  }

  push(value: T): void {
    if (this.size === this.slots.length) this.grow();
    this.slots[this.slotOf(this.size)] = value;
    this.size++;
  }

  unshift(value: T): void {
    if (this.size === this.slots.length) this.grow();
    this.head = this.slotOf(-1);
    this.slots[this.head] = value;
    this.size++;
  }

  /**
   * To be called when a value may have died. It removes the dead from the front, and from the rest
   * only when they could be half of all, so each call takes constant time on average.
   */
  prune(isAlive: (value: T) => boolean): void {
    this.deadSinceSweep++;
    while (this.size > 0 && !isAlive(this.first as T)) this.shift();
    if (2 * this.deadSinceSweep <= this.size) return;
    this.deadSinceSweep = 0;
    for (let left = this.size; left > 0; left--) {
      const value = this.shift() as T;
      if (isAlive(value)) this.push(value);
    }
  }

  shift(): T | undefined {
    if (this.size === 0) return undefined;
    const first = this.slots[this.head];
    this.slots[this.head] = undefined;
    this.head = this.slotOf(1);
    this.size--;
    if (this.size === 0 && this.slots.length > KEPT_SLOTS) this.slots = NO_SLOTS;
    return first;
  }

  /** The number of slots is a power of two, so a mask wraps around. */
  private slotOf(position: number): number {
    return (this.head + position) & (this.slots.length - 1);
  }

  private grow(): void {
    const slots = new Array<T | undefined>(Math.max(1, 2 * this.size));
    for (let at = 0; at < this.size; at++) slots[at] = this.slots[this.slotOf(at)];
    this.slots = slots;
    this.head = 0;
  }
}
