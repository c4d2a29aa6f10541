// A folder's faults that pass, played by standing in for one of Node's calls.
import fs from 'node:fs/promises';
import { range } from 'rxjs';
import { fileStore } from '../../src/node';
import { scratchFolders } from './folders';
import { numbers, paused, run } from './runOutbox';

const newFolder = scratchFolders();
const errorOf = (code) => Object.assign(new Error(code), { code });

/** Has a method fail from its first call on, for 100 ms. */
function failForAWhile(method, code) {
  const real = fs[method];
  let until;
  jest.spyOn(fs, method).mockImplementation((...args) => {
    until ??= Date.now() + 100;
    return Date.now() < until ? Promise.reject(errorOf(code)) : real(...args);
  });
}

async function refuseFolderSyncs(folder) {
  const handle = await fs.open(folder);
  const { sync } = Object.getPrototypeOf(handle);
  jest.spyOn(Object.getPrototypeOf(handle), 'sync').mockImplementation(async function () {
    if ((await this.stat()).isDirectory()) throw errorOf('EINVAL');
    return sync.call(this);
  });
  await handle.close();
}

it.each([
  ['reads give EIO', () => failForAWhile('readFile', 'EIO'), /EIO/],
  ['opens give EMFILE', () => failForAWhile('open', 'EMFILE'), /EMFILE/],
  ['listing gives EMFILE', () => failForAWhile('readdir', 'EMFILE'), /EMFILE/],
  ['a rename gives EPERM', () => failForAWhile('rename', 'EPERM'), /EPERM/],
  ['a folder cannot be synced', refuseFolderSyncs, /^$/],
])('all is delivered, in order and once, though %s', async (_, spoil, warning) => {
  const folder = newFolder();
  await run(range(5000), fileStore(folder), paused);
  await spoil(folder);
  const { written, dropped, error, warnings } = await run(range(5000, 10), fileStore(folder));
  expect([written, dropped, error]).toEqual([numbers(0, 5010), 0, undefined]);
  expect(warnings.join()).toMatch(warning);
});
