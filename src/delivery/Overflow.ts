import { precedes, RankTree, type Ranked, type Total } from '../base/RankTree';
import type { Batch } from '../batching/Batch';
import type { Ack, Settlement } from '../core/Ack';

/** Where an unsent item is. */
export type Shelf = 'queued' | 'waiting';

/** The ack of an item that may have to be found again. It passes the outcome on to the item's own. */
export class Ticket implements Ack, Ranked {
  key: unknown = undefined;
  id: unknown = undefined;
  /** Its priority, and then its age, rank it for eviction. */
  rank = 0;
  order = -1;
  bytes = 0;
  /** Where it is, as long as it is unsent. */
  shelf: Shelf | undefined = undefined;
  batch: object | undefined = undefined;
  index = 0;
  /** How many of those whom the item stands for still want it written. */
  claims = 1;
  /** The ticket that stands for its item: its own, or the one that it was merged into. */
  survivor: Ticket = this;
  /** The acks of the items that were merged into this one, and what each is charged. */
  merged: Map<Ack, number> | undefined = undefined;
  /** The item with its id that a write still holds; and the other way. */
  ahead: Ticket | undefined = undefined;
  behind: Ticket | undefined = undefined;

  constructor(readonly ack?: Ack) {}

  moveTo(batch: object, index: number): void {
    this.batch = batch;
    this.index = index;
  }

  settle(settlement: Settlement, index: number): void {
    this.ack?.settle(settlement, index);
    this.merged?.forEach((_, ack) => ack.settle(settlement, index));
  }
}

/** The batch that has a ticket's item, which must be unsent. */
export const batchOf = <T>(ticket: Ticket): Batch<T> => ticket.batch as Batch<T>;

/** One lane's tickets. */
interface Index {
  /** For each id, the newest item that has not settled. */
  readonly newest: Map<unknown, Ticket>;
  readonly queued: RankTree<Ticket>;
  readonly waiting: RankTree<Ticket>;
}

/** Knows which unsent item a newcomer merges into, and which must give way to it. It calls nobody. */
export class Overflow {
  readonly #byKey = new Map<unknown, Index>();
  #arrivals = 0;
  /** How many items have their id in an unsettled batch. */
  #behind = 0;

  /** Which items give way to a newcomer: those of lower priority, those of its own too, or none. */
  constructor(private readonly evicts: 'lower' | 'older' | undefined) {}

  /** The unsent item that has a newcomer's id. */
  olderLike({ key, id }: Ticket): Ticket | undefined {
    const newest = id === undefined ? undefined : this.#byKey.get(key)?.newest.get(id);
    return newest?.shelf && newest;
  }

  /** Takes note of an unsent item, or of a change of its place or size. It keeps its age. */
  shelve(ticket: Ticket, shelf: Shelf, bytes: number): void {
    if (ticket.order < 0) this.#enter(ticket);
    this.unshelve(ticket);
    ticket.shelf = shelf;
    ticket.bytes = bytes;
    if (this.evicts) this.#indexOf(ticket.key)[shelf].add(ticket);
  }

  /** An item was handed to a write, or is about to change. */
  unshelve(ticket: Ticket): void {
    if (this.evicts && ticket.shelf) this.#byKey.get(ticket.key)?.[ticket.shelf].delete(ticket);
    ticket.shelf = undefined;
  }

  /** Has an unsent item stand for a newcomer too, whose ack is charged `ackBytes`. */
  absorb(older: Ticket, newer: Ticket, ackBytes: number): void {
    const { shelf, bytes } = older;
    newer.survivor = older;
    older.claims += newer.claims;
    if (newer.ack) (older.merged ??= new Map()).set(newer.ack, ackBytes);
    if (newer.rank <= older.rank) return;
    this.unshelve(older);
    older.rank = newer.rank;
    this.shelve(older, shelf as Shelf, bytes);
  }

  /** Forgets an item that has settled. */
  delete(ticket: Ticket): void {
    const { ahead, behind, id } = ticket;
    this.unshelve(ticket);
    ticket.batch = undefined;
    if (ahead) this.#unlink(ahead, ticket);
    if (behind) this.#unlink(ticket, behind);
    const newest = id === undefined ? undefined : this.#byKey.get(ticket.key)?.newest;
    if (newest?.get(id) !== ticket) return;
    if (ahead) newest.set(id, ahead);
    else newest.delete(id);
  }

  forget(key: unknown): void {
    this.#byKey.delete(key);
  }

  /** The items of a batch whose ids an earlier write still holds. The last value must land last. */
  heldUpIn({ acks }: Batch<unknown>): Ticket[] {
    const tickets = (this.#behind > 0 ? acks : []) as (Ticket | undefined)[];
    return tickets.filter((ticket) => ticket?.ahead) as Ticket[];
  }

  /**
   * Picks the fewest items that make room for a newcomer, lowest and then oldest first; none if all
   * that may give way are not enough. The caller must drop them. `spared` is never picked.
   */
  pick(
    { key, rank }: Pick<Ticket, 'key' | 'rank'>,
    shelves: readonly Shelf[],
    isEnough: (freed: Total) => boolean,
    spared?: Ticket,
  ): Ticket[] {
    if (!this.evicts) return [];
    const index = this.#indexOf(key);
    const trees = shelves.map((shelf) => index[shelf]);
    const sparedTree = spared?.shelf && index[spared.shelf];
    sparedTree?.delete(spared as Ticket);

    const available = { items: 0, bytes: 0 };
    for (const tree of trees) {
      const total = tree.total((it) => it < rank || (it === rank && this.evicts === 'older'));
      available.items += total.items;
      available.bytes += total.bytes;
    }
    const victims: Ticket[] = [];
    const freed = { items: 0, bytes: 0 };
    const mostItems = isEnough(available) ? available.items : 0;
    while (freed.items < mostItems && !isEnough(freed)) {
      const tree = trees.reduce((a, b) =>
        b.first && (!a.first || precedes(b.first, a.first)) ? b : a,
      );
      const lowest = tree.first as Ticket;
      tree.delete(lowest);
      victims.push(lowest);
      freed.items++;
      freed.bytes += lowest.bytes;
    }
    sparedTree?.add(spared as Ticket);
    return victims;
  }

  #enter(ticket: Ticket): void {
    ticket.order = this.#arrivals++;
    if (ticket.id === undefined) return;
    const { newest } = this.#indexOf(ticket.key);
    const sent = newest.get(ticket.id);
    newest.set(ticket.id, ticket);
    if (!sent) return;
    ticket.ahead = sent;
    sent.behind = ticket;
    this.#behind++;
  }

  #unlink(ahead: Ticket, behind: Ticket): void {
    ahead.behind = undefined;
    behind.ahead = undefined;
    this.#behind--;
  }

  #indexOf(key: unknown): Index {
    let index = this.#byKey.get(key);
    if (!index) {
      index = { newest: new Map(), queued: new RankTree(), waiting: new RankTree() };
      this.#byKey.set(key, index);
    }
    return index;
  }
}
