import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/**
 * The full path of the first of `names` that is in `firstFolders` or on PATH. A missing program
 * fails the test and says what to install: a skipped test would look like a passed one.
 */
export function findProgram(names, aptPackage, firstFolders = []) {
  return find(names, firstFolders, `On Debian or Ubuntu: sudo apt-get install ${aptPackage}`);
}

/** The same, for a program that Debian lacks. */
export function findCondaProgram(name, condaPackage = name) {
  const install = `micromamba create --prefix DIR --channel conda-forge ${condaPackage}`;
  return find(name, [], `Run ${install}, and add DIR/bin to PATH.`);
}

function find(names, firstFolders, advice) {
  const wanted = [names].flat();
  const folders = [...firstFolders, ...(process.env.PATH ?? '').split(delimiter).filter(Boolean)];
  const found = wanted
    .flatMap((name) => folders.map((folder) => resolve(folder, name)))
    .find(isExecutable);
  if (found) return found;
  throw new Error(`This needs ${wanted.join(' or ')} on PATH. ${advice}`);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
