/** Where `owner` stands in a {@link Heap}. The owner keeps it, so moving needs no search. */
export class Place<T> {
  /** NaN while it is in no heap. */
  rank = NaN;
  index = -1;
  ticket = 0;

  constructor(readonly owner: T) {}
}

/** Gives the place of lowest rank, and among equals the one that took its rank first. */
export class Heap<P extends Place<unknown>> {
  readonly places: P[] = [];
  #tickets = 0;

  get first(): P | undefined {
    return this.places.length ? this.places[0] : undefined;
  }

  /** Adds a place, or moves one that is already here. */
  set(place: P, rank: number): void {
    if (place.rank === rank) return;
    place.rank = rank;
    place.ticket = this.#tickets++;
    this.#sift(place, place.index < 0 ? this.places.length : place.index);
  }

  delete(place: P): void {
    const { index } = place;
    if (index < 0) return;
    place.index = -1;
    place.rank = NaN;
    const last = this.places.pop();
    if (last && last !== place) this.#sift(last, index);
  }

  /** Moves a hole up or down from `index` until `place` belongs in it. */
  #sift(place: P, index: number): void {
    const { places } = this;
    while (index > 0) {
      const parent = places[(index - 1) >> 1] as P;
      if (!precedes(place, parent)) break;
      index = this.#move(parent, index);
    }
    for (let at; (at = 2 * index + 1) < places.length;) {
      if (at + 1 < places.length && precedes(places[at + 1] as P, places[at] as P)) at++;
      const child = places[at] as P;
      if (!precedes(child, place)) break;
      index = this.#move(child, index);
    }
    this.#move(place, index);
  }

  /** Returns the index that `place` had. */
  #move(place: P, to: number): number {
    const from = place.index;
    this.places[(place.index = to)] = place;
    return from;
  }
}

function precedes(a: Place<unknown>, b: Place<unknown>): boolean {
  return a.rank === b.rank ? a.ticket < b.ticket : a.rank < b.rank;
}
