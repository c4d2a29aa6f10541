import { cost, side } from './row.mjs';

export const title = 'Choosing what to keep, at ten times the backlog';
export const about = `A \`batchMap\` is paused with a full backlog, and as many items again arrive. Each is merged into an
item of the backlog, in scattered order, or evicts one of lower priority. Then the backlog is written.`;

export const rows = [
  ['collapsing', 'collapsed'],
  ['evicting', 'evicted by priority'],
].map(([name, what]) => {
  const [large, small] = [20_000, 2000].map((n) => side(`keep ${name} count=${n}`, 'passMs'));
  return cost(`20,000 items of backlog, ${what}`, large, 'a tenth as many', small, { max: 20 });
});
