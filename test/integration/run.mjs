// Runs every integration test, or those whose file names contain one of the arguments.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { from, mergeMap } from 'rxjs';
import { installDocsTools } from './support/install.mjs';
import { start } from './support/processes.mjs';

/** It holds pages to their timers, which a busy machine would delay. */
const ALONE = 'angular.test.mjs';
/** The longest, so that none of them is left to run by itself at the end. */
const FIRST = /postgres-copy|rabbitmq|kafka|embeddings|opensearch|indexed-db/;
/** Each file has its own servers, ports and folders, and spends much of its time waiting. */
const SIDE_BY_SIDE = availableParallelism() + 1;

const folder = fileURLToPath(new URL('.', import.meta.url));
const wanted = process.argv.slice(2);
const names = readdirSync(folder)
  .filter((name) => name.endsWith('.test.mjs'))
  .filter((name) => !wanted.length || wanted.some((part) => name.includes(part)))
  .sort((a, b) => FIRST.test(b) - FIRST.test(a));
if (!names.length) throw new Error(`No integration test is named like ${wanted.join(' or ')}`);

const failed = [];
async function run(name, launch) {
  const startedAt = Date.now();
  const code = await launch(['--test', '--test-reporter=spec', join(folder, name)]);
  console.log(`== ${name} took ${Math.round((Date.now() - startedAt) / 1000)} s`);
  if (code !== 0) failed.push(name);
}

const printingLive = (args) => spawnSync(process.execPath, args, { stdio: 'inherit' }).status;
async function printingAtEnd(args) {
  const file = start(process.execPath, args, { timeout: 0 });
  return file.ended.finally(() => process.stdout.write(file.output));
}

const isAlone = (name) => name === ALONE || names.length === 1;
const others = names.filter((name) => !isAlone(name));
// Several files use this folder, and would else install it at the same time.
if (others.length > 1) installDocsTools();
await from(others)
  .pipe(mergeMap((name) => run(name, printingAtEnd), SIDE_BY_SIDE))
  .forEach(() => {});
for (const name of names.filter(isAlone)) await run(name, printingLive);

if (failed.length) {
  console.error(`Failed: ${failed.join(', ')}`);
  process.exitCode = 1;
}
