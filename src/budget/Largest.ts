import { Heap, type Place } from '../base/Heap';

/** Ranks are negated sizes, so this one stands above any size. */
const UNMEASURED = -Infinity;

/**
 * Finds the owner of the largest open batch without a scan, and without work for each item.
 * A rank here is only an upper bound on the size; it is made exact when it comes to the top.
 */
export class Largest<T extends { readonly openBytes: number | undefined }> {
  private readonly heap = new Heap<T>();

  /** Must be called when a batch grows. */
  noteGrowth(place: Place<T>): void {
    if (place.rank !== UNMEASURED) this.heap.setUnordered(place, UNMEASURED);
  }

  delete(place: Place<T>): void {
    this.heap.delete(place);
  }

  find(): T | undefined {
    for (let place = this.heap.first; place; place = this.heap.first) {
      const bytes = place.owner.openBytes;
      if (bytes === undefined) this.heap.delete(place);
      else if (place.rank === -bytes) return place.owner;
      else this.heap.set(place, -bytes);
    }
    return undefined;
  }
}
