import { shapes } from '../shapes.mjs';
import { race } from './row.mjs';

export const title = 'Size functions';
export const about = `\`JSON.stringify\` stands for \`Buffer.byteLength(JSON.stringify(value))\`. Long texts have 10,000
characters.`;

export const rows = Object.keys(shapes).flatMap((shape, at) => [
  ...race('sizes', 'jsonBytes', shape, `shape=${at}`, { stringify: 1.5 }),
  ...race('sizes', 'heapBytes', shape, `shape=${at}`, {
    stringify: 3,
    ...(at === 0 && { objectSizeof: null }),
  }),
]);
