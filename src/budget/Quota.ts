/**
 * A capacity, in bytes or in items, and the rule by which lanes share it.
 *
 * Four fifths go to whoever comes first, so one busy lane can use most of it. In the last fifth,
 * the reserve, a lane holds at most a quarter of what stays free. So each stuck lane takes only a
 * fifth of what the ones before it left, and a healthy lane, which holds little, still gets in.
 *
 * It can also hold one giant: an item larger than the whole capacity, which takes none of it.
 */
export class Quota {
  used = 0;
  capacity = 0;
  /** The capacity without the reserve. */
  private unreserved = 0;
  giant: { readonly size: number; readonly owner: object } | undefined = undefined;

  /** A quota that is not shared has one lane for life, and so needs no reserve. */
  constructor(
    capacity: number,
    private readonly isShared = true,
  ) {
    this.resize(capacity);
  }

  get reserve(): number {
    return this.isShared ? this.capacity / 5 : 0;
  }

  get free(): number {
    return this.capacity - this.used + (this.giant?.size ?? 0);
  }

  resize(capacity: number): void {
    this.capacity = capacity;
    this.unreserved = this.isShared ? capacity * 0.8 : capacity;
  }

  /** Whether `size` more stays out of the reserve, so that it does not matter who asks. */
  hasPlenty(size: number): boolean {
    return this.used + size <= this.unreserved;
  }

  /** How much must be free for a lane that holds `held` to take `size` more. */
  need(held: number, size: number, reserve = this.reserve): number {
    return held > 0 ? size + Math.min(reserve, 4 * (held + size)) : size;
  }

  /** Whether that much is free. */
  allows(held: number, size: number): boolean {
    return this.need(held, size) <= this.free;
  }

  /** Takes room without asking. Returns whether this is the giant, which is then `owner`'s. */
  occupy(size: number, owner: object): boolean {
    this.used += size;
    if (size <= this.capacity || this.giant) return false;
    this.giant = { size, owner };
    return true;
  }

  /** Gives room back. Returns whether the giant has left with it. */
  vacate(size: number, owner?: object): boolean {
    this.used -= size;
    const giant = this.giant;
    if (giant === undefined || giant.owner !== owner || size < giant.size) return false;
    this.giant = undefined;
    return true;
  }
}
