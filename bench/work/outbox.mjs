/**
 * Rows of about 200 B are stored, read back, delivered and deleted, with real syncs. Each group is
 * delivered before the next is stored, so each has a sync of its own.
 */
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EMPTY, firstValueFrom, from, NEVER, startWith, Subject } from 'rxjs';
import { BatchMetrics } from '../../dist/index.mjs';
import { fileStore } from '../../dist/node.mjs';
import { durableBatchMap } from '../../dist/outbox.mjs';
import { liveBytes, timed } from '../meters.mjs';
import { finished, Sink } from './common.mjs';

const GROUPS = 50;
/** The usual warm-up holds a few hundred commits, after which V8 is still compiling their code. */
const WARM_UP_MS = 4000;

// Not in the temporary folder, which is often in memory.
const reports = fileURLToPath(new URL('../../reports', import.meta.url));
mkdirSync(reports, { recursive: true });
const folder = mkdtempSync(join(reports, 'outbox-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
process.on('SIGTERM', () => process.exit());

const makeRows = (count) =>
  Array.from({ length: count }, (_, id) => ({ id, level: 'info', text: 'row '.repeat(40) }));

const outbox = (write, options) =>
  durableBatchMap(write, {
    store: fileStore(folder),
    whenOverloaded: 'error',
    graceMs: Infinity,
    ...options,
  });

const paused = { pauseWhen: NEVER.pipe(startWith(true)), graceMs: 0, onWarning: () => undefined };
const ship = (source, options) => finished(source.pipe(outbox(() => EMPTY, options)));

const timedCommits = ({ cold }, count, pass) =>
  timed(count, pass, cold ? {} : { warmUpMs: WARM_UP_MS });

export const contenders = {
  durableBatchMap({ size, cold }) {
    const rows = makeRows(GROUPS * size);
    const [source, flushOn, results] = [new Subject(), new Subject(), new Subject()];
    let sink;
    source.pipe(outbox((batch) => sink.write(batch), { flushOn })).subscribe(results);
    return timedCommits({ cold }, rows.length, async () => {
      sink = new Sink(size);
      for (let at = 0; at < rows.length; at += size) {
        const written = firstValueFrom(results);
        for (let next = at; next < at + size; next++) source.next(rows[next]);
        flushOn.next();
        await written;
      }
      return sink.delivered;
    }).finally(() => source.complete());
  },

  async sqlite({ size, cold }) {
    const { default: Database } = await import('better-sqlite3');
    const database = new Database(join(folder, 'outbox.db'));
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = FULL');
    database.exec('CREATE TABLE outbox (id INTEGER PRIMARY KEY, line TEXT)');
    const insert = database.prepare('INSERT INTO outbox (line) VALUES (?)');
    const insertAll = database.transaction((lines) => lines.forEach((line) => insert.run(line)));
    const select = database.prepare('SELECT line FROM outbox ORDER BY id').pluck();
    const remove = database.prepare('DELETE FROM outbox');
    const rows = makeRows(GROUPS * size);
    return timedCommits({ cold }, rows.length, async () => {
      const sink = new Sink(size);
      for (let at = 0; at < rows.length; at += size) {
        insertAll(rows.slice(at, at + size).map((row) => JSON.stringify(row)));
        await sink.write(select.all().map((line) => JSON.parse(line)));
        remove.run();
      }
      return sink.delivered;
    });
  },

  /** Opens and closes a folder of `count` rows. */
  async start({ count }) {
    const options = { ...paused, maxStoredBytes: 2 ** 30 };
    const rows = makeRows(50_000);
    for (let made = 0; made < count; made += rows.length) await ship(from(rows), options);
    const pass = async () => {
      const metrics = new BatchMetrics();
      await ship(EMPTY, { ...options, metrics });
      return metrics.snapshot().kept;
    };
    return timed(count, pass, { clock: () => performance.now() });
  },

  /** All the memory of a process whose outbox has opened a full store of small events, and is trying to send. */
  async full() {
    const events = Array.from({ length: 100_000 }, (_, id) => ({ id, type: 'click' }));
    const metrics = new BatchMetrics();
    while (metrics.snapshot().dropped === 0) {
      await ship(from(events), { ...paused, whenOverloaded: 'drop', metrics });
    }
    const writes = new Subject();
    const write = (batch) => (writes.next(batch.length), NEVER);
    const running = NEVER.pipe(outbox(write, { onWarning: () => undefined })).subscribe();
    assert.ok((await firstValueFrom(writes)) > 0);
    const bytes = liveBytes() + process.memoryUsage().arrayBuffers;
    running.unsubscribe();
    return { bytes, limitBytes: 32 * 2 ** 20 };
  },
};
