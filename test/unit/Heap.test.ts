import fc from 'fast-check';
import { Heap, Place } from '../../src/base/Heap';

it('a Heap gives the lowest rank first, and among equals the one that took it first', () => {
  const rank = fc.option(fc.constantFrom(-Infinity, 0, 1, 2, 3, 4, Infinity));
  const steps = fc.array(fc.tuple(fc.nat(15), rank), { maxLength: 80, size: 'max' });
  const property = fc.property(steps, (steps) => {
    const heap = new Heap();
    const places = Array.from({ length: 16 }, (_, owner) => new Place(owner));
    const ranks = new Map();
    for (const [owner, rank] of steps) {
      if (ranks.get(owner) !== rank) ranks.delete(owner);
      if (rank === null) {
        heap.delete(places[owner]);
      } else {
        ranks.set(owner, rank);
        heap.set(places[owner], rank);
      }
    }
    const drained = [];
    for (let place; drained.length <= 16 && (place = heap.first); heap.delete(place)) {
      drained.push([place.owner, place.rank]);
    }
    expect(drained).toEqual([...ranks].sort(([, a], [, b]) => (a === b ? 0 : a - b)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
