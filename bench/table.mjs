import { markdownTable } from 'markdown-table';
import { hasTarget, isMissed } from './ratios.mjs';

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

function amount(value, figure) {
  if (figure.endsWith('Ns')) return `${digits(value)} ns`;
  if (figure.endsWith('Ms')) return `${digits(value)} ms`;
  if (figure === 'gzipBytes') return `${(value / 1000).toFixed(1)} kB`;
  if (!/bytes$/i.test(figure)) return digits(value);
  return value < 1e6 ? `${digits(value)} B` : `${digits(value / 1e6)} MB`;
}

function target({ min, max }) {
  if (min === undefined) return max === undefined ? '' : `≤ ${max}×`;
  return max === undefined ? `≥ ${min}×` : `${min}–${max}×`;
}

/** The results of one section, as Markdown that also reads well on a terminal. */
export function table(results) {
  const ratio = results[0].kind === 'speed' ? 'Speed' : 'Cost';
  const head = ['Work', 'Against', 'Ours', 'Other', ratio, 'Rounds', 'Target', 'Result'];
  const body = results.map((result) => [
    result.work,
    result.against,
    amount(result.ourMedian, result.ours.figure),
    amount(result.theirMedian, result.theirs.figure),
    `${result.ratio.toFixed(2)}×`,
    result.once ? '' : `${result.range.map((end) => end.toFixed(2)).join('–')} (${result.rounds})`,
    target(result),
    hasTarget(result) ? (isMissed(result) ? 'MISSED' : 'met') : '',
  ]);
  return markdownTable([head, ...body], { align: [...'llrrrrrl'] });
}

/** Rows with one contender of ours, as a line for it and for each of its peers. */
export function peerTable(results) {
  const [{ work, ourMedian, ours }] = results;
  const body = [
    [work.split(',')[0], amount(ourMedian, ours.figure), ''],
    ...results.map(({ against, theirMedian, ratio }) => [
      against,
      amount(theirMedian, ours.figure),
      `${ratio.toFixed(2)}×`,
    ]),
  ];
  const head = ['Rows to JSON to HTTP', 'CPU time for a row', 'Our speed beside it'];
  return markdownTable([head, ...body], { align: [...'lrr'] });
}

/** Bundle sizes, each beside that of what a user might pick instead. */
export function bundleTable(results) {
  const body = results.map(({ work, against, ourMedian, theirMedian, ours }) => [
    `\`${work}\``,
    amount(ourMedian, ours.figure),
    against,
    amount(theirMedian, ours.figure),
  ]);
  const head = ['Import', 'Adds, gzipped', 'In place of', 'Which adds'];
  return markdownTable([head, ...body], { align: [...'lrlr'] });
}
