import { shapes } from '../shapes.mjs';
import { cost, side } from './row.mjs';

export const title = 'The accuracy of `heapBytes`';
export const about = `\`heapBytes\` is an estimate. [Sizes](../docs/sizes.md) lists the kinds of data that it misjudges.`;

export const rows = Object.keys(shapes).map((shape, at) => {
  const figure = (name) => side(`sizes accuracy shape=${at}`, name);
  const [estimate, real] = [figure('estimatedBytes'), figure('realBytes')];
  const target = { min: 0.85, max: 1.15, once: true };
  return cost(`heapBytes, ${shape}`, estimate, 'retained heap', real, target);
});
