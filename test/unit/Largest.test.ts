import { Place } from '../../src/base/Heap';
import { Largest } from '../../src/budget/Largest';

function ranking(...sizes) {
  const largest = new Largest();
  const places = sizes.map((openBytes) => new Place({ openBytes }));
  for (const place of places) largest.noteGrowth(place);
  return { largest, places, owners: places.map(({ owner }) => owner) };
}

it('finds the largest open batch as batches close, down to one of no size and then none', () => {
  const { largest, owners } = ranking(5, 0, 9, 7);
  for (const at of [2, 3, 0, 1]) {
    expect(largest.find()).toBe(owners[at]);
    owners[at].openBytes = undefined;
  }
  expect(largest.find()).toBeUndefined();
});

it('notices a batch that grew after it was last measured', () => {
  const { largest, places, owners } = ranking(5, 9);
  largest.find();
  largest.noteGrowth(places[0]);
  owners[0].openBytes = 10;
  expect(largest.find()).toBe(owners[0]);
});

it('looks at only the largest when nothing has changed', () => {
  const { largest, owners } = ranking(5, 9);
  largest.find();
  const get = jest.fn();
  Object.defineProperty(owners[0], 'openBytes', { get });
  expect(largest.find()).toBe(owners[1]);
  expect(get).not.toHaveBeenCalled();
});

it('forgets an owner that has left', () => {
  const { largest, places, owners } = ranking(5, 9);
  largest.delete(places[1]);
  expect(largest.find()).toBe(owners[0]);
});
