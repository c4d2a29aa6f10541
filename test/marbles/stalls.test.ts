import { NEVER } from 'rxjs';
import { batchMapFrom, BatchQueue, RetryableError, waitThenDrop } from '../../src';
import { busy, rejecting, steady } from '../support/receiver';
import { test } from '../support/scenario';

/** Runs `items`, and gives the warnings, each with its frame. */
function warningsOf(t, items, write, options, expected) {
  const warnings = [];
  const onWarning = (warning) => warnings.push({ ...warning, at: t.now });
  t.flow(
    batchMapFrom(items, write, t.options({ sizeOf: () => 5, onWarning, ...options })),
    expected,
  );
  return warnings;
}

describe('a batch that keeps failing', () => {
  test('is warned of at its fifth failure, and then once a window', (t) => {
    const write = t.write(0, { ab: Array(7).fill(t.fails(0, busy)) });
    const warnings = warningsOf(
      t,
      'abc',
      write,
      { maxItems: 2, ...steady() },
      {
        result: 'ac|@12700',
      },
    );
    return () => {
      expect(warnings.map(({ at }) => at)).toEqual([1500, 6500]);
      expect(warnings[0]).toMatchObject({ dropped: 0, heldItems: 3, heldBytes: 15, error: busy });
      expect(warnings[0].message).toMatch(/2 items \(10 bytes\) has failed 5 times.*busy/);
    };
  });

  test("is told apart from a checkpoint's save that does", (t) => {
    const checkpoint = { positionOf: String, save: () => t.fails(0, busy) };
    const expected = { result: 'a@0 #@3100', error: busy };
    const warnings = warningsOf(
      t,
      'a',
      t.write(0),
      { checkpoint, ...steady({ count: 5 }) },
      expected,
    );
    return () => expect(warnings[0].message).toContain('checkpoint.save has failed 5 times');
  });

  for (const [afterMs, warnings] of [
    [10_000, ''],
    [10_001, '0@0'],
  ]) {
    test(`is warned of at once if it is told to wait over 10 s (${afterMs} ms)`, (t) => {
      const write = t.write(0, { a: t.fails(0, new RetryableError('later', { afterMs })) });
      t.flow(batchMapFrom('a', write, t.options()), { result: `a|@${afterMs}`, warnings });
    });
  }
});

describe('work that hangs', () => {
  test('is told of in one warning with the drops of its window', (t) => {
    const write = t.write(Infinity);
    const options = { maxQueuedItems: 0, waitMs: 0, warnEveryMs: 100_000, onWarning: jest.fn() };
    t.flow(waitThenDrop(write, t.options(options)), {
      source: 'ax@0 y@10',
      subs: '^',
      result: '',
      drops: ['x overload@0', 'y overload@10'],
    });
    return () =>
      expect(options.onWarning.mock.lastCall[0].message).toBe(
        'waitThenDrop dropped 1 (1 overload); 2 in all; ' +
          'waitThenDrop: a write has run for 60000 ms; 1 items (0 bytes) wait',
      );
  });

  test('is warned of once for each write, a minute after it began', (t) => {
    const write = t.write(90_000, { a: 10 });
    t.flow(waitThenDrop(write, t.options({ concurrency: 2 })), {
      source: 'a@0 b@5 c@20000 |@20001',
      subs: '^@0 !@20001',
      result: 'a@10 b@90005 c|@110000',
      warnings: '0@60005 0@80000',
    });
  });

  test('costs a busy stream one timer, and an idle one none', (t) => {
    t.flow(waitThenDrop(t.write(10), t.options()), {
      source: 'abc@0 d@100 |@200',
      subs: '^@0 !@200',
      result: 'a@10 b@20 c@30 d@110 |@200',
      watchdog: '0-30 100-110',
    });
  });

  for (const timeoutMs of [Infinity, 100_000]) {
    test(`is not warned of with a timeoutMs of ${timeoutMs}`, (t) => {
      t.flow(batchMapFrom('a', t.write(90_000), t.options({ timeoutMs })), {
        result: 'a|@90000',
        warnings: '',
        watchdog: '',
      });
    });
  }

  test("is warned of by default when a queue's write waits for that same queue", (t) => {
    const warnings = [];
    const warn = jest.spyOn(console, 'warn');
    warn.mockImplementation((message) => warnings.push(`${message}@${t.now}`));
    const queue = new BatchQueue(() => queue.submit('inner'));
    queue.submit('outer').subscribe();
    return () => {
      warn.mockRestore();
      expect(warnings).toEqual([expect.stringMatching(/a write has run.* 2 items .*@60000$/)]);
    };
  });

  test('is warned of if it is a save', (t) => {
    const checkpoint = { positionOf: String, save: () => NEVER };
    const warnings = warningsOf(t, 'a', t.write(10), { checkpoint }, { result: 'a@10' });
    return () =>
      expect(warnings).toMatchObject([
        { at: 60_010, dropped: 0, message: expect.stringContaining('checkpoint.save has run') },
      ]);
  });

  test('is warned of if it is an onDrop', (t) => {
    const write = rejecting('a', t.write(10));
    const warnings = warningsOf(t, 'a', write, { onDrop: () => NEVER }, { result: 'a@10' });
    return () =>
      expect(warnings.map(({ message, at }) => [at, message])).toEqual([
        [10, 'batchMapFrom dropped 1 (1 failed); 1 in all; the latest error: bad a'],
        [60_010, 'batchMapFrom: onDrop has run for 60000 ms; 0 items (0 bytes) wait'],
      ]);
  });
});
