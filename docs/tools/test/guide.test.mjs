// Runs each sample of the guide as it is printed, under each fault that its guarantees name.
import assert from 'node:assert/strict';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { after, describe, test } from 'node:test';
import FakeTimers from '@sinonjs/fake-timers';
import { from, of, Subject, timer } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { receiver } from '../receiver.mjs';
import { recipe } from '../recipes.mjs';
import { folder, samples } from '../samples.mjs';

const numbers = (count, first = 0) => Array.from({ length: count }, (_, at) => first + at);
const never = () => new Promise(() => {});

const loaded = new Set();
async function sample(name) {
  loaded.add(name);
  return (await recipe(name))[name];
}

after(() => {
  const guide = samples.filter(({ place }) => place.startsWith('docs/guide.md'));
  // One is a whole program, which test/integration/outbox-cli.test.mjs runs.
  assert.equal(loaded.size + 1, guide.length, 'Each sample of the guide needs a test');
});

/** Stops the clock for the length of a test. */
function virtualClock(t) {
  const toFake = ['Date', 'setInterval', 'clearInterval', 'setTimeout', 'clearTimeout'];
  const clock = FakeTimers.install({ toFake });
  t.after(() => clock.uninstall());
  return clock;
}

/** Gives a function that lists the warnings so far. */
function warnings(t) {
  const { mock } = t.mock.method(console, 'warn', () => {});
  return () => mock.calls.map((call) => call.arguments[0]);
}

/** Takes the place of `fetch` on a virtual clock. `answer(number)` gives a Response's options. */
function virtualServer(t, answer) {
  const server = { starts: [], accepted: [] };
  t.mock.method(globalThis, 'fetch', async (_, { body }) => {
    const response = new Response(null, await answer(server.starts.push(Date.now())));
    if (response.ok) server.accepted.push(...JSON.parse(body));
    return response;
  });
  return server;
}

describe('Load a file or cursor, and resume', () => {
  test('no row is skipped when a write fails behind later ones', async (t) => {
    warnings(t);
    const [copyRows, linesAfter] = [await sample('copyRows'), await sample('linesAfter')];
    const file = join(folder, 'rows.txt');
    writeFileSync(file, numbers(6000, 1).join('\n'));
    const stored = new Set();
    let savedId = 0;
    let crash;
    const crashed = new Promise((_, reject) => (crash = () => reject(new Error('crash'))));
    const db = {
      rowsAfter: (id) => linesAfter(file, id),
      async insert(rows) {
        if (rows.some(({ id }) => id === 1001) && stored.size < 3000) await crashed;
        for (const { text } of rows) stored.add(text);
        if (stored.size >= 3000) crash();
      },
      saveProgress: async (id) => void (savedId = id),
    };
    await assert.rejects(copyRows(db, savedId), /crash/);
    assert.ok(savedId <= 1000, `${savedId} was saved`);
    await copyRows(db, savedId);
    assert.deepEqual([stored.size, savedId], [6000, 6000]);
  });

  test('five batches and a row are held at most, while the database hangs', async (t) => {
    const copyRows = await sample('copyRows');
    const clock = virtualClock(t);
    let read = 0;
    async function* rowsAfter() {
      for (;;) yield { id: ++read };
    }
    void copyRows({ rowsAfter, insert: never, saveProgress: assert.fail }, 0);
    for (let turn = 0; turn < 50; turn++) await clock.tickAsync(1);
    assert.ok(read >= 5000 && read <= 5001, `${read} rows were read`);
  });
});

describe('Answer each request after its commit', () => {
  const refusal = (code) => Object.assign(new Error('refused'), { code });

  test('201 comes only after the commit', async (t) => {
    const statusOfSaving = await sample('statusOfSaving');
    const clock = virtualClock(t);
    const statusOf = statusOfSaving(() => new Promise((commit) => setTimeout(commit, 500)));
    const answer = statusOf({}).then((status) => [status, Date.now() >= 500]);
    await clock.tickAsync(1000);
    assert.deepEqual(await answer, [201, true]);
  });

  test('bad rows get 422 alone, even 300 in a row', async () => {
    const stored = [];
    const statusOf = (await sample('statusOfSaving'))(async (rows) => {
      if (rows.some(({ n }) => n >= 1 && n <= 300)) throw refusal('23514');
      stored.push(...rows.map(({ n }) => n));
    });
    const statuses = await Promise.all(numbers(302).map((n) => statusOf({ n })));
    assert.deepEqual(statuses, [201, ...Array(300).fill(422), 201]);
    assert.deepEqual(stored, [0, 301]);
  });

  test('requests get 503 in an outage', async () => {
    const down = () => Promise.reject(refusal('ECONNREFUSED'));
    const statusOf = (await sample('statusOfSaving'))(down);
    assert.deepEqual(await Promise.all([statusOf({}), statusOf({})]), [503, 503]);
  });

  test('requests get 503 in an overload', async (t) => {
    const statusOf = (await sample('statusOfSaving'))(never);
    const clock = virtualClock(t);
    const row = { text: 'x'.repeat(2 ** 20) };
    const statuses = [];
    for (let n = 0; n < 50; n++) void statusOf(row).then((status) => statuses.push(status));
    await clock.tickAsync(100);
    // Each row is a little over 1 MiB, so 31 fit in the budget.
    assert.deepEqual(statuses, Array(19).fill(503));
  });
});

describe('Ship logs through an outage', () => {
  const line = (n) => ({ level: n % 20 ? 'info' : 'error', text: `${n}` });
  const isError = ({ level }) => level === 'error';

  async function ship(t, answer) {
    const shipLogs = await sample('shipLogs');
    const lines$ = new Subject();
    const rig = { clock: virtualClock(t), warned: warnings(t), ...virtualServer(t, answer) };
    return { ...rig, lines$, done: shipLogs(lines$, '/logs') };
  }

  for (const status of [503, 429]) {
    test(`errors outlast an hour of ${status}, in order, and the lines lost are warned of`, async (t) => {
      const answer = () => ({ status: Date.now() < 3_600_000 ? status : 200 });
      const { clock, lines$, done, accepted, warned } = await ship(t, answer);
      const lines = numbers(65_000).map(line);
      from(lines).subscribe((each) => lines$.next(each));
      await clock.tickAsync(3_660_000);
      lines$.complete();
      await done;
      assert.deepEqual(accepted.filter(isError), lines.filter(isError));
      assert.equal(accepted.length, 60_000);
      assert.match(warned().join(), /; 5000 in all/);
    });
  }

  for (const status of [400, 401]) {
    test(`a batch that gets ${status} is dropped with a warning, and shipping goes on`, async (t) => {
      const answer = (number) => ({ status: number === 1 ? status : 200 });
      const { clock, lines$, done, accepted, warned } = await ship(t, answer);
      lines$.next(line(1));
      await clock.tickAsync(1000);
      lines$.next(line(2));
      lines$.complete();
      await done;
      assert.deepEqual(accepted, [line(2)]);
      assert.match(warned().join(), new RegExp(`dropped 1 .*HTTP ${status}`));
    });
  }

  test('shutting down takes 10 s when the server hangs, and warns of what is lost', async (t) => {
    const { clock, lines$, done, warned } = await ship(t, never);
    const endedAt = done.then(Date.now);
    lines$.next(line(1));
    lines$.complete();
    await clock.tickAsync(60_000);
    assert.equal(await endedAt, 10_000);
    assert.match(warned().join(), /1 unconfirmed/);
  });
});

describe('Ship logs through a restart', () => {
  const lines = numbers(8000).map((n) => `${n}`.padEnd(1000));
  const spoolOf = (maxStoredBytes) => ({
    folder: mkdtempSync(join(folder, 'outbox-')),
    maxStoredBytes,
  });
  const linesIn = (bodies) => bodies.flatMap((body) => JSON.parse(body));

  test('a stop in an outage releases the input, and the next run sends what was stored first', async (t) => {
    const warned = warnings(t);
    const spoolLogs = await sample('spoolLogs');
    const [spool, input, stop] = [spoolOf(2 ** 20), new PassThrough(), new AbortController()];
    const down = await receiver(t, () => {
      stop.abort();
      return 503;
    });
    input.write('one\ntwo\n');
    await spoolLogs(input, down.url, spool, stop.signal);
    assert.ok(input.destroyed);
    assert.match(warned().at(-1), /left in its store; 2 items/);

    const { url, accepted } = await receiver(t);
    await spoolLogs(Readable.from([Buffer.from('three\n')]), url, spool);
    assert.deepEqual(linesIn(accepted), ['one', 'two', 'three']);
  });

  test('a full store slows the input, and drops nothing', async (t) => {
    warnings(t);
    const spoolLogs = await sample('spoolLogs');
    let read = 0;
    let readInOutage;
    function* chunks() {
      while (read < lines.length) yield Buffer.from(`${lines[read++]}\n`);
    }
    const { url, accepted } = await receiver(t, (_, number) => {
      if (number <= 5) readInOutage = read;
      return number < 5 ? 503 : 200;
    });
    const spool = spoolOf(2 ** 20);
    await spoolLogs(Readable.from(chunks()), url, spool);
    assert.ok(readInOutage < lines.length, `${readInOutage} lines were read`);
    assert.deepEqual(linesIn(accepted), lines);
  });
});

describe('Call a rate-limited API', () => {
  test('no second has over 5 requests, retries included, and a 429 holds back all', async (t) => {
    const syncContacts = await sample('syncContacts');
    const clock = virtualClock(t);
    const busy = { status: 429, headers: { 'retry-after': '7' } };
    const answer = (number) => (number === 5 ? busy : { status: number % 4 ? 200 : 503 });
    const { starts, accepted } = virtualServer(t, answer);
    const contacts = numbers(1000).map((id) => ({ id }));
    const done = Promise.all([syncContacts(contacts, '/a'), syncContacts(contacts, '/b')]);
    for (let second = 0; second < 30; second++) await clock.tickAsync(1000);
    await done;
    assert.deepEqual([accepted.length, starts.length], [2000, 27]);
    assert.equal(starts[5] - starts[4], 7000);
    for (const at of numbers(22)) assert.ok(starts[at + 5] - starts[at] >= 1000, `${starts}`);
  });
});

describe('A burst, once it has gone quiet', () => {
  test('a change waits 100 ms after the last, or 2 s, and quiet emits nothing', async () => {
    const bursts = await sample('bursts');
    new TestScheduler(assert.deepEqual).run(({ cold, expectObservable }) => {
      expectObservable(bursts(cold('a 49ms b 5s |'))).toBe('150ms x 4900ms |', { x: ['a', 'b'] });
      expectObservable(bursts(timer(0, 90)), '2010ms !').toBe('2s x', { x: numbers(23) });
      expectObservable(bursts(of('a', 'b'))).toBe('(x|)', { x: ['a', 'b'] });
    });
  });
});
