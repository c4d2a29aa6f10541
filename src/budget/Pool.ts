import { Heap, type Place } from '../base/Heap';
import { Fuel } from './Fuel';
import { Largest } from './Largest';
import type { Claimant, Holder } from './Member';
import { Room } from './Room';

export const DEFAULT_POOL_BYTES = 33_554_432;
export const DEFAULT_STREAM_BYTES = 8_388_608;
const DEFAULT_YIELD_BYTES = 262_144;

/**
 * The bytes that a budget's members hold, and who waits for more.
 *
 * Taking and releasing only change numbers, so a member can do them in the middle of its own work.
 * Everything that reaches another member waits for {@link settle}.
 */
export class Pool {
  readonly admitted = new Room(0);
  readonly waiting = new Room(0);
  readonly openBatches = new Largest<Holder>();
  /** The cap on a batch. */
  streamBytes = Infinity;
  slots = 0;
  underPressure = false;
  /** The part of `admitted` held by members that their shares bound by themselves. */
  boundedBytes = 0;

  /** Ranked by how much must be free for them. */
  readonly #blocked = new Heap<Place<Claimant>>();
  /** The blocked that can free nothing themselves. */
  #starving: Set<Claimant> | undefined;
  #owedRelief: { readonly asker: Holder; bytes: number } | undefined;
  /** Whether anything was released since relief was last asked for. */
  #hasFreed = false;
  #shrunk = false;
  #state: 'settled' | 'stirred' | 'settling' = 'settled';
  #fuel: Fuel | undefined;
  readonly #yieldEveryBytes: number;

  constructor(bytes: number, yieldEveryBytes = DEFAULT_YIELD_BYTES) {
    this.#yieldEveryBytes = yieldEveryBytes;
    this.resize(bytes, bytes / 4, false);
  }

  get heldBytes(): number {
    return this.admitted.used + this.waiting.used;
  }

  get fuel(): Fuel {
    return (this.#fuel ??= new Fuel(this.#yieldEveryBytes));
  }

  /** The limit on a batch that has `maxBytes` of its own. */
  capOn(maxBytes: number): number {
    return this.streamBytes < maxBytes ? this.streamBytes : maxBytes;
  }

  resize(bytes: number, waitingBytes: number, underPressure: boolean): void {
    this.underPressure = underPressure;
    this.admitted.resize(underPressure ? bytes / 4 : bytes);
    this.waiting.resize(waitingBytes);
    this.#wakeAll();
  }

  share(streamBytes: number): void {
    if (streamBytes < this.streamBytes) {
      this.#shrunk = true;
      this.#stir();
    }
    this.streamBytes = streamBytes;
  }

  /**
   * How much must be free for a lane that holds `heldBytes` to take `size` more. One that is
   * `filling` has nothing but its open batch, and gets half the reserve: refused, it would have to
   * send that batch early, and under steady contention all batches would end up small.
   */
  need(heldBytes: number, size: number, filling: boolean): number {
    const room = this.admitted;
    if (size > room.capacity) return heldBytes || room.outsized ? Infinity : -Infinity;
    return room.need(heldBytes, size, filling ? room.reserve / 2 : room.reserve);
  }

  /**
   * What a bounded member may hold even in the reserve: its slots' part of all that the unbounded
   * leave. Among their own kind that is their full shares, which add up to the whole pool.
   */
  boundedShare(slots: number): number {
    return ((this.admitted.free + this.boundedBytes) * slots) / this.slots;
  }

  release(bytes: number, outsized: boolean): void {
    this.admitted.release(bytes, outsized);
    this.#hasFreed = true;
    if (outsized) this.#wakeAll();
    if (this.#blocked.first !== undefined) this.#stir();
  }

  /** Wakes the claimant at `place` once `need` bytes are free. */
  block(place: Place<Claimant>, need: number, starving: boolean): void {
    this.#blocked.set(place, need);
    if (starving) (this.#starving ??= new Set()).add(place.owner);
    else this.#starving?.delete(place.owner);
    this.#stir();
  }

  unblock(place: Place<Claimant>): void {
    this.#blocked.delete(place);
    this.#starving?.delete(place.owner);
  }

  /** Has the largest open batches sent, as many as it takes to free `bytes`, and at least one. */
  relieve(asker: Holder, bytes: number): void {
    this.#owedRelief = { asker, bytes };
    this.#hasFreed = false;
    this.#stir();
  }

  /** Acts on all that has changed; false if nothing had. This runs other members' user code. */
  settle(): boolean {
    if (this.#state !== 'stirred') return false;
    this.#state = 'settling';
    // A subscriber may put back each batch that it is sent, so rounds that gain nothing are few.
    let spareRounds = this.slots;
    try {
      do {
        const held = this.heldBytes;
        while (this.#enforceShare() || this.#wakeOne() || this.#relieveOne());
        if (this.heldBytes >= held) spareRounds--;
      } while (spareRounds > 0 && this.#askAgain());
    } finally {
      this.#state = 'settled';
    }
    return true;
  }

  #stir(): void {
    if (this.#state === 'settled') this.#state = 'stirred';
  }

  #wakeAll(): void {
    for (const place of [...this.#blocked.places]) this.block(place, -Infinity, false);
  }

  #enforceShare(): boolean {
    const largest = this.#shrunk && this.openBatches.find();
    if (!largest || (largest.openBytes as number) < this.streamBytes) return (this.#shrunk = false);
    largest.sendLargest();
    return true;
  }

  #wakeOne(): boolean {
    const place = this.#blocked.first;
    if (!place || place.rank > this.admitted.free) return false;
    this.unblock(place);
    place.owner.wake();
    return true;
  }

  #relieveOne(): boolean {
    const relief = this.#owedRelief;
    this.#owedRelief = undefined;
    const largest = relief && this.openBatches.find();
    if (!largest) return false;
    const coming = largest.sendLargest(relief.asker);
    if (!coming || (relief.bytes -= coming) > 0) this.#owedRelief ??= relief;
    return true;
  }

  /** Others may have taken what a relief freed, so each release renews it while anyone starves. */
  #askAgain(): boolean {
    const [starving] = this.#starving ?? [];
    if (!starving || !this.#hasFreed) return false;
    this.relieve(starving.holder, 0);
    return true;
  }
}
