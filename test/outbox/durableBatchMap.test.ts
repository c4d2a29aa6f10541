import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EMPTY, range, Subject } from 'rxjs';
import { RetryableError } from '../../src';
import { fileStore } from '../../src/node';
import { durableBatchMap, memoryStore } from '../../src/outbox';
import { crc32 } from '../../src/outbox/crc32';
import { scratchFolders } from './folders';
import { entriesOf, numbers, paused, run } from './runOutbox';

const newFolder = scratchFolders();
const boom = new Error('boom');
const recordsIn = (folder) => readdirSync(folder).filter((name) => !name.includes('-done-'));

/** A folder with three records: 0–99, 100–199 and 200–299. */
async function folderOfThree() {
  const folder = newFolder();
  for (const from of [0, 100, 200]) await run(range(from, 100), fileStore(folder), paused);
  return { folder, middle: join(folder, recordsIn(folder).sort()[1]) };
}

it.each([
  ['truncated', (path) => truncateSync(path, 200)],
  ['emptied', (path) => truncateSync(path, 0)],
  ['zeroed', (path) => writeFileSync(path, readFileSync(path).fill(0))],
  ['bit-flipped', (path) => writeFileSync(path, readFileSync(path).fill('0', 30, 31))],
  ['missing', (path) => rmSync(path)],
])('a %s record costs only its own items, and is warned of and deleted', async (kind, damage) => {
  const { folder, middle } = await folderOfThree();
  const fault = kind === 'missing' ? 'missing: .* disk was full' : 'damaged';
  damage(middle);
  expect(await run(EMPTY, fileStore(folder))).toMatchObject({
    written: [...numbers(0, 100), ...numbers(200, 300)],
    warnings: [
      expect.stringMatching(String.raw`dropped 100 \(100 failed\).* record v2-0+2-\S+ is ${fault}`),
    ],
    ...{ drops: [], error: undefined, submitted: 300, processed: 200, dropped: 100, kept: 0 },
  });
  expect(recordsIn(folder)).toEqual([]);
});

it.each([
  ['v3-000000000009-0-run-x', 3],
  ['000000000009-1-run', 7],
])('the record %s of a later format is an error, and is left alone', async (key, version) => {
  const { folder } = await folderOfThree();
  const path = join(folder, `${key}.outbox`);
  const rest = ` ${version}\nwho knows`;
  const record = crc32(Buffer.from(rest)).toString(16).padStart(8, '0') + rest;
  writeFileSync(path, record);
  const { error, dropped } = await run(EMPTY, fileStore(folder));
  expect(error.message).toContain(`has format version ${version}`);
  expect([dropped, readFileSync(path, 'utf8')]).toEqual([0, record]);
});

it('a file whose name no outbox made is neither read nor deleted', async () => {
  const folder = newFolder();
  writeFileSync(join(folder, 'notes.outbox'), 'mine');
  expect(await run([1], fileStore(folder))).toMatchObject({ written: [1], submitted: 1 });
  expect(recordsIn(folder)).toEqual(['notes.outbox']);
});

it('maxStoredBytes counts the blocks that records take on disk', async () => {
  const folder = newFolder();
  const options = { ...paused, maxStoredBytes: 16 * 4096, waitMs: 0 };
  const { kept, dropped } = await run(range(20_000), fileStore(folder), options);
  expect([kept > 8000, kept + dropped]).toEqual([true, 20_000]);
  const blocks = readdirSync(folder).map((name) => statSync(join(folder, name)).blocks);
  expect(blocks.reduce((sum, count) => sum + count) * 512).toBeLessThanOrEqual(16 * 4096);
});

it('an item larger than the store is dropped, and evicts nothing', async () => {
  const options = { ...paused, maxStoredBytes: 100, whenOverloaded: 'dropOldest' };
  const large = 'x'.repeat(100);
  expect(await run(['a', large], memoryStore(), options)).toMatchObject({
    drops: [{ items: [large], reason: 'overload' }],
    kept: 1,
  });
});

it('a second outbox on a store errors, and leaves it to the first', async () => {
  const [store, source] = [memoryStore(), new Subject()];
  const first = run(source, store);
  expect((await run([1], store)).error.message).toMatch(/is in use by another outbox/);
  source.next(2);
  source.complete();
  expect((await first).written).toEqual([2]);
});

it('the write gets a copy, made as the item arrives, and onStored gets the item itself', async () => {
  const item = { at: new Date(0) };
  const stored = [];
  const done = run([item], memoryStore(), { onStored: (items) => stored.push(...items) });
  item.later = true;
  expect((await done).written).toEqual([{ at: '1970-01-01T00:00:00.000Z' }]);
  expect(stored[0]).toBe(item);
});

it('an item that cannot be serialized is dropped alone', async () => {
  const { written, drops, error } = await run([1, 2n, undefined, 3], memoryStore());
  expect([written, error]).toEqual([[1, 3], undefined]);
  expect(drops.map(({ items, reason, error }) => [items, reason, error.message])).toEqual([
    [[2n], 'failed', expect.stringContaining('BigInt')],
    [[undefined], 'failed', expect.stringContaining('the result of serialize must be a string')],
  ]);
});

describe.each(['deserialize', 'sizeOf', 'key'])('if %s throws on a stored item', (name) => {
  const choosy = {
    [name](value) {
      if (Number(value) === 2) throw boom;
      return Number(value);
    },
  };

  it("'error' ends the stream and keeps it", async () => {
    const store = memoryStore();
    const options = { ...choosy, whenFailed: 'error' };
    expect(await run([1, 2, 3], store, options)).toMatchObject({
      error: boom,
      dropped: 0,
      kept: 2,
    });
    expect((await run(EMPTY, store)).written).toEqual([2, 3]);
  });

  it('by default it is set aside, and the others go on', async () => {
    const store = memoryStore();
    expect(await run([1, 2, 3], store, choosy)).toMatchObject({ written: [1, 3], kept: 1 });
    expect(await entriesOf(store)).toMatchObject([{ item: 2, state: 'failed', error: 'boom' }]);
  });

  it("'drop' gives it up and carries on", async () => {
    expect(await run([1, 2, 3], memoryStore(), { ...choosy, whenFailed: 'drop' })).toMatchObject({
      ...{ written: [1, 3], error: undefined, dropped: 1, kept: 0 },
    });
  });
});

it("whenOversize 'error' ends the stream without storing the item", async () => {
  const store = memoryStore();
  expect(
    await run(['a', 'large', 'b'], store, { maxBytes: 3, whenOversize: 'error' }),
  ).toMatchObject({
    written: ['a'],
    drops: [{ items: ['large'], reason: 'oversize' }],
    error: { code: 'oversize' },
    kept: 0,
  });
});

it.each(['drop', 'error'])(
  'under %p, items that are rejected go to onDrop and are deleted',
  async (whenFailed) => {
    const store = memoryStore();
    const write = async (items, { reject }) => {
      if (items.includes(3)) throw new RetryableError('bad row', { split: true });
      if (items.includes(0)) reject(items.indexOf(0), boom);
    };
    const { drops, error, processed } = await run(range(6), store, { write, whenFailed });
    expect([drops.flatMap(({ items }) => items), error, processed]).toEqual([[0, 3], undefined, 4]);
    expect((await run(EMPTY, store)).submitted).toBe(0);
  },
);

it('an onStored that throws ends the stream, and the items stay stored', async () => {
  const onStored = () => {
    throw boom;
  };
  expect(await run([1], memoryStore(), { onStored })).toMatchObject({ error: boom, kept: 1 });
});

it('a long backlog in a synchronous store does not grow the stack', async () => {
  const store = memoryStore();
  await run(range(20_000), store, { ...paused, maxStoredBytes: Infinity, maxQueuedItems: 0 });
  expect(await run(EMPTY, store)).toMatchObject({ processed: 20_000, error: undefined });
});

it.each([
  [{ store: undefined }, /store must be a Store/],
  [{ store: { open() {} } }, /store must be a Store/],
  [{ whenFailed: 'retry' }, /whenFailed must be/],
  [{ whenOverloaded: undefined }, /whenOverloaded must be/],
  [{ priorityOf: () => 0 }, /unknown option 'priorityOf'/],
  [{ commitMs: -1 }, /commitMs must be/],
  [{ store: fileStore('unused'), maxStoredBytes: 100 }, /must be at least a block of 4096/],
])('the options %p throw at the call', (options, message) => {
  const all = { store: memoryStore(), whenOverloaded: 'drop', ...options };
  expect(() => durableBatchMap(() => EMPTY, all)).toThrow(message);
});
