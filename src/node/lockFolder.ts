/**
 * Node has no `flock`, and a file with a process id outlives a crash and means nothing in another
 * container. But a socket answers for exactly as long as its process lives.
 *
 * So a claimant listens on a socket of its own in the folder, and only then tries the others there.
 * It owns the folder if none answers. Of two claimants the later to listen must find the earlier,
 * so both may lose, and try again, but both cannot win. No name is used twice, which makes it safe
 * to remove a dead socket.
 */
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdtemp, readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { storeError } from '../outbox/Store';
import { hasCode } from './hasCode';

export type Unlock = () => Promise<void>;

const SOCKET_NAME = /^owner-[\da-f]{16}\.sock$/;
/** A socket's path has at most 103 bytes on macOS, and Node cuts a longer one short in silence. */
const MAX_FOLDER_BYTES = 75;
/** The most to wait after each lost claim. An owner that is just closing has that long to do so. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640];

/** Makes this process a folder's one owner, until it unlocks the folder or dies. */
export async function lockFolder(folder: string): Promise<Unlock> {
  const claim = process.platform === 'win32' ? claimByPipe : claimBySocket;
  let unlock = await claim(folder);
  for (const pauseMs of PAUSES_MS) {
    if (unlock) break;
    await pause(pauseMs * Math.random());
    unlock = await claim(folder);
  }
  if (unlock) return unlock;
  const message = `fileStore: ${folder} is in use by another outbox; give each its own folder`;
  throw storeError('ELOCKED', message);
}

function claimBySocket(folder: string): Promise<Unlock | undefined> {
  return withShortPath(folder, async (shortPath) => {
    const name = `owner-${randomBytes(8).toString('hex')}.sock`;
    // A dead owner's socket goes first, since its inode may be the last that the disk has.
    if (await hasRival(shortPath, name)) return undefined;
    const stopListening = await listen(join(shortPath, name));
    const unlock = () => rm(join(folder, name), { force: true }).finally(stopListening);
    try {
      if (!(await hasRival(shortPath, name))) {
        // This also finds out if a rival met the socket just before it listened, and removed it.
        await chmod(join(folder, name), 0o600);
        return unlock;
      }
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) {
        await unlock();
        throw error;
      }
    }
    await unlock();
    return undefined;
  });
}

/** Windows lets only one process have a pipe of a given name, and frees the name with it. */
async function claimByPipe(folder: string): Promise<Unlock | undefined> {
  const path = await realpath(folder);
  const id = createHash('sha256').update(path).digest('hex');
  try {
    return await listen(`\\\\.\\pipe\\rxjs-batching-${id}`);
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE')) return undefined;
    throw error;
  }
}

/** Listens without keeping the process alive, and gives the way to stop. */
async function listen(path: string): Promise<Unlock> {
  const server = createServer((socket) => socket.destroy());
  // Without `exclusive`, a cluster's primary would listen on behalf of its worker.
  await once(server.listen({ path, exclusive: true }), 'listening');
  // A connection that could not be accepted has had its answer all the same.
  server.on('error', () => undefined).unref();
  return async () => {
    await once(server.close(), 'close');
  };
}

/** Removes the dead sockets that it meets on the way. */
async function hasRival(folder: string, ownName: string): Promise<boolean> {
  for (const name of await readdir(folder)) {
    if (name === ownName || !SOCKET_NAME.test(name)) continue;
    if (await isAlive(join(folder, name))) return true;
    await rm(join(folder, name), { force: true });
  }
  return false;
}

async function isAlive(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    if (hasCode(error, 'ECONNREFUSED', 'ENOENT', 'ENOTSOCK')) return false;
    // Its owner is too busy to answer, or is closing it.
    if (hasCode(error, 'EAGAIN', 'ECONNRESET')) return true;
    throw error;
  } finally {
    socket.destroy();
  }
}

/** Lends `use` a path to the folder that is short enough for a socket, by a link if need be. */
async function withShortPath<R>(folder: string, use: (path: string) => Promise<R>): Promise<R> {
  if (Buffer.byteLength(folder) <= MAX_FOLDER_BYTES) return use(folder);
  const holder = await mkdtemp(join(tmpdir(), 'outbox-'));
  try {
    const link = join(holder, 'to');
    if (Buffer.byteLength(link) > MAX_FOLDER_BYTES) {
      throw new Error(`fileStore: to lock ${folder}, either it or TMPDIR needs a shorter path`);
    }
    await symlink(folder, link);
    return await use(link);
  } finally {
    await rm(holder, { recursive: true });
  }
}
