import { Heap, Place } from '../base/Heap';

/** A place in {@link Largest}. */
export class OpenPlace<T> extends Place<T> {
  /** While loose it ranks above any size, so its batch can grow without telling anyone. */
  get isLoose(): boolean {
    return this.rank === -Infinity;
  }
}

/**
 * Finds the owner of the largest open batch without a scan, and without work for each item.
 * A rank here is only an upper bound on the size; it is made exact when it comes to the top.
 */
export class Largest<T extends { readonly openBytes: number | undefined }> extends Heap<
  OpenPlace<T>
> {
  /** To be called when a batch grows, unless its place is loose already. */
  loosen(place: OpenPlace<T>): void {
    this.set(place, -Infinity);
    // Loose places fill the top of the heap in any order. As equals, they leave it without a sift.
    place.ticket = 0;
  }

  find(): T | undefined {
    for (let place; (place = this.first);) {
      const bytes = place.owner.openBytes;
      if (bytes === undefined) this.delete(place);
      else if (place.rank === -bytes) return place.owner;
      else this.set(place, -bytes);
    }
    return undefined;
  }
}
