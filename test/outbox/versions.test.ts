// The committed samples of each format are never made anew: every release must read them.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EMPTY, range } from 'rxjs';
import { fileStore } from '../../src/node';
import { scratchFolders, V1, V2 } from './folders';
import { entriesOf, paused, run } from './runOutbox';
import { version1Record } from './version1';

const newFolder = scratchFolders();
/** All that 0.2.0 reads or deletes. */
const NAME_IN_VERSION_1 = /^\d{12}-[1-9]\d{0,8}-[a-z\d]+\.outbox$/;

function copyOf(sample) {
  const folder = newFolder();
  cpSync(join(sample, 'folder'), folder, { recursive: true });
  return folder;
}

it('a folder in format 1 is read', async () => {
  expect((await run(['new'], fileStore(copyOf(V1)))).written).toEqual([
    { id: 1, text: 'plain' },
    { id: 2, text: 'é 日本語 😀' },
    { id: 3 },
    '\ud83d',
    null,
    'new',
  ]);
});

it('a folder in format 2 is read, with its ids and what is done and set aside', async () => {
  const { entries } = JSON.parse(readFileSync(join(V2, 'folder.json'), 'utf8'));
  expect(await entriesOf(fileStore(copyOf(V2)))).toEqual(entries);
});

it('a rollback finds no name that it would touch, and what it stores is sent last', async () => {
  const folder = copyOf(V1);
  await run(EMPTY, fileStore(folder));
  await run(range(2), fileStore(folder), paused);
  expect(readdirSync(folder).filter((name) => NAME_IN_VERSION_1.test(name))).toEqual([]);
  const [key, data] = version1Record(1, [2, 3]);
  writeFileSync(join(folder, `${key}.outbox`), data);
  await run([4], fileStore(folder), paused);
  expect((await run(EMPTY, fileStore(folder))).written).toEqual([0, 1, 2, 3, 4]);
});
