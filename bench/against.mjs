/** Rows that race the working tree with a git ref. They are never published. */
import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildRef } from '../etc/build-ref.mjs';
import { side } from './rows/row.mjs';

const LEAST_SPEED = 0.9;
const LESS_IS_BETTER = /Ns$|Ms$|^bytes$/;

const bench = fileURLToPath(new URL('.', import.meta.url));

/** Puts today's contenders beside the ref's build, where their `../../dist` is that one. */
function install(ref) {
  const project = dirname(buildRef(ref));
  const copy = join(project, 'bench');
  rmSync(copy, { recursive: true, force: true });
  cpSync(bench, copy, { recursive: true, filter: (path) => basename(path) !== 'node_modules' });
  symlinkSync(join(bench, 'node_modules'), join(copy, 'node_modules'), 'junction');
  return basename(project);
}

/** One row for each of our sides of `rows`, with the same work at `ref` as its peer. */
export function rowsAgainst(ref, rows) {
  const commit = install(ref);
  const races = new Map();
  for (const { section, work, ours, once, runs } of rows) {
    if (!LESS_IS_BETTER.test(ours.figure)) continue;
    const theirs = side(`${ours.command} commit=${commit}`, ours.figure);
    const race = { kind: 'speed', section, work, against: ref, ours, theirs, min: LEAST_SPEED };
    races.set(JSON.stringify(ours), { ...race, once, runs });
  }
  return [...races.values()];
}
