import { map, mergeMap, throwError, timer } from 'rxjs';
import { AdaptiveLimiter, BatchMetrics, RateLimiter, RetryableError } from '../../src';
import { memoryStore } from '../../src/outbox';
import { Disk } from '../outbox/Disk';
import { drain, outbox, slowStore, storeWith } from '../support/outbox';
import { boom, test } from '../support/scenario';

/** An `onStored`, and a check of its log for the end of time. */
function storedLog(t, expected) {
  const log = [];
  const onStored = (items) => log.push(`${items.join('')}@${t.now}`);
  return [onStored, () => expect(log.join(' ')).toBe(expected)];
}

describe('commits', () => {
  test('a group is committed commitMs after its first item, and then waits maxAgeMs for a batch', (t) => {
    const [onStored, check] = storedLog(t, 'ab@10 c@110');
    t.flow(outbox(t, t.write(5), { onStored, maxAgeMs: 20 }), {
      source: 'a@0 b@9 c@100 |@500',
      subs: '^@0 !@500',
      result: 'a@35 c@135 |@500',
      writes: 'ab@30 c@130',
      timers: '0-30 100-130',
    });
    return check;
  });

  test('a commit does not wait for an earlier one, but is reported and written after it', (t) => {
    const [onStored, check] = storedLog(t, 'a@110 b@110');
    t.flow(outbox(t, t.write(0), { store: slowStore({ put: [100, 5] }), onStored }), {
      source: 'a@0 b@20 |@500',
      subs: '^@0 !@500',
      result: 'a@110 |@500',
      writes: 'ab@110',
    });
    return check;
  });

  test('flushOn commits at once, and what it commits does not wait for maxAgeMs', (t) => {
    const options = { store: slowStore({ put: 3 }), flushOn: t.hot('x@2 x@4'), maxAgeMs: 1000 };
    t.flow(outbox(t, t.write(0), options), {
      source: 'a@0 b@3 |@500',
      subs: '^@0 !@500',
      result: 'a@5 b@7 |@500',
      writes: 'a@5 b@7',
    });
  });

  test('flushOn also has a record sent that is still being read back', (t) => {
    const store = slowStore({ get: 20 }, storeWith('a'));
    t.flow(outbox(t, t.write(0), { store, flushOn: t.hot('x@15'), maxAgeMs: 1000 }), {
      source: 'b@0 |@500',
      subs: '^@0 !@500',
      result: 'a@20 |@500',
      writes: 'ab@20',
    });
  });

  test('records of earlier runs are written at once and in order, however the store lists them', (t) => {
    const inner = storeWith('a', 'b', 'c');
    const store = { ...inner, open: () => inner.open().pipe(map(([a, b, c]) => [b, c, a])) };
    t.flow(outbox(t, t.write(0), { store, maxAgeMs: 100 }), {
      source: '|@500',
      subs: '^@0 !@500',
      result: 'a@0 |@500',
      writes: 'abc@0',
    });
  });

  test('items wait for the store to open, and go after those of earlier runs', (t) => {
    const store = slowStore({ open: 50, put: 1 }, storeWith('ab', 'c'));
    t.flow(outbox(t, t.write(0), { store, maxAgeMs: 100 }), {
      source: 'd@0 |@500',
      subs: '^@0 !@500',
      result: 'a@50 d@151 |@500',
      writes: 'abc@50 d@151',
    });
  });

  test('each item is done when its own write is, whatever those stored with it do', (t) => {
    const store = storeWith('a', 'bc', 'de');
    const write = t.write(10, { a: Infinity, e: Infinity });
    t.flow(outbox(t, write, { store, maxItems: 1, concurrency: 2 }), {
      source: '',
      subs: '^@0 !@100',
      unsub: '!@100',
      result: 'b@10 c@20 d@30',
    });
    return () => expect(drain(store)).toBe('ae');
  });
});

describe('endings', () => {
  test('after the source, an outbox completes once all is written and its store is closed', (t) => {
    t.flow(outbox(t, t.write(10), { store: slowStore({ delete: 2, close: 3 }), maxAgeMs: 99 }), {
      source: 'a@0 |@1',
      subs: '^@0 !@1',
      result: 'a@11 |@16',
      writes: 'a@1',
    });
  });

  test('delivery goes on for graceMs, 5 s by default; then the stream ends as the source did, and the rest is kept', (t) => {
    const store = memoryStore();
    const metrics = new BatchMetrics();
    t.flow(outbox(t, t.write(3000), { store, metrics, maxItems: 1 }), {
      source: 'a@0 b@20 c@40 #@100',
      subs: '^@0 !@100',
      result: 'a@3010 #@5100',
      aborts: 'b@5100',
    });
    return () => {
      expect(metrics.snapshot()).toMatchObject({ submitted: 3, processed: 1, kept: 2 });
      expect(drain(store)).toBe('bc');
    };
  });

  test('graceMs cuts off no commit', (t) => {
    const inner = memoryStore();
    t.flow(outbox(t, t.write(0), { store: slowStore({ put: 50 }, inner), graceMs: 5 }), {
      source: 'a@0 |@1',
      subs: '^@0 !@1',
      result: '|@51',
      writes: '',
    });
    return () => expect(drain(inner)).toBe('a');
  });

  test('unsubscribing aborts the write, commits the open group, drops nothing, and warns of what is left', (t) => {
    const store = memoryStore();
    t.flow(outbox(t, t.write(Infinity), { store }), {
      source: 'a@0 b@20',
      subs: '^@0 !@22',
      unsub: '!@22',
      result: '',
      aborts: 'a@22',
      warnings: '0@22',
    });
    return () => expect(drain(store)).toBe('ab');
  });

  test('a new subscription waits for the last commit of one that was unsubscribed', (t) => {
    const operator = outbox(t, t.write(0), { store: slowStore({ put: 20, close: 5 }) });
    t.flow(operator, { source: 'a@0', subs: '^@0 !@2', unsub: '!@2', result: '' });
    t.flow(operator, { source: '|@100', subs: '^@3 !@100', unsub: '^@3', result: 'a@27 |@105' });
  });

  test("whenFailed 'error' keeps a refused batch for the next start", (t) => {
    const store = memoryStore();
    t.flow(outbox(t, t.write(0, { a: t.fails(5) }), { store }), {
      source: 'a@0 b@12',
      subs: '^@0 !@15',
      result: '#@15',
    });
    return () => expect(drain(store)).toBe('ab');
  });

  test("whenFailed 'drop' deletes a refused batch, and carries on", (t) => {
    const store = memoryStore();
    t.flow(outbox(t, t.write(0, { a: t.fails(5) }), { store, whenFailed: 'drop' }), {
      source: 'a@0 b@12 |@50',
      subs: '^@0 !@50',
      result: 'b@22 |@50',
      drops: ['a failed@15'],
    });
    return () => expect(drain(store)).toBe('');
  });

  test('an outbox retries without end by default, however long it is throttled', (t) => {
    const plain = Array(5).fill(t.fails(0, new RetryableError('', { afterMs: 10 })));
    const busy = t.fails(0, new RetryableError('', { throttled: true, afterMs: 400_000 }));
    const written = [];
    t.hot('a@0')
      .pipe(outbox(t, t.write(0, { a: [...plain, busy] })))
      .subscribe((item) => written.push(`${item}@${t.now}`));
    t.m.scheduler.maxFrames = Infinity;
    return () => expect(written).toEqual(['a@300060']);
  });

  test('a retry.count that is given ends the retries', (t) => {
    const failure = t.fails(0, new RetryableError('', { afterMs: 10 }));
    const options = { whenFailed: 'drop', retry: { count: 1 } };
    t.flow(outbox(t, t.write(0, { a: [failure, failure] }), options), {
      source: 'a@0 |@500',
      subs: '^@0 !@500',
      result: '|@500',
      writes: 'a@10 a@20',
      drops: ['a failed@20'],
    });
  });
});

describe('saving', () => {
  test('what is done is saved within a second, so a crash repeats no more than that', (t) => {
    const disk = new Disk();
    const afterCrash = () => drain(new Disk(disk.records).plainStore());
    t.sample(afterCrash, { 1009: 'ab', 1011: '' });
    t.flow(outbox(t, t.write(0), { store: disk.plainStore(true) }), {
      source: 'a@0 b@500 |@5000',
      subs: '^@0 !@5000',
      result: 'a@10 b@510 |@5000',
      timers: '0-1010',
    });
  });
});

test('a save spares a record that is being appended to, though the commit takes no new block', (t) => {
  const inner = new Disk().plainStore(true);
  const append = (...args) => timer(20).pipe(mergeMap(() => inner.append(...args)));
  t.flow(outbox(t, t.write(0), { store: { ...inner, append, blockBytes: 4096 } }), {
    source: 'a@0 b@990 |@5000',
    subs: '^@0 !@5000',
    result: 'a@10 b@1020 |@5000',
  });
});

describe('stalls', () => {
  test('by default a batch that keeps failing is warned of within 5 s, with its size and the error', (t) => {
    const warnings = [];
    const onWarning = ({ message }) => warnings.push([t.now, message]);
    const options = { whenFailed: undefined, onWarning, graceMs: 0 };
    t.flow(
      outbox(t, () => throwError(() => boom), options),
      {
        source: 'a@0 b@1 |@5000',
        subs: '^@0 !@5000',
        result: '|@5000',
      },
    );
    return () => {
      expect(warnings[0][0]).toBeLessThan(5000);
      expect(warnings[0][1]).toMatch(/batch of 2 .*bytes.*boom/);
    };
  });

  test('a call of the store that hangs is warned of after a minute', (t) => {
    t.flow(outbox(t, t.write(0), { store: slowStore({ put: [70_000] }) }), {
      source: 'a@0 |@80000',
      subs: '^@0 !@80000',
      result: 'a@70010 |@80000',
      warnings: '0@60010',
    });
  });

  test('a store that keeps failing is tried again at least every 10 s', (t) => {
    const inner = memoryStore();
    const put = (...args) => (t.now < 30_000 ? throwError(() => boom) : inner.put(...args));
    t.flow(outbox(t, t.write(0), { store: { ...inner, put } }), {
      source: 'a@0 |@40000',
      subs: '^@0 !@40000',
      result: 'a@32710 |@40000',
    });
  });
});

describe('faults of the store', () => {
  /** A store whose method of this name fails so many times. */
  const failing = (name, times, store = memoryStore()) => ({
    ...store,
    [name]: (...args) => (times-- > 0 ? throwError(() => boom) : store[name](...args)),
  });

  for (const [name, writes, warnings] of [
    ['open', 'ab@700', '0@0 0@2000'],
    ['get', 'ab@700', '0@0 0@2000'],
    ['put', 'b@710', '0@10 0@2000'],
    ['delete', 'a@0 b@10', '0@0 0@2000'],
  ]) {
    test(`a failure to ${name} is warned of, and tried again after 100 ms and twice as long each time`, (t) => {
      const store = failing(name, 3, name === 'put' ? memoryStore() : storeWith('a'));
      t.flow(outbox(t, t.write(0), { store }), {
        source: 'b@0 |@2000',
        subs: '^@0 !@2000',
        result: name === 'put' || name === 'delete' ? `${writes} |@2000` : 'a@700 |@2000',
        writes,
        warnings,
      });
      return () => expect(drain(store)).toBe('');
    });
  }

  test('a store that stays broken holds up the end for graceMs and 300 ms, and what it could not take is reported', (t) => {
    t.flow(outbox(t, t.write(0), { store: failing('put', Infinity), graceMs: 50 }), {
      source: 'a@0 |@20',
      subs: '^@0 !@20',
      result: '#@370',
      drops: ['a failed@370'],
    });
    return () => expect(t.dropErrors).toEqual({ a: boom });
  });

  test('another owner ends the stream at once, and what waited for the store is reported', (t) => {
    const locked = Object.assign(new Error('in use'), { code: 'ELOCKED' });
    const store = slowStore({ open: 30 }, { open: () => throwError(() => locked) });
    t.flow(outbox(t, t.write(0), { store }), {
      source: 'a@0 b@25',
      subs: '^@0 !@30',
      result: '#@30',
      error: locked,
      drops: ['ab failed@30'],
    });
  });

  test("a failure to close gives its error, and the source's is reported in a warning", (t) => {
    const sourceError = new Error('source');
    const warnings = [];
    const options = { store: failing('close', 1), onWarning: (warning) => warnings.push(warning) };
    t.flow(outbox(t, t.write(5), options), {
      source: t.hot('a@0 #@50', {}, sourceError),
      subs: '^@0 !@50',
      result: 'a@15 #@50',
    });
    return () => expect(warnings).toMatchObject([{ error: sourceError }]);
  });
});

test('a collapsed item stays stored until the item that it was merged into is written', (t) => {
  const store = storeWith('a', 'A', 'b');
  const collapseBy = (item) => item.toLowerCase();
  t.flow(outbox(t, t.write(Infinity), { store, collapseBy }), {
    source: '',
    subs: '^@0 !@50',
    unsub: '!@50',
    result: '',
    writes: 'Ab@0',
  });
  return () => expect(drain(store)).toBe('aAb');
});

describe('limiters', () => {
  test('a RateLimiter paces and cuts what an outbox writes, and delays no commit', (t) => {
    const [onStored, check] = storedLog(t, 'd@10 e@30');
    const limiter = new RateLimiter({ items: 2, perMs: 100 });
    t.flow(outbox(t, t.write(0), { store: storeWith('abc'), limiter, onStored }), {
      source: 'd@0 e@20 |@500',
      subs: '^@0 !@500',
      result: 'a@0 c@100 e@200 |@500',
      writes: 'ab@0 cd@100 e@200',
    });
    return check;
  });

  test('what still waits for a limiter when graceMs is over is kept, and leaves no timer', (t) => {
    const store = storeWith('a', 'b');
    const limiter = new RateLimiter({ writes: 1 });
    t.flow(outbox(t, t.write(0), { store, limiter, maxItems: 1, graceMs: 50 }), {
      source: '|@0',
      subs: '^@0 !@0',
      result: 'a@0 |@50',
      timers: '0-50',
    });
    return () => expect(drain(store)).toBe('b');
  });

  test('an AdaptiveLimiter raises the concurrency at which an outbox sends its backlog', (t) => {
    const options = {
      store: storeWith('abcd', 'efgh'),
      limiter: new AdaptiveLimiter(),
      maxItems: 1,
    };
    t.flow(outbox(t, t.write(10), options), {
      source: '|@500',
      subs: '^@0 !@500',
      result: 'a@10 b@20 c@30 d@40 e@50 f@50 g@60 h@60 |@500',
    });
  });
});
