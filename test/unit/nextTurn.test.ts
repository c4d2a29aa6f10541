import { MessageChannel } from 'node:worker_threads';
import { EMPTY, lastValueFrom, Subscription } from 'rxjs';
import { batchMapFrom, MemoryBudget } from '../../src';
import { nextTurn } from '../../src/base/nextTurn';

const ways = ['setImmediate', 'MessageChannel', 'setTimeout'];
const real = { setImmediate, MessageChannel, setTimeout };

afterEach(() => void Object.assign(globalThis, real));

describe.each(ways)('where the fastest macrotask is %s', (way) => {
  let used;

  beforeEach(() => {
    used = new Set();
    for (const name of ways) {
      globalThis[name] = function (...args) {
        used.add(name);
        return new.target ? new real[name]() : real[name](...args);
      };
    }
    for (const name of ways.slice(0, ways.indexOf(way))) globalThis[name] = undefined;
  });

  const turn = () =>
    new Promise((resolve) => {
      const pending = new Subscription();
      pending.add(nextTurn(() => resolve(pending.unsubscribe()), undefined));
    });

  it('a turn uses it, and comes after the microtasks', async () => {
    const order = [];
    const done = turn().then(() => order.push('turn'));
    for (let tick = 0; tick < 10; tick++) await undefined;
    order.push('microtasks');
    await done;
    expect([order, [...used]]).toEqual([['microtasks', 'turn'], [way]]);
  });

  it('a turn can be cancelled', async () => {
    const task = jest.fn();
    nextTurn(task, undefined)();
    await turn();
    await turn();
    expect(task).not.toHaveBeenCalled();
  });

  it.each([
    [
      'an iterable',
      function* (read) {
        while (read()) yield 'a';
      },
    ],
    [
      'an async iterable',
      async function* (read) {
        while (read()) yield 'a';
      },
    ],
  ])('pulling from %s that is always ready lets other tasks run', async (_, source) => {
    let reads = 0;
    const readsAtTurn = turn().then(() => reads);
    const options = { budget: new MemoryBudget({ yieldEveryBytes: 1024 }), maxAgeMs: Infinity };
    const pulling = batchMapFrom(
      source(() => ++reads < 20),
      () => EMPTY,
      options,
    );
    await lastValueFrom(pulling, { defaultValue: undefined });
    expect([await readsAtTurn, reads, [...used]]).toEqual([4, 20, [way]]);
  });
});

it('a turn closes the MessageChannel that it used', () => {
  const channel = new MessageChannel();
  const close = jest.spyOn(channel.port1, 'close');
  Object.assign(globalThis, { setImmediate: undefined, MessageChannel: jest.fn(() => channel) });
  nextTurn(() => {}, undefined)();
  expect([close.mock.calls.length, channel.port1.onmessage]).toEqual([1, null]);
});
