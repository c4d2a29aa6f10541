import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installDocsTools } from '../support/install.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { startNode } from '../support/processes.mjs';
import { openPool } from './clients.mjs';

installDocsTools();
export const { recipeUrl } = await import('../../../docs/tools/recipes.mjs');

export const numbers = (count, first = 0) => Array.from({ length: count }, (_, at) => first + at);

/** Runs a program of this folder, which gets `settings` as JSON, under a heap of 128 MB. */
export function startProgram(t, name, settings) {
  const script = fileURLToPath(new URL(name, import.meta.url));
  const program = startNode(t, 128, script, [JSON.stringify(settings)]);
  t.after(() => t.passed || t.diagnostic(`${name} printed:\n${program.output.slice(-3000)}`));
  return program;
}

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'pipelines-'));
  t.after(() => rmSync(folder, { recursive: true, maxRetries: 5 }));
  return folder;
}

/** A PostgreSQL server for one test, so that its outage is no other test's. */
export async function startDatabase(t, schema) {
  const server = await startPostgres();
  const url = server.url('postgres');
  const pool = openPool(url);
  t.after(server.remove);
  await pool.query(schema);
  return {
    url,
    pool,
    /** The first column of a query's rows. */
    column: async (text) => (await pool.query({ text, rowMode: 'array' })).rows.map(([it]) => it),
    crash: () => server.stop('SIGQUIT'),
    recover: server.launch,
  };
}
