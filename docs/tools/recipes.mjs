// Loads and runs the recipes as they stand in the manual.
import { mkdirSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { lastValueFrom } from 'rxjs';
import { batchMapFrom } from 'rxjs-batching';
import ts from 'typescript';
import { folder, samples } from './samples.mjs';

/** The sample that has a function called `name`, as a module's URL. compile.mjs checks its types. */
export function recipeUrl(name) {
  const declaration = new RegExp(`function\\*? ${name}\\(`);
  const { code, stem } = samples.find((sample) => declaration.test(sample.code));
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${stem}.mjs`, ts.transpile(code, { target: 'ES2022', module: 'ES2022' }));
  return pathToFileURL(`${stem}.mjs`).href;
}

/** That sample's exports. */
export const recipe = (name) => import(recipeUrl(name));

/** Delivers the items with three quick retries, and returns a record of each that was dropped. */
export async function deliver(items, write, options) {
  const drops = [];
  const delivery$ = batchMapFrom(items, write, {
    maxAgeMs: Infinity,
    retry: { count: 3, delayMs: 1, maxDelayMs: 10 },
    onDrop: ({ items, reason, error }) =>
      drops.push(...items.map((item) => ({ item, reason, error }))),
    onWarning() {},
    ...options,
  });
  await lastValueFrom(delivery$, { defaultValue: undefined });
  return drops;
}
