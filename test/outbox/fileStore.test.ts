// What a disk, a rival or another system can do to a folder, played by standing in for one call.
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import net from 'node:net';
import os from 'node:os';
import { basename, join, relative } from 'node:path';
import timers from 'node:timers/promises';
import { fileStore } from '../../src/node';
import { scratchFolders } from './folders';
import { promised } from './storeSuite';

const newFolder = scratchFolders();
const data = Uint8Array.of(1, 2, 3);
const RIVAL = `owner-${'0'.repeat(16)}.sock`;
const errorOf = (code) => Object.assign(new Error(code), { code });
const failOnce = (method, code) => jest.spyOn(fs, method).mockRejectedValueOnce(errorOf(code));
const skipPauses = () => jest.spyOn(timers, 'setTimeout').mockResolvedValue(undefined);

const opened = [];
const platform = Object.getOwnPropertyDescriptor(process, 'platform');
afterEach(async () => {
  Object.defineProperty(process, 'platform', platform);
  await Promise.all(opened.splice(0).map((store) => store.close()));
});

async function open(folder) {
  const store = promised(fileStore(folder));
  opened.push(store);
  await store.open();
  return store;
}

/** Logs what is synced, closed and renamed under `root`. */
function logDisk(root) {
  const log = [];
  const nameOf = (path) => relative(root, path) || '.';
  const { open, rename } = fs;
  jest.spyOn(fs, 'open').mockImplementation(async (path, ...rest) => {
    const file = await open(path, ...rest);
    for (const method of ['sync', 'datasync', 'close']) {
      const act = file[method].bind(file);
      file[method] = () => act().then(() => log.push(`${method} ${nameOf(path)}`));
    }
    return file;
  });
  jest
    .spyOn(fs, 'rename')
    .mockImplementation((from, to) => rename(from, to).then(() => log.push(`name ${nameOf(to)}`)));
  return log;
}

describe('the disk', () => {
  it('a record is synced before it gets its name, and the name before put ends', async () => {
    const folder = newFolder();
    const log = logDisk(folder);
    await (await open(folder)).put('a', data);
    expect(log.join(', ')).toBe(
      'sync a.outbox-draft, close a.outbox-draft, name a.outbox, sync ., close .',
    );
  });

  it('the name of each folder that it makes is synced', async () => {
    const root = newFolder();
    const log = logDisk(root);
    await open(join(root, 'a', 'b'));
    expect(log.join(', ')).toBe('sync a, close a, sync ., close .');
  });

  it.each(['rename', 'the folder’s sync'])(
    'a put that fails at %s leaves no file',
    async (step) => {
      const folder = newFolder();
      const store = await open(folder);
      if (step === 'rename') {
        failOnce('rename', 'ENOSPC');
      } else {
        const real = fs.open;
        jest
          .spyOn(fs, 'open')
          .mockImplementationOnce(real)
          .mockRejectedValueOnce(errorOf('ENOSPC'));
      }
      await expect(store.put('a', data)).rejects.toMatchObject({ code: 'ENOSPC' });
      await store.close();
      expect(readdirSync(folder)).toEqual([]);
    },
  );

  it('only a missing file counts as lost, and any other failure to read or delete is an error', async () => {
    const store = await open(newFolder());
    await store.put('a', data);
    failOnce('readFile', 'EIO');
    await expect(store.get('a')).rejects.toMatchObject({ code: 'EIO' });
    failOnce('unlink', 'EROFS');
    await expect(store.delete('a')).rejects.toMatchObject({ code: 'EROFS' });
  });

  it('an append is synced before it ends, and its file stays open for the next', async () => {
    const folder = newFolder();
    const store = await open(folder);
    await store.put('a', data);
    const log = logDisk(folder);
    await store.append('a', data);
    await store.append('a', data);
    expect(log.join(', ')).toBe('datasync a.outbox, datasync a.outbox');
    expect([...(await store.get('a'))]).toEqual([...data, ...data, ...data]);
    await store.close();
    expect(log.at(-1)).toBe('close a.outbox');
  });

  it('a folder that cannot be listed is left unlocked', async () => {
    const folder = newFolder();
    writeFileSync(join(folder, 'a.outbox'), '');
    failOnce('stat', 'EACCES');
    await expect(promised(fileStore(folder)).open()).rejects.toMatchObject({ code: 'EACCES' });
    expect(readdirSync(folder)).toEqual(['a.outbox']);
  });
});

describe('the lock', () => {
  /** A folder with another's socket, to which every connection fails with `code`. */
  function folderWithRival(code) {
    const folder = newFolder();
    writeFileSync(join(folder, RIVAL), '');
    jest.spyOn(net, 'connect').mockImplementation(() => {
      const socket = new net.Socket();
      process.nextTick(() => socket.emit('error', errorOf(code)));
      return socket;
    });
    return folder;
  }

  it.each(['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'])(
    'a socket that gives %s is removed',
    async (code) => {
      const folder = folderWithRival(code);
      const others = [`my-${RIVAL}`, `${RIVAL}.old`];
      for (const name of others) writeFileSync(join(folder, name), '');
      await (await open(folder)).close();
      expect(readdirSync(folder).sort()).toEqual(others);
      expect(net.connect.mock.results.map(({ value }) => value.destroyed)).toEqual([true]);
    },
  );

  it('a dead owner’s socket is removed first, since the disk may have no other inode', async () => {
    const folder = folderWithRival('ECONNREFUSED');
    const { listen } = net.Server.prototype;
    jest.spyOn(net.Server.prototype, 'listen').mockImplementation(function (options) {
      if (readdirSync(folder).length > 0) throw errorOf('ENOSPC');
      return listen.call(this, options);
    });
    await open(folder);
    expect(readdirSync(folder)).toEqual([expect.not.stringMatching(RIVAL)]);
  });

  it.each([
    ['EAGAIN', 'is in use by another outbox'],
    ['ECONNRESET', 'is in use by another outbox'],
    ['EACCES', 'EACCES'],
  ])('a socket that gives %s keeps its folder', async (code, message) => {
    const folder = folderWithRival(code);
    skipPauses();
    await expect(open(folder)).rejects.toThrow(message);
    expect(readdirSync(folder)).toEqual([RIVAL]);
  });

  it('a second owner tries again after random pauses that double, and then gives up', async () => {
    const folder = newFolder();
    const pause = skipPauses();
    await open(folder);
    jest.spyOn(Math, 'random').mockReturnValue(0.5);
    await expect(open(folder)).rejects.toThrow('is in use');
    expect(pause.mock.calls.flat()).toEqual([5, 10, 20, 40, 80, 160, 320]);
  });

  it('a second owner gets a folder that the first frees meanwhile', async () => {
    const folder = newFolder();
    const first = await open(folder);
    const pause = skipPauses().mockImplementationOnce(() => first.close());
    await open(folder);
    expect(pause).toHaveBeenCalledTimes(1);
  });

  it('a claimant whose socket a rival took for dead claims again', async () => {
    const folder = newFolder();
    const { chmod } = fs;
    jest
      .spyOn(fs, 'chmod')
      .mockImplementationOnce((path, mode) => fs.rm(path).then(() => chmod(path, mode)));
    await open(folder);
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^owner-/)]);
  });

  it('it outlives a connection that fails, keeps no process alive, and ends with close', async () => {
    const [listen, unref] = ['listen', 'unref'].map((name) =>
      jest.spyOn(net.Server.prototype, name),
    );
    const store = await open(newFolder());
    const [[{ path, exclusive }]] = listen.mock.calls;
    const [server] = listen.mock.contexts;
    server.emit('error', errorOf('EMFILE'));
    await once(net.connect(path).resume(), 'close');
    expect([exclusive, unref.mock.contexts.includes(server)]).toEqual([true, true]);
    await store.close();
    expect([server.listening, existsSync(path)]).toEqual([false, false]);
  });

  it('a path of over 75 bytes needs a short temporary folder, and leaves nothing there', async () => {
    const ofLength = (bytes) => (newFolder() + '/').padEnd(bytes, 'x');
    const [short, long] = [newFolder(), ofLength(100)];
    mkdirSync(long);
    const tmpdir = jest.spyOn(os, 'tmpdir').mockReturnValue(long);
    await open(ofLength(75));
    await expect(open(ofLength(76))).rejects.toThrow('either it or TMPDIR needs a shorter path');
    tmpdir.mockReturnValue(short);
    await open(ofLength(76));
    expect([...readdirSync(short), ...readdirSync(long)]).toEqual([]);
  });

  it('on Windows it is a pipe named for the folder, and no folder is synced', async () => {
    const [folder, pipes] = [newFolder(), newFolder()];
    const { listen } = net.Server.prototype;
    const spy = jest.spyOn(net.Server.prototype, 'listen').mockImplementation(function ({ path }) {
      return listen.call(this, join(pipes, basename(path).slice(-16)));
    });
    Object.defineProperty(process, 'platform', { value: 'win32' });
    skipPauses();
    const log = logDisk(folder);
    await (await open(folder)).put('a', data);
    await open(newFolder());
    await expect(open(folder)).rejects.toThrow('is in use');
    expect(spy.mock.calls[0][0].path).toMatch(/^\\\\\.\\pipe\\rxjs-batching-[\da-f]{64}$/);
    expect([log.at(-1), readdirSync(folder)]).toEqual(['name a.outbox', ['a.outbox']]);

    spy.mockImplementation(() => {
      throw errorOf('EACCES');
    });
    await expect(open(folder)).rejects.toThrow('EACCES');
  });
});
