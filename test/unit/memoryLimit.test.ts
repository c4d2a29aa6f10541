import os from 'node:os';
import v8 from 'node:v8';
import { resourceLimits } from 'node:worker_threads';
import { memoryLimit } from '../../src/node/memoryLimit';
import { memoryReader } from '../../src/node/memoryReading';

const MIB = 2 ** 20;
const realVersions = Object.getOwnPropertyDescriptor(process, 'versions');
const realYoung = resourceLimits.maxYoungGenerationSizeMb;

afterEach(() => {
  Object.defineProperty(process, 'versions', realVersions);
  resourceLimits.maxYoungGenerationSizeMb = realYoung;
});

/** Makes Node report these figures, in MiB. */
function platform({
  node = 20,
  bun,
  heap,
  machine = 24_576,
  container = 0,
  args = [],
  env,
  young,
}) {
  Object.defineProperty(process, 'versions', {
    configurable: true,
    value: { node: `${node}.1.0`, bun },
  });
  jest.replaceProperty(process, 'execArgv', args);
  jest.replaceProperty(process, 'env', { NODE_OPTIONS: env });
  jest.spyOn(process, 'constrainedMemory').mockReturnValue(container * MIB);
  jest.spyOn(os, 'totalmem').mockReturnValue(machine * MIB);
  jest.spyOn(v8, 'getHeapStatistics').mockReturnValue({ heap_size_limit: heap * MIB });
  resourceLimits.maxYoungGenerationSizeMb = young;
}

describe('memoryLimit', () => {
  it.each([2 ** 64, 0, undefined])('is the heap where the container answers %p', (answer) => {
    platform({ heap: 4144 });
    jest.mocked(process.constrainedMemory).mockReturnValue(answer);
    expect(memoryLimit()).toBe(4096 * MIB);
  });

  it.each([
    ['container', { container: 512 }],
    ['machine', { machine: 512 }],
    ['machine, in a larger container', { machine: 512, container: 1024 }],
  ])('is the %s where that is smaller than the heap', (_, figures) => {
    platform({ heap: 2051, args: ['--max-old-space-size=2048'], ...figures });
    expect(memoryLimit()).toBe(512 * MIB);
  });

  // `heap` is the heap_size_limit that each version reports when started that way.
  it.each([
    [256, { heap: 259, container: 512 }],
    [300, { heap: 312, container: 600 }],
    [1024, { node: 22, heap: 1048, container: 2048 }],
    [256, { node: 24, heap: 259, container: 512 }],
    [750, { node: 24, heap: 846, container: 1500 }],
    [4096, { node: 24, heap: 4288 }],
    [256, { heap: 304, args: ['--max-old-space-size=256'] }],
    [256, { node: 24, heap: 448, env: '--max_old_space_size="256"' }],
    [400, { heap: 592, args: ['--max-heap-size=512', '--max-old-space-size=400'] }],
    [241, { node: 26, heap: 337, machine: 24_102.7, env: '--max-old-space-size-percentage 1' }],
    [
      602,
      {
        node: 26,
        heap: 698,
        machine: 24_102.7,
        args: ['--max-old-space-size=100', '--max-old-space-size-percentage=2.5'],
      },
    ],
    [976, { heap: 1000, args: ['--max-heap-size=1000'] }],
    [4096, { heap: 4192, env: '--max-semi-space-size=1', args: ['--max-semi-space-size=20'] }],
    [4096, { heap: 4144, args: ['--max-semi-space-size=0'] }],
    [100, { heap: 112, young: 10 }],
  ])('leaves out the young generation: %i MiB of %j', (usable, figures) => {
    platform(figures);
    expect(memoryLimit()).toBe(usable * MIB);
  });

  it.each([256, 8192])('ignores a heap of %i MiB that was set for child processes', (size) => {
    platform({ heap: 4144, env: `--max-old-space-size=${size}` });
    expect(memoryLimit()).toBe(4096 * MIB);
  });

  it('is the machine on Bun, whose reported heap limit grows with use', () => {
    platform({ bun: '1.5.0', node: 26, heap: 280 });
    expect(memoryLimit()).toBe(24_576 * MIB);
  });

  it('falls back on half the heap where its figures do not add up', () => {
    platform({ heap: 48 });
    expect(memoryLimit()).toBe(24 * MIB);
  });
});

describe('the default reading', () => {
  /** Returns a function that takes a reading of the given use, all in MiB. */
  function readerOn(figures) {
    platform({ heap: 304, args: ['--max-old-space-size=256'], ...figures });
    const read = memoryReader();
    return ({ spaces = { old_space: [0, 0] }, rss = 0, heapTotal = 0, external = 0 }) => {
      jest.spyOn(v8, 'getHeapSpaceStatistics').mockReturnValue(
        Object.entries(spaces).map(([space_name, [used, committed]]) => ({
          space_name,
          space_used_size: used * MIB,
          space_size: committed * MIB,
        })),
      );
      jest
        .spyOn(process, 'memoryUsage')
        .mockReturnValue({ rss: rss * MIB, heapTotal: heapTotal * MIB, external: external * MIB });
      const { usedBytes, limitBytes } = read();
      return [usedBytes / MIB, limitBytes / MIB];
    };
  }

  it('counts committed pages of the heap, and only the used part of the young generation', () => {
    const spaces = { new_space: [2, 32], old_space: [150, 200], large_object_space: [10, 10] };
    expect(readerOn({})({ spaces, rss: 300 })).toEqual([212, 256]);
  });

  it.each([
    [22, 200],
    [24, 250],
  ])('on Node %i counts a dense heap of 200 MiB as %i', (node, counted) => {
    expect(readerOn({ node })({ spaces: { old_space: [200, 200] } })).toEqual([counted, 256]);
  });

  it('is of the process where that is fuller', () => {
    const read = readerOn({ container: 1000 });
    expect(read({ spaces: { old_space: [128, 128] }, rss: 501 })).toEqual([501, 1000]);
  });

  it('is of the process on Bun, even when its heap has passed the limit first reported', () => {
    const read = readerOn({ bun: '1.5.0', node: 26, heap: 280, args: [] });
    expect(read({ spaces: { old_space: [370, 375] }, rss: 510 })).toEqual([510, 24_576]);
  });

  it('follows a container that is resized', () => {
    const read = readerOn({ container: 1000 });
    jest.mocked(process.constrainedMemory).mockReturnValue(600 * MIB);
    expect(read({ rss: 500 })).toEqual([500, 600]);
  });

  it.each([
    ['leaves out freed Buffers that are still resident', 860, 160],
    ['leaves out nothing once they have gone back to the system', 160, 160],
    ['counts what native code has taken since', 900, 200],
    ['counts all that is resident from 95% of the limit', 950, 950],
  ])('%s', (_, rss, counted) => {
    const read = readerOn({ container: 1000 });
    read({ rss: 60, heapTotal: 20 });
    read({ rss: 860, heapTotal: 20, external: 800 });
    expect(read({ rss, heapTotal: 20, external: 100 })).toEqual([counted, 1000]);
  });
});
