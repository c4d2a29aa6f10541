import { Heap, type Place } from '../base/Heap';

/**
 * Finds the owner of the largest open batch without a scan, and without work for each item.
 * A rank here is only an upper bound on the size; it is made exact when it comes to the top.
 */
export class Largest<T extends { readonly openBytes: number | undefined }> extends Heap<T> {
  /** Notes that the owner's open batch has grown. */
  grew(place: Place<T>): void {
    this.set(place, -Infinity);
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
