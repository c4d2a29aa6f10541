import { throwError } from 'rxjs';
import { DurableQueue, memoryStore } from '../../src/outbox';
import { drain, slowStore, storeWith, tabsOfOneStore } from '../support/outbox';
import { boom, test } from '../support/scenario';

/**
 * A queue that is closed at `endsAt`. `play` makes calls at their frames, and expects when and what
 * they answer.
 */
function queueOf(t, write, { endsAt = 500, ...options } = {}) {
  const retry = { delayMs: 100, jitter: 0 };
  const all = { store: memoryStore(), maxAgeMs: 0, metrics: undefined, retry, ...options };
  const queue = new DurableQueue(write, t.options(all));
  const log = [];
  const note = (text) => log.push(`${text}@${t.now}`);
  const call = (frame, method, ...args) =>
    t.at(frame, () =>
      queue[method](...args).subscribe((result) =>
        note(method === 'flush' ? `flush:${result.processed},${result.failed}` : method),
      ),
    );
  t.at(endsAt, () => queue.close());
  return { queue, call, note, logs: (expected) => () => expect(log.join(' ')).toBe(expected) };
}

test('add answers when its commit has ended, and close after the last commit and the store’s close', (t) => {
  const inner = memoryStore();
  const store = slowStore({ put: [5, 5], close: 3 }, inner);
  const { call, logs } = queueOf(t, t.write(Infinity), { store });
  call(0, 'add', 'a');
  call(20, 'add', 'b');
  call(22, 'close');
  t.expect({ writes: 'a@15', aborts: 'a@22' });
  return () => {
    logs('add@15 add@27 close@30')();
    expect(drain(inner)).toBe('ab');
  };
});

test('flush waits for no commitMs or maxAgeMs, nor for what is added after it', (t) => {
  const { call, logs } = queueOf(t, t.write(20), { maxAgeMs: 200 });
  call(1, 'add', 'a');
  call(2, 'flush');
  call(3, 'add', 'b');
  t.expect({ writes: 'a@2 b@213' });
  return logs('add@2 add@13 flush:1,0@22');
});

test('flush ends a back-off', (t) => {
  const { call, logs } = queueOf(t, t.write(5, { a: t.fails(0) }), { store: storeWith('a') });
  call(30, 'flush');
  t.expect({ writes: 'a@0 a@30' });
  return logs('flush:1,0@35');
});

test('status$ begins when the store is open, counts from the call of add, and has the error while retrying', (t) => {
  const write = t.write(5, { a: t.fails(5), b: t.fails(5, { status: 400 }) });
  const store = slowStore({ open: 20 }, storeWith('a'));
  const { queue, note, logs } = queueOf(t, write, { store });
  queue.status$.subscribe({
    next: ({ pending, failed, error }) => note(`${pending},${failed}${error === boom ? '!' : ''}`),
    complete: () => note('|'),
  });
  t.at(200, () => queue.add('b'));
  return logs('1,0@20 1,0!@25 0,0@130 1,0@200 0,1@215 |@500');
});

test('entries$ gives one list for all that changes in a turn, and none while nothing does', (t) => {
  const { queue, note, logs } = queueOf(t, t.write(50), { maxItems: 1, concurrency: 2 });
  queue.entries$.subscribe((entries) => note(`[${entries.map(({ item }) => item).join('')}]`));
  t.at(10, () => [...'abc'].forEach((item) => queue.add(item)));
  return logs('[]@0 [abc]@20 [c]@70 []@120');
});

test('clear aborts a running write at once', (t) => {
  const { call, logs } = queueOf(t, t.write(Infinity), { store: storeWith('a') });
  call(30, 'clear');
  t.expect({ writes: 'a@0', aborts: 'a@30' });
  return logs('clear@30');
});

test('discarding the item that holds up the others has them sent at once', (t) => {
  const write = t.write(0, { ab: t.fails(0) });
  const { queue } = queueOf(t, write, { store: storeWith('ab') });
  let first;
  queue.entries$.subscribe((entries) => (first ??= entries[0]));
  t.at(30, () => queue.discard(first.id));
  t.expect({ writes: 'ab@0 b@30' });
});

describe('tabs', () => {
  const endsAt = 100_000;
  const named = (name, write) => (items, context) => write([name, ...items], context);

  test('one tab sends all tabs’ items in their order, and another’s flush ends its back-off', (t) => {
    const [one, two] = tabsOfOneStore(2);
    const write = t.write(5, { '1ab': t.fails(0) });
    const first = queueOf(t, named(1, write), { store: one, pauseWhen: t.flags('t@0 f@30') });
    const second = queueOf(t, named(2, write), { store: two, pauseWhen: t.flags('t@0 f@40') });
    second.call(1, 'add', 'a');
    first.call(2, 'add', 'b');
    second.call(45, 'flush');
    t.expect({ writes: '1ab@30 1ab@45' });
    return second.logs('add@11 flush:2,0@50');
  });

  for (const [how, giveWay] of [
    ['paused', (t) => ({ pauseWhen: t.flags('t@60') })],
    ['closed', () => ({ endsAt: 60 })],
  ]) {
    test(`a tab that is ${how} gives way at once`, (t) => {
      const [one, two] = tabsOfOneStore(2, storeWith('a'));
      const write = t.write(5, { '1a': t.fails(0) });
      queueOf(t, named(1, write), { store: one, ...giveWay(t) });
      queueOf(t, named(2, write), { store: two });
      t.expect({ writes: '1a@0 2a@60' });
    });
  }

  test('a tab keeps the lease through a slow write, since it says every 10 s that it is alive', (t) => {
    const [one, two] = tabsOfOneStore(2, storeWith('a'));
    const write = t.write(55_000);
    queueOf(t, named(1, write), { store: one, endsAt });
    queueOf(t, named(2, write), { store: two, endsAt });
    t.expect({ writes: '1a@0', aborts: '' });
  });

  test('a tab that falls silent starts no write 20 s after its last word, and is replaced after 30 s', (t) => {
    const [one, two] = tabsOfOneStore(2, storeWith('a'));
    const write = t.write(0, { '1a': Array(9).fill(t.fails(0)) });
    const retry = { delayMs: 7000, maxDelayMs: 7000, jitter: 0 };
    queueOf(t, named(1, write), { store: one, endsAt, retry });
    queueOf(t, named(2, write), { store: two, endsAt });
    t.at(15_000, () => one.freeze());
    t.expect({ writes: '1a@0 1a@7000 1a@14000 1a@21000 1a@28000 2a@40000' });
  });

  test('a tab that finds the disk full is refused after waitMs, and the tab that sends goes on', (t) => {
    const inner = storeWith('abcd');
    const put = (key, data) =>
      t.now < 3500 ? inner.put(key, data) : throwError(() => ({ code: 'ENOSPC' }));
    const [one, two] = tabsOfOneStore(2, { ...inner, put });
    const options = { endsAt: 7000, maxItems: 1, onWarning: () => undefined };
    const write = t.write(2000);
    queueOf(t, named(1, write), { store: one, ...options });
    const { queue } = queueOf(t, write, { store: two, ...options, endsAt: 6500 });
    t.at(5500, () => queue.add('x'));
    t.expect({ writes: '1a@0 1b@2000 1c@4000 1d@6000', drops: ['x overload@5560'] });
  });
});
