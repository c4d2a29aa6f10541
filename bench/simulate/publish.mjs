/** Puts the simulator's tables into its README, and draws its chart. */
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { toSvg, withBlocks, write } from '../manual.mjs';
import { SEEDS } from './figures.mjs';
import { play } from './play.mjs';
import { scenarios } from './scenarios.mjs';

const PAGE = fileURLToPath(new URL('README.md', import.meta.url));
const CHART = new URL('chart.svg', import.meta.url);

/** The run in which capacity falls, second by second: a panel for each figure, a line a rule. */
function chart(rules) {
  const scenario = scenarios.find(({ fall }) => fall);
  const values = Object.entries(rules).flatMap(([rule, createRule]) =>
    play(scenario, createRule, SEEDS[0]).map(({ limit, succeeded, latencyMs }, at) => ({
      rule,
      second: at + 1,
      limit,
      goodput: succeeded,
      latency: latencyMs / succeeded,
    })),
  );
  const colours = ['#c2185b', '#1f77b4', '#e69f00', '#7d8793'];
  const panel = (field, title) => ({
    title,
    width: 620,
    height: 120,
    mark: { type: 'line', strokeWidth: 1.5 },
    encoding: {
      x: { field: 'second', type: 'quantitative', title: null },
      y: { field, type: 'quantitative', title: null },
      color: { field: 'rule', title: null, scale: { domain: Object.keys(rules), range: colours } },
    },
  });
  return {
    title: {
      text: `A receiver that queues: ${scenario.name} at ${scenario.fall.atMs / 1000} s`,
      subtitle: 'Seconds from a cold start. An unloaded write takes 100 ms.',
      fontSize: 16,
      offset: 16,
    },
    padding: 16,
    data: { values },
    vconcat: [
      panel('limit', 'Limit'),
      panel('goodput', 'Goodput, in writes a second'),
      panel('latency', 'Mean latency, in ms'),
    ],
    config: {
      view: { stroke: null },
      title: { anchor: 'start', frame: 'group' },
      legend: { orient: 'top', labelFontSize: 12 },
      axisX: { grid: false },
      axisY: { tickCount: 4 },
    },
  };
}

export async function publish(tables, rules) {
  await write(PAGE, withBlocks(PAGE, tables));
  writeFileSync(CHART, await toSvg(chart(rules)));
}
