import fc from 'fast-check';
import { Queue } from '../../src/base/Queue';

it('a Queue behaves as an array does under push and shift', () => {
  const steps = fc.array(fc.constantFrom('shift', 'shift', 'shift', 1, 2, undefined), {
    size: 'medium',
  });
  const property = fc.property(steps, (steps) => {
    const queue = new Queue();
    const array = [];
    for (const step of steps) {
      if (step === 'shift') expect(queue.shift()).toBe(array.shift());
      else for (const both of [queue, array]) both.push(step);
      expect([queue.size, queue.first]).toEqual([array.length, array[0]]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
