import { cost, side } from './row.mjs';

export const title = 'What an option costs';
export const about = `\`metrics\` and the limiters read the clock for each batch, and in \`waitThenDrop\` each item is one. No
quota is reached, and \`concurrency\` is 1.`;

const batchMap = ['batchMap, 100', 'push batchMap size=100 write=promise'];

export const rows = [
  [...batchMap, 'metrics', 'metrics'],
  ['waitThenDrop', 'push waitThenDrop write=promise', 'metrics', 'metrics'],
  [...batchMap, 'a RateLimiter', 'limiter=rate'],
  [...batchMap, 'an AdaptiveLimiter', 'limiter=adaptive'],
].map(([work, command, option, setting]) =>
  cost(`${work}, with ${option}`, side(`${command} ${setting}`), 'without', side(command)),
);
