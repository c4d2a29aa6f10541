import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
/** As a user imports them: `rxjs-batching`, `rxjs-batching/node` and so on. */
export const entryPoints = Object.keys(manifest.exports)
  .filter((path) => path !== './package.json')
  .map((path) => manifest.name + path.slice(1));
/** This Node, and those that EXTRA_NODES lists in the manner of PATH. */
export const nodes = [
  process.execPath,
  ...(process.env.EXTRA_NODES ?? '').split(delimiter).filter(Boolean),
];

const scratch = mkdtempSync(join(tmpdir(), 'rxjs-batching-'));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(scratch, 'project-'));

/** Resolves with the output, and rejects with it too: tsc and the linters report on stdout. */
export async function run(cwd, command, ...args) {
  try {
    return (await promisify(execFile)(command, args, { cwd, timeout: 600_000 })).stdout.trim();
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout ?? ''}`, { cause: error });
  }
}

/** Runs one of the root's own tools. */
export const tool = (name, ...args) => run(root, join(root, 'node_modules/.bin', name), ...args);

/** The tarball that `npm publish` would send, from the dist/ that is already built. */
export async function pack() {
  const folder = newFolder();
  await run(root, 'npm', 'pack', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, `${manifest.name}-${manifest.version}.tgz`);
}

/** A user's project outside the checkout, with the fixtures as its source. */
export async function projectWith(...packages) {
  const folder = newFolder();
  cpSync(join(root, 'test/package/fixtures'), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  await run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...packages);
  return folder;
}
