import { Heap, type Place } from '../base/Heap';
import type { Fuel } from './Fuel';
import { DEFAULT_POOL_BYTES } from './options';
import { Quota } from './Quota';
import type { RunningWrites } from './RunningWrites';

/** What a budget knows of an operator's subscription. Each method may run user code. */
export interface Member {
  readonly slots: number;
  /** The size of its largest batch that is not yet due, if it has one. */
  readonly openBytes: number | undefined;
  /** Its place among the members, by that size. */
  readonly sizePlace: Place<Member>;
  /** Sends that batch, which must exist. Returns the bytes that `asker` can count on. */
  sendLargest(asker?: Member): number;
  /** Pressure has turned on or off. */
  onPressure(underPressure: boolean): void;
  /** One of the budget's Observables has failed. */
  fail(error: unknown): void;
}

/** A lane or a stream that waits for room in the pool. */
export interface Claimant {
  readonly member: Member;
  /** The room that it waited for may be there. This may run user code. */
  wake(): void;
}

/** Needs that any number of free bytes meets, a negative one included, and that none does. */
const ALWAYS_ENOUGH = -Infinity;
const NEVER_ENOUGH = Infinity;

/** The most heap that the library keeps beside the items' bytes, for a budget of this size. */
export const bookkeepingFor = (bytes: number): number => 40_000_000 + bytes;

/**
 * The bytes that a stream holds. Holding and releasing only change numbers, so a member can do them
 * in the middle of its own work. Those who wait for room are reached only in {@link arbitrate}.
 */
export class Pool {
  readonly admitted: Quota;
  /** What is kept beside the items' bytes: their records, lanes, back-offs and callers. */
  readonly bookkeeping: Quota;
  slots = 0;
  underPressure = false;
  /** The part of `admitted` held by members that their shares bound by themselves. */
  boundedBytes = 0;
  /** Made by the first pull source. */
  fuel: Fuel | undefined = undefined;
  /** Kept only where there can be pressure, the one thing that asks. */
  writes: RunningWrites | undefined = undefined;
  #member: Member | undefined;
  #waiting: Quota | undefined;
  /** Claimants by how much must be free for them, and those that can free nothing themselves. */
  #claims: { readonly blocked: Heap<Claimant>; readonly starving: Set<Claimant> } | undefined;
  /** A request to have open batches sent, so that `bytes` come free for `asker`. */
  #reclaim: { readonly asker: Member; readonly bytes: number } | undefined;
  #hasFreedSinceReclaim = false;
  #state: 'idle' | 'due' | 'running' = 'idle';

  /** `isShared` is whether more than one lane can ever use it. */
  constructor(
    public bytes: number,
    private readonly isShared: boolean,
  ) {
    this.admitted = new Quota(bytes, isShared);
    // A private pool is larger only to hold large batches, which need no more bookkeeping.
    this.bookkeeping = new Quota(bookkeepingFor(DEFAULT_POOL_BYTES), isShared);
  }

  /** The room, on top of `bytes`, for items that wait to be admitted. */
  get waiting(): Quota {
    return (this.#waiting ??= new Quota(this.bytes / 4, this.isShared));
  }

  get heldBytes(): number {
    return this.admitted.used + this.waiting.used;
  }

  /** This may run user code, and so may `leave`. */
  join(member: Member): void {
    this.#member = member;
    this.slots = member.slots;
  }

  leave(member: Member): void {
    if (member === this.#member) this.#member = undefined;
  }

  /** The limit on a batch that has `maxBytes` of its own. */
  capOn(maxBytes: number): number {
    return maxBytes;
  }

  /** One of the member's open batches has grown. */
  noteGrowth?(member: Member): void;

  /**
   * How much must be free for a lane that holds `heldBytes` to take `size` more. One that
   * `isFilling` has nothing but its open batch, and gets half the reserve: refused, it would have
   * to send that batch early, and under steady contention all batches would end up small.
   */
  need(heldBytes: number, size: number, isFilling: boolean): number {
    const { admitted } = this;
    if (size > admitted.capacity) {
      return heldBytes > 0 || admitted.giant ? NEVER_ENOUGH : ALWAYS_ENOUGH;
    }
    return admitted.need(heldBytes, size, isFilling ? admitted.reserve / 2 : admitted.reserve);
  }

  release(bytes: number, owner?: object): void {
    if (this.admitted.vacate(bytes, owner)) this.reconsiderAll();
    this.#hasFreedSinceReclaim = true;
    if (this.#claims?.blocked.first) this.markDue();
  }

  /** Has the claimant at `place` woken once `need` bytes are free. */
  block(place: Place<Claimant>, need: number, isStarving: boolean): void {
    const { blocked, starving } = (this.#claims ??= { blocked: new Heap(), starving: new Set() });
    blocked.set(place, need);
    if (isStarving) starving.add(place.owner);
    else starving.delete(place.owner);
    this.markDue();
  }

  unblock(place: Place<Claimant>): void {
    this.#claims?.blocked.delete(place);
    this.#claims?.starving.delete(place.owner);
  }

  /** Has the largest open batches sent, as many as it takes to free `bytes`, and at least one. */
  reclaim(asker: Member, bytes: number): void {
    this.#reclaim = { asker, bytes };
    this.#hasFreedSinceReclaim = false;
    this.markDue();
  }

  /** Wakes claimants and has open batches sent; false if nothing had changed. Runs user code. */
  arbitrate(): boolean {
    if (this.#state !== 'due') return false;
    this.#state = 'running';
    // A subscriber may put back each batch that it is sent, so rounds that gain nothing are few.
    let spareRounds = this.slots;
    try {
      do {
        const heldBefore = this.heldBytes;
        while (this.actOnce());
        if (this.heldBytes >= heldBefore) spareRounds--;
      } while (spareRounds > 0 && this.#reclaimAgain());
    } finally {
      this.#state = 'idle';
    }
    return true;
  }

  /** The member that has the largest batch which is not yet due. */
  protected largest(): Member | undefined {
    return this.#member?.openBytes === undefined ? undefined : this.#member;
  }

  protected actOnce(): boolean {
    return this.#wakeOne() || this.#reclaimOne();
  }

  /** Has every claimant woken, since what each needs may have changed. */
  protected reconsiderAll(): void {
    for (const place of this.#claims?.blocked.all() ?? []) this.block(place, ALWAYS_ENOUGH, false);
  }

  protected markDue(): void {
    if (this.#state === 'idle') this.#state = 'due';
  }

  #wakeOne(): boolean {
    const place = this.#claims?.blocked.first;
    if (!place || place.rank > this.admitted.free) return false;
    this.unblock(place);
    place.owner.wake();
    return true;
  }

  #reclaimOne(): boolean {
    const reclaim = this.#reclaim;
    this.#reclaim = undefined;
    const largest = reclaim && this.largest();
    if (!largest) return false;
    const { asker } = reclaim;
    const coming = largest.sendLargest(asker);
    const bytes = reclaim.bytes - coming;
    if (coming === 0 || bytes > 0) this.#reclaim ??= { asker, bytes };
    return true;
  }

  /** Others may have taken what was reclaimed, so each release renews it while anyone starves. */
  #reclaimAgain(): boolean {
    const [starving] = this.#claims?.starving ?? [];
    if (!starving || !this.#hasFreedSinceReclaim) return false;
    this.reclaim(starving.member, 0);
    return true;
  }
}
