/** Puts the results of a full run into docs/benchmarks.md, and draws its chart. */
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import * as vega from 'vega';
import { compile } from 'vega-lite';
import { table } from './table.mjs';

const page = new URL('../docs/benchmarks.md', import.meta.url);
const image = new URL('../docs/images/bench.svg', import.meta.url);
const require = createRequire(import.meta.url);

function describeRun(rounds) {
  const versions = Object.entries({
    rxjs: require('rxjs/package.json').version,
    ...require('./package.json').dependencies,
  }).filter(([name]) => ['rxjs', '@tanstack/pacer', 'effect', 'object-sizeof'].includes(name));
  return [
    `- Command: \`npm run bench -- --rounds ${rounds} --write\``,
    `- Machine: ${os.cpus()[0].model.trim()}, ${os.availableParallelism()} cores, ` +
      `${os.type()} ${os.arch()}, Node ${process.versions.node}`,
    `- Packages: ${versions.map((entry) => entry.join(' ')).join(', ')}`,
  ].join('\n');
}

function list(results) {
  const line = ({ section, work, against, ratio }) =>
    `- ${work}, against ${against} (${section}): ${ratio.toFixed(2)}×`;
  return results.map(line).join('\n') || 'None.';
}

/** The time an item takes at batches of 100: one panel for each kind of work, one bar a contender. */
function chart(results) {
  const panel = (title, section, works) => {
    const bars = new Map();
    for (const row of results.filter((row) => row.section === section && works.test(row.work))) {
      bars.set(row.work.split(',')[0], { ns: row.ourMedian, whose: 'rxjs-batching' });
      bars.set(row.against, { ns: row.theirMedian, whose: 'other' });
    }
    const values = [...bars].map(([name, bar]) => ({ name, ...bar, rate: 1000 / bar.ns }));
    const color = { domain: ['rxjs-batching', 'other'], range: ['#c2185b', '#a8b0ba'] };
    return {
      title,
      data: { values: values.sort((a, b) => b.rate - a.rate) },
      width: 440,
      encoding: {
        y: { field: 'name', sort: null, title: null },
        x: { field: 'rate', type: 'quantitative', axis: null, scale: { nice: false } },
      },
      layer: [
        { mark: 'bar', encoding: { color: { field: 'whose', scale: color, legend: null } } },
        {
          mark: { type: 'text', align: 'left', dx: 5, fontSize: 12 },
          encoding: { text: { field: 'rate', format: '.3r' } },
        },
      ],
    };
  };
  return {
    title: {
      text: 'Million items per second of CPU time',
      subtitle: 'Longer is faster. rxjs-batching is in colour. Each panel has its own scale.',
      fontSize: 16,
      offset: 16,
    },
    padding: 16,
    vconcat: [
      panel('Buffering a Subject into batches of 100', 'buffers', /^(buffer|budgeted).*, 100$/),
      panel('Writing batches of 100, by promise', 'delivery', /^batchMap, 100, promise/),
      panel('Writing single items, by promise', 'delivery', /^waitThenDrop, promise/),
      panel('Pulling an async generator into batches of 100', 'delivery', /^batchMapFrom, 100$/),
      panel('Measuring nested events', 'sizes', /nested events/),
    ],
    config: {
      view: { stroke: null, step: 22 },
      title: { anchor: 'start', frame: 'group' },
      axisY: { domain: false, ticks: false, labelLimit: 0, labelPadding: 8, labelFontSize: 12 },
    },
  };
}

export async function publish(results, rounds) {
  const blocks = {
    run: describeRun(rounds),
    missed: list(results.filter(({ missed }) => missed)),
    slower: list(results.filter(({ kind, ratio }) => kind === 'speed' && ratio < 1)),
  };
  for (const name of new Set(results.map(({ section }) => section))) {
    blocks[name] = table(results.filter(({ section }) => section === name));
  }

  let text = readFileSync(page, 'utf8');
  for (const [name, block] of Object.entries(blocks)) {
    const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
    const [start, end] = [text.indexOf(open), text.indexOf(close)];
    if (start < 0 || end < start) throw new Error(`docs/benchmarks.md lacks ${open} … ${close}`);
    text = `${text.slice(0, start)}${open}\n\n${block}\n\n${text.slice(end)}`;
  }
  const view = new vega.View(vega.parse(compile(chart(results)).spec), { renderer: 'none' });
  writeFileSync(image, await view.toSVG());
  writeFileSync(page, text);
}
