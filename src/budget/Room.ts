/**
 * A capacity, in bytes or in items, and the rule by which lanes share it.
 *
 * Four fifths go to whoever comes first, so one busy lane can use most of it. In the last fifth,
 * the reserve, a lane holds at most a quarter of what stays free. So each stuck lane takes only a
 * fifth of what the ones before it left, and a healthy lane, which holds little, still gets in.
 */
export class Room {
  used = 0;
  /** The one item larger than the whole room, if one is held. It takes no room from others. */
  outsized = 0;
  capacity = 0;
  reserve = 0;
  #plenty = 0;

  /** A room that is not `shared` has one lane for life, and so needs no reserve. */
  constructor(capacity: number, shared = true) {
    this.resize(capacity, shared);
  }

  get free(): number {
    return this.capacity - this.used + this.outsized;
  }

  resize(capacity: number, shared = true): void {
    this.capacity = capacity;
    this.reserve = shared ? capacity / 5 : 0;
    this.#plenty = shared ? capacity * 0.8 : capacity;
  }

  /** Whether `size` more stays out of the reserve, so that it does not matter who asks. */
  hasPlenty(size: number): boolean {
    return this.used + size <= this.#plenty;
  }

  /** How much must be free for a lane that holds `held` to take `size` more. */
  need(held: number, size: number, reserve = this.reserve): number {
    return held ? size + Math.min(reserve, 4 * (held + size)) : size;
  }

  /** Takes room without asking. Returns whether the item is the outsized one. */
  take(size: number): boolean {
    this.used += size;
    if (size <= this.capacity || this.outsized) return false;
    this.outsized = size;
    return true;
  }

  release(size: number, outsized: boolean): void {
    this.used -= size;
    if (outsized) this.outsized = 0;
  }
}
