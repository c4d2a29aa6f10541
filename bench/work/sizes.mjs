/** The size functions. Setting: shape, an index into `shapes`. */
import assert from 'node:assert/strict';
import objectSizeof from 'object-sizeof';
import { heapBytes, jsonBytes } from '../../dist/index.mjs';
import { heapAccuracy } from '../heap-accuracy.mjs';
import { timed } from '../meters.mjs';
import { shapes } from '../shapes.mjs';

const stringify = (value) => Buffer.byteLength(JSON.stringify(value));

function countMeasured(values, measure) {
  let count = 0;
  for (const value of values) if (measure(value) > 0) count++;
  return count;
}

const measuring =
  (measure) =>
  ({ shape }) => {
    const make = Object.values(shapes)[shape];
    const values = Array.from({ length: 250 }, (_, index) => make(index));
    if (measure === jsonBytes) assert.deepEqual(values.map(measure), values.map(stringify));
    return timed(values.length, () => countMeasured(values, measure));
  };

export const contenders = {
  jsonBytes: measuring(jsonBytes),
  heapBytes: measuring(heapBytes),
  stringify: measuring(stringify),
  objectSizeof: measuring(objectSizeof),
  accuracy: ({ shape }) => heapAccuracy([Object.keys(shapes)[shape]])[0],
};
