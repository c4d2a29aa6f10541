import { constants } from 'node:fs';
import { mkdir, open, readdir, readFile, rename, rm, stat, unlink } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { from, lastValueFrom, mergeMap, toArray } from 'rxjs';
import { check } from '../base/options';
import { aName, type Store, type StoreEntry } from '../outbox/Store';
import { hasCode } from './hasCode';
import { lockFolder, type Unlock } from './lockFolder';

const RECORD = '.outbox';
const DRAFT = '.outbox-draft';
const STATS_AT_ONCE = 16;

/**
 * A store for an outbox in a folder on a local disk. Commits are appended to files, and synced.
 *
 * - The folder is made if need be. Only the process's user can read the store's files, and other
 *   files there are left alone.
 * - It has one owner at a time, and a second gets an error. The owner's death frees it.
 */
export function fileStore(folder: string): Store {
  check('fileStore', 'folder', folder, aName);
  return new FileStore(resolve(folder));
}

class FileStore implements Store {
  readonly blockBytes = 4096;
  readonly #folder: string;
  #unlock: Unlock | undefined;
  /** The file that was last appended to. It stays open, as the next commit will likely follow. */
  #growing: { readonly key: string; readonly file: FileHandle } | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async open(): Promise<StoreEntry[]> {
    await makeFolder(this.#folder);
    this.#unlock = await lockFolder(this.#folder);
    try {
      return await this.#list();
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async put(key: string, data: Uint8Array): Promise<void> {
    const draft = this.#pathOf(key, DRAFT);
    const record = this.#pathOf(key, RECORD);
    try {
      await writeSynced(draft, data);
      await rename(draft, record);
      await syncFolder(this.#folder);
    } catch (error) {
      await Promise.allSettled([unlink(draft), unlink(record)]);
      throw error;
    }
  }

  async append(key: string, data: Uint8Array): Promise<void> {
    if (this.#growing?.key !== key) {
      await this.#stopGrowing();
      const file = await open(this.#pathOf(key, RECORD), constants.O_WRONLY | constants.O_APPEND);
      this.#growing = { key, file };
    }
    const { file } = this.#growing;
    for (let at = 0; at < data.length;) at += (await file.write(data, at)).bytesWritten;
    await file.datasync();
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    try {
      return await readFile(this.#pathOf(key, RECORD));
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return undefined;
      throw error;
    }
  }

  async delete(key: string): Promise<void> {
    if (this.#growing?.key === key) await this.#stopGrowing();
    try {
      await unlink(this.#pathOf(key, RECORD));
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
  }

  async close(): Promise<void> {
    const unlock = this.#unlock;
    this.#unlock = undefined;
    await this.#stopGrowing().finally(unlock);
  }

  async #stopGrowing(): Promise<void> {
    const file = this.#growing?.file;
    this.#growing = undefined;
    await file?.close();
  }

  #pathOf(key: string, ending: string): string {
    return join(this.#folder, key + ending);
  }

  /** Also removes the drafts that a crash left. */
  async #list(): Promise<StoreEntry[]> {
    const files = await readdir(this.#folder, { withFileTypes: true });
    const keysOf = (ending: string) =>
      files
        .filter((file) => file.isFile() && file.name.endsWith(ending))
        .map((file) => file.name.slice(0, -ending.length));
    const entryOf = async (key: string) => {
      const { size } = await stat(this.#pathOf(key, RECORD));
      return { key, bytes: size };
    };
    for (const key of keysOf(DRAFT)) await rm(this.#pathOf(key, DRAFT));
    return lastValueFrom(from(keysOf(RECORD)).pipe(mergeMap(entryOf, STATS_AT_ONCE), toArray()));
  }
}

async function makeFolder(folder: string): Promise<void> {
  const topmost = await mkdir(folder, { recursive: true, mode: 0o700 });
  if (topmost === undefined) return;
  for (let made = folder; made.startsWith(topmost); made = dirname(made)) {
    await syncFolder(dirname(made));
  }
}

async function writeSynced(path: string, data: Uint8Array): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    await file.writeFile(data);
    await file.sync();
  } finally {
    await file.close();
  }
}

/**
 * A new name survives a power cut only once its folder is synced. Windows has no way to ask, and
 * some file systems refuse to be asked.
 */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  try {
    await folder.sync();
  } catch (error) {
    if (!hasCode(error, 'EINVAL', 'EBADF', 'ENOTSUP')) throw error;
  } finally {
    await folder.close();
  }
}
