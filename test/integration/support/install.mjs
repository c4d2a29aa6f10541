import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../../..', import.meta.url));
// With scripts on, npm would build the linked library again for every folder.
const NPM_FLAGS = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;

/** Installs the locked dependencies of `examples/<name>`, and returns that folder's path. */
export const installExample = (name) => install(join('examples', name));

/** The same for any folder of the project. One that is up to date is left alone. */
export function install(path) {
  if (!existsSync(join(root, 'dist', 'index.mjs'))) {
    throw new Error('The examples run on the built library. Run `npm run build` first.');
  }
  const cwd = join(root, path);
  // npm writes this file last.
  const installedAt = changedAt(join(cwd, 'node_modules/.package-lock.json'));
  if (installedAt < changedAt(join(cwd, 'package-lock.json'))) {
    execFileSync('npm', ['ci', ...NPM_FLAGS], { cwd, stdio: 'pipe' });
  }
  return cwd;
}

export const installDocsTools = () => install('docs/tools');
