/** Adds a run's figures to results.json, and makes the pages and the chart from all that it holds. */
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import { fileURLToPath } from 'node:url';
import { drawChart } from './chart.mjs';
import { withBlocks, write } from './manual.mjs';
import { rows, sections } from './rows.mjs';
import { bundleTable, peerTable, table } from './table.mjs';

const require = createRequire(import.meta.url);
const local = (path) => fileURLToPath(new URL(path, import.meta.url));
const RESULTS = local('results.json');
const README = local('../README.md');
const PAGE = local('README.md');
const CHART = local('chart.svg');
const { version } = require('../package.json');

function describeSetup() {
  const { dependencies } = require('./package.json');
  return [
    os.cpus()[0].model.trim(),
    `${os.availableParallelism()} cores`,
    `${os.type()} ${os.arch()}`,
    `Node ${process.versions.node}`,
    `rxjs ${require('rxjs/package.json').version}`,
    ...['@tanstack/pacer', 'dataloader', 'effect', 'object-sizeof', 'p-queue'].map(
      (peer) => `${peer} ${dependencies[peer]}`,
    ),
  ].join(', ');
}

/** By row id: the new figures, and this version's stored ones of every other row that still exists. */
function merge(figures) {
  const stored = JSON.parse(readFileSync(RESULTS, 'utf8'));
  const setup = describeSetup();
  const latest = (row) =>
    figures.has(row) ? { ...figures.get(row), version, setup } : stored[row.id];
  const current = rows.filter((row) => latest(row)?.version === version);
  return Object.fromEntries(current.map((row) => [row.id, latest(row)]));
}

const setupsOf = (results) =>
  [...new Set(results.map(({ setup }) => `Measured on ${setup}.`))].join('\n\n');

function resultsBlock(results) {
  const part = ({ name, title, about, rows }) => {
    const measured = results.filter(({ section }) => section === name);
    const missing = rows.length - measured.length;
    return [
      `### ${title}`,
      about,
      measured.length ? table(measured) : '',
      missing ? `Rows not measured: ${missing}.` : '',
    ];
  };
  return [setupsOf(results), ...sections.flatMap(part)].join('\n\n');
}

/** For the main README: the whole job, and the bundle sizes. */
const headlineBlock = (results) =>
  Object.entries({ job: peerTable, bundles: bundleTable })
    .flatMap(([name, tableOf]) => {
      const measured = results.filter(({ section }) => section === name);
      return measured.length ? tableOf(measured) : [];
    })
    .join('\n\n');

const panelsOf = (results) =>
  sections
    .flatMap(({ name, panels }) =>
      Object.entries(panels).map(([title, works]) => ({
        title,
        results: results.filter(({ section, work }) => section === name && works.test(work)),
      })),
    )
    .filter((panel) => panel.results.length);

export async function publish(figures) {
  const stored = merge(figures);
  await write(RESULTS, JSON.stringify(stored));

  const results = rows.filter(({ id }) => stored[id]).map((row) => ({ ...row, ...stored[row.id] }));
  await write(PAGE, withBlocks(PAGE, { results: resultsBlock(results) }));
  await write(README, withBlocks(README, { figures: headlineBlock(results) }));
  const panels = panelsOf(results);
  if (panels.length) writeFileSync(CHART, await drawChart(panels));
}
