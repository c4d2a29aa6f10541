import { cost, side, titleOf } from './row.mjs';

export const title = 'Idle subscriptions';
export const about = `10,000 subscriptions to a silent Subject: the heap that each retains, and the timers of all.`;

const row = (name, what, figure, max) => {
  const [ours, theirs] = [side(`idle ${name}`, figure), side('idle bufferTime', figure)];
  return cost(`${titleOf(name)}, ${what}`, ours, 'bufferTime', theirs, { max, once: true });
};

export const rows = [
  row('bufferTimeOrSize', 'heap', 'bytes', 1),
  row('pooledBuffer', 'heap', 'bytes', 1),
  row('waitThenDrop', 'heap', 'bytes'),
  row('batchMap', 'heap', 'bytes'),
  row('batchMap', 'timers', 'timers', 0),
];
