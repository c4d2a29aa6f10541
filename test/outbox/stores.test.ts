import {
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { indexedDbStore } from '../../src/browser';
import { fileStore } from '../../src/node';
import { memoryStore } from '../../src/outbox';
import { scratchFolders } from './folders';
import { promised, testStore } from './storeSuite';

const newFolder = scratchFolders();
const data = Uint8Array.of(1, 2, 3);

testStore(it, 'memoryStore', () => promised(memoryStore()));
testStore(it, 'fileStore', () => promised(fileStore(newFolder())));

it.each([undefined, '', 7])('a store refuses the name %p at the call', (name) => {
  expect(() => fileStore(name)).toThrow(/^fileStore: folder must be a string that is not empty/);
  expect(() => indexedDbStore(name)).toThrow(/^indexedDbStore: name must be a string/);
});

describe('fileStore', () => {
  it('makes its folder, and lets nobody else read it or its files', async () => {
    const folder = join(newFolder(), 'not', 'yet');
    const store = promised(fileStore(folder));
    await store.open();
    await store.put('a', data);
    const modes = ['.', ...readdirSync(folder)].map((name) => statSync(join(folder, name)).mode);
    await store.close();
    expect(modes.map((mode) => mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
  });

  it('removes the draft that a crash left, and leaves other files alone', async () => {
    const folder = newFolder();
    const others = ['a.tmp', 'notes.txt', 'owner-me.sock'];
    for (const name of [...others, 'a.outbox-draft']) writeFileSync(join(folder, name), 'mine');
    mkdirSync(join(folder, 'z.outbox'));
    const store = promised(fileStore(folder));
    expect(await store.open()).toEqual([]);
    await store.close();
    expect(readdirSync(folder).sort()).toEqual([...others, 'z.outbox']);
    for (const name of others) expect(readFileSync(join(folder, name), 'utf8')).toBe('mine');
  });

  it('says why when its folder is a file', async () => {
    const path = join(newFolder(), 'file');
    writeFileSync(path, '');
    await expect(promised(fileStore(path)).open()).rejects.toMatchObject({ code: 'EEXIST', path });
  });

  it.each([
    ['spaces', 'my out box'],
    ['200 characters', 'x'.repeat(200)],
    ['60 characters of three bytes', '箱'.repeat(60)],
  ])('gives one of eight racing owners a folder whose name has %s', async (_, name) => {
    const folder = join(newFolder(), name);
    const stores = Array.from({ length: 8 }, () => promised(fileStore(folder)));
    const results = await Promise.allSettled(stores.map((store) => store.open()));
    const refusal = `fileStore: ${folder} is in use by another outbox; give each its own folder`;
    expect(results.flatMap(({ reason }) => reason?.message ?? [])).toEqual(Array(7).fill(refusal));
    await stores[results.findIndex(({ status }) => status === 'fulfilled')].close();
    expect(readdirSync(folder)).toEqual([]);
  });

  it('knows its folder by any path, and tells long paths apart by their ends', async () => {
    const long = join(newFolder(), 'x'.repeat(200));
    const link = join(newFolder(), 'link');
    const [first, second] = ['1', '2'].map((end) => promised(fileStore(long + end)));
    await first.open();
    await second.open();
    symlinkSync(long + '1', link);
    await expect(promised(fileStore(link)).open()).rejects.toThrow('is in use');
    await first.close();
    await second.close();
  });
});
