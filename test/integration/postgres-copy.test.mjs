import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { installExample } from './support/install.mjs';
import { startPostgres } from './support/postgres.mjs';
import { peakMb, startNode, until, untilPrinted } from './support/processes.mjs';

const HEAP_MB = 64;
const example = installExample('postgres-copy');
const pg = createRequire(join(example, 'copy.js'))('pg');
let server;

async function open(database) {
  const client = new pg.Client(server.url(database)).on('error', () => {});
  await client.connect();
  return client;
}

async function sql(database, text, values) {
  const client = await open(database);
  return (await client.query(text, values).finally(() => client.end())).rows;
}

async function checksum(database, table) {
  const [sums] = await sql(
    database,
    `select count(*)::int as rows, sum(bytes)::float8 as bytes,
            md5(string_agg(md5, '' order by md5)) as md5
     from (
       select octet_length(text) as bytes, md5(text)
       from (select row(t.*)::text as text from public.${pg.escapeIdentifier(table)} t offset 0) texts
       offset 0
     ) rows`,
  );
  return sums;
}

function copyBetween(t, from, to, ...args) {
  return startNode(t, HEAP_MB, join(example, 'copy.js'), ['--from', from, '--to', to, ...args]);
}

const copy = (t, ...args) => copyBetween(t, server.url('source'), server.url('target'), ...args);

/** A URL that carries settings, given as `name=value`. */
function urlWith(database, ...settings) {
  const options = settings.map((setting) => `-c ${setting}`).join(' ');
  return `${server.url(database)}?options=${encodeURIComponent(options)}`;
}

async function assertRefused(run, message) {
  assert.equal(await run.ended, 1, run.output);
  assert.match(run.output, message);
  assert.doesNotMatch(run.output, /: copied/);
}

/** The target has no primary key, so a row that is written twice shows in the checksum. */
async function emptyTarget(schema = 'create table documents (id int8, body text)') {
  await sql('postgres', 'drop database if exists target with (force)');
  await sql('postgres', 'create database target');
  await sql('target', schema);
}

let documents;
let letters;
async function assertCopied(run, table = 'documents') {
  assert.equal(await run.ended, 0, run.output);
  assert.deepEqual(await checksum('target', table), { documents, letters }[table]);
}

const lockWaiters = async () =>
  (await sql('target', 'select from pg_locks where not granted')).length;

/** Starts a copy, and holds one of its writes in mid-statement until `gate` ends. */
async function copyUpToGate(t) {
  await emptyTarget('create table letters (id int8, body text)');
  await sql(
    'target',
    `create function gate() returns trigger language plpgsql
       as 'begin perform pg_advisory_xact_lock_shared(1); return new; end';
     create trigger gate before insert on letters
       for each row when (new.id = 7 * 59830) execute function gate()`,
  );
  const gate = await open('target');
  t.after(() => gate.end());
  await gate.query('select pg_advisory_lock(1)');
  const run = copy(t, 'letters');
  await untilPrinted(run, 'slices for each reader');
  await until('a write reaches the gate', async () => {
    const { rowCount } = await gate.query(
      `select from pg_locks where locktype = 'advisory' and not granted`,
    );
    return rowCount;
  });
  await until('the other readers are well under way', async () => {
    const [{ rows }] = await sql('target', 'select count(*)::int as rows from letters');
    return rows > 10_000;
  });
  return { run, gate };
}

const slicesOf = ({ output }) => /each reader: (.*)/.exec(output)[1].split(', ').map(Number);
const sum = (numbers) => numbers.reduce((a, b) => a + b);

before(async () => {
  server = await startPostgres();
  await sql('postgres', 'alter role test set default_toast_compression = lz4');
  await sql('postgres', 'create database source');
  // Nearly all the bytes lie in the last hundredth of the keys, and some small rows among them.
  await sql(
    'source',
    `create table documents (id int8 primary key, body text);
     insert into documents
     select 7 * n, rpad('', case when n <= 59700 or n % 3 = 0 then 100 + n % 400
                                 else 1320000 - n % 7 * 1000 end, md5(n::text))
     from generate_series(1, 60000) n`,
  );
  // The same keys in an eighth of the bytes, for the tests that are not about memory.
  await sql(
    'source',
    `create table letters (id int8 primary key, body text);
     insert into letters select id, left(body, 100000) from documents`,
  );
  letters = await checksum('source', 'letters');
  documents = await checksum('source', 'documents');
  assert.ok(documents.bytes > 4 * HEAP_MB * 2 ** 20);
});
after(() => server?.remove());

test('a skewed table of four times the heap is split evenly and copied exactly', async (t) => {
  await emptyTarget();
  const run = copy(t, 'documents');
  await assertCopied(run);
  const slices = slicesOf(run);
  assert.equal(slices.length, 4);
  assert.ok(Math.max(...slices) <= Math.ceil((1.05 * sum(slices)) / 4), `${slices}`);
  t.diagnostic(
    `${documents.rows} rows, ${Math.round(documents.bytes / 1e6)} MB, md5 ${documents.md5}, ` +
      `slices ${slices}, peak RSS ${peakMb(run)} MB`,
  );
});

for (const [ending, signal] of [
  ['restart', 'SIGINT'],
  ['crash', 'SIGQUIT'],
]) {
  test(`the copy rides out a database ${ending} in mid-run`, async (t) => {
    const { run } = await copyUpToGate(t);
    await server.stop(signal);
    await server.launch();
    await assertCopied(run, 'letters');
    assert.match(run.output, /resuming/);
  });
}

test('a write that loses only its own connection is retried without a new plan', async (t) => {
  const { run, gate } = await copyUpToGate(t);
  await gate.query(
    `select pg_terminate_backend(pid, 10000) from pg_locks where locktype = 'advisory' and not granted`,
  );
  await gate.end();
  await assertCopied(run, 'letters');
  assert.doesNotMatch(run.output, /resuming/);
});

test('after kill -9 a new run waits for the last write, then copies only the rest', async (t) => {
  const { run: killed, gate } = await copyUpToGate(t);
  assert.equal(await killed.stop('SIGKILL'), 'SIGKILL');
  const resumed = copy(t, '--readers', '3', 'letters');
  await until('the new run waits for the held write', async () => (await lockWaiters()) === 2);
  await gate.end();
  await assertCopied(resumed, 'letters');
  assert.ok(sum(slicesOf(resumed)) < sum(slicesOf(killed)));

  await t.test('and a run after that copies nothing', (t) =>
    assertCopied(copy(t, 'letters'), 'letters'),
  );
});

test('a write moves rows and checkpoint together, once, and only under the latest claim', async (t) => {
  const load = (file) => import(pathToFileURL(join(example, file)));
  const { connect, describeTable } = await load('database.js');
  const { claimTable, writeRows } = await load('target.js');
  await emptyTarget('create table notes (id int check (id <> 3))');
  const database = connect('target', server.url('target'), 1);
  t.after(() => database.pool.end());
  const table = await describeTable(database, 'notes');
  const claim = await claimTable(table);
  const write = (key) => writeRows(table, claim, { start: 1n }, [{ key, text: `(${key})` }]);

  await write(2);
  await write(2);
  await assert.rejects(write(3), /violates check constraint/);
  assert.equal((await claimTable(table)).copied, '{[1,2]}');
  await assert.rejects(write(4), /Another run has taken over public.notes/);
  assert.deepEqual(await sql('target', 'select id from notes'), [{ id: 2 }]);
});

test('odd names and values stay data', async (t) => {
  const names = [`a"; drop table documents; --`, `It's 表.$1`, 'text', 'claim', 'empty'];
  const schema = names
    .map(
      (name) => `create table public.${pg.escapeIdentifier(name)} (
        t text, "the ""key""" int8 primary key generated always as identity, key bytea,
        slice jsonb, list text[], at timestamptz, ratio float8,
        size int generated always as (length(t)) stored)`,
    )
    .join(';');
  await emptyTarget(schema);
  await sql('source', schema);
  await sql('postgres', `alter database source set DateStyle = 'SQL, DMY'`);
  const texts = [`'); drop table documents; --`, '"\\,(){}\n\t', 'NULL', '', null, ' 🦀 '];
  const keys = [-(2n ** 63n), -1n, 0n, 2n ** 53n + 1n, 2n ** 63n - 2n, 2n ** 63n - 1n];
  for (const name of names.slice(0, -1)) {
    await sql(
      'source',
      `insert into public.${pg.escapeIdentifier(name)} overriding system value
       select t, k, '\\x00ff5c', to_jsonb(t), array[t, null], '2024-03-04 05:06:07.891011Z', 0.1::float8 + 0.2
       from unnest($1::text[], $2::int8[]) as given (t, k)`,
      [texts, keys],
    );
  }
  const run = copy(t, ...names);
  assert.equal(await run.ended, 0, run.output);
  await sql('postgres', 'alter database source reset DateStyle');
  for (const name of names) {
    const copied = await checksum('target', name);
    assert.deepEqual(copied, await checksum('source', name));
    assert.equal(copied.rows, name === 'empty' ? 0 : texts.length);
  }
});

test('what cannot be copied is named, and the exit code says so', async (t) => {
  await sql(
    'source',
    `create table keyless (id int); create table swapped (id int primary key, a text, b text);
     create table refused (id int primary key); insert into refused values (1)`,
  );
  await emptyTarget(
    `create table keyless (id int); create table swapped (id int, b text, a text);
     create table refused (id int check (id > 1))`,
  );
  for (const [args, message] of [
    [['absent'], /The source has no table "absent"/],
    [['documents'], /The target has no table "documents"/],
    [['keyless'], /public.keyless needs a primary key of one integer column/],
    [['swapped'], /has \(id integer, a text, b text\), but its target has \(id integer, b text/],
    [['refused'], /violates check constraint/],
    [['--readers', '0', 'refused'], /Usage/],
  ]) {
    await assertRefused(copy(t, ...args), message);
  }
});

test('no setting of the database or the URL alters a value', async (t) => {
  const schema = `create table spelled (
    id int primary key, day date, at timestamptz, span interval, ratio float8, raw bytea,
    list text[], part xml, word text)`;
  await emptyTarget(schema);
  await sql(
    'source',
    `${schema}; insert into spelled values (1, '2024-02-03', '2024-02-03 04:05Z',
       '-1 day -2 hours', 0.1::float8 + 0.2, '\\x00ff', array['a', null], 'a<b/>', 'é')`,
  );
  await sql('postgres', `alter database source set DateStyle = 'SQL, DMY'`);
  const from = urlWith(
    'source',
    'IntervalStyle=sql_standard',
    'extra_float_digits=0',
    'TimeZone=Asia/Kolkata',
    'bytea_output=escape',
    'quote_all_identifiers=on',
  );
  const to = urlWith('target', 'array_nulls=off', 'xmloption=document', 'client_encoding=LATIN1');
  const run = copyBetween(t, from, to, 'spelled');
  const code = await run.ended;
  await sql('postgres', 'alter database source reset DateStyle');
  assert.equal(code, 0, run.output);
  assert.deepEqual(await checksum('target', 'spelled'), await checksum('source', 'spelled'));
});

test('a table whose policy hides rows from the role is refused', async (t) => {
  await emptyTarget('create table guarded (id int)');
  await sql(
    'source',
    `create table guarded (id int primary key); insert into guarded select generate_series(1, 10);
     alter table guarded enable row level security; create policy few on guarded using (id <= 3);
     create role reader; grant select on guarded to reader`,
  );
  const run = copyBetween(t, urlWith('source', 'role=reader'), server.url('target'), 'guarded');
  await assertRefused(run, /row-level security policy for table "guarded"/);
  assert.deepEqual(await sql('target', 'select from guarded'), []);
});

test('each row of inheriting and partitioned tables arrives once, in its own table', async (t) => {
  const schema = `
    create table parent (id int primary key);
    create table child (primary key (id)) inherits (parent);
    create table whole (id int primary key) partition by range (id);
    create table low partition of whole for values from (0) to (2);
    create table high partition of whole default`;
  await emptyTarget(schema);
  await sql(
    'source',
    `${schema}; insert into parent values (1); insert into child values (1), (2);
     insert into whole values (1), (2), (3)`,
  );
  const run = copy(t, 'child', 'parent', 'whole');
  assert.equal(await run.ended, 0, run.output);
  await assertRefused(copy(t, 'low'), /The target's public.low already has rows/);
  const places = `select tableoid::regclass::text, id from parent
                  union all select tableoid::regclass::text, id from whole order by 1, 2`;
  assert.deepEqual(await sql('target', places), await sql('source', places));
});

test('a target that would not hold exactly the source’s rows is never called copied', async (t) => {
  const cases = {
    viewed: /The target's public.viewed is a view/,
    filled: /The target's public.filled already has rows/,
    triggered: /public.triggered is not an exact copy: its values differ/,
    computed: /public.computed is not an exact copy: its values differ/,
    ruled: /public.ruled is not an exact copy: its row count is 0, not 2/,
  };
  await emptyTarget(
    `create table filled (id int, n int); insert into filled values (9, 9);
     create view viewed as table filled;
     create table triggered (like filled);
     create function zero() returns trigger language plpgsql as 'begin new.n = 0; return new; end';
     create trigger zero before insert on triggered for each row execute function zero();
     create table computed (id int, n int generated always as (id) stored);
     create table ruled (like filled);
     create rule elsewhere as on insert to ruled do instead insert into filled values (new.*)`,
  );
  for (const [name, message] of Object.entries(cases)) {
    await sql(
      'source',
      `create table ${name} (id int primary key, n int); insert into ${name} values (1, 5), (2, 6)`,
    );
    await assertRefused(copy(t, name), message);
  }
});

test('a target that was emptied behind its checkpoints is refused, and the advice mends it', async (t) => {
  await emptyTarget('create table emptied (id int)');
  await sql('source', 'create table emptied (id int primary key); insert into emptied values (1)');
  assert.equal(await copy(t, 'emptied').ended, 0);
  await sql('target', 'truncate emptied');
  await assertRefused(copy(t, 'emptied'), /row count is 0, not 1.*copy_checkpoints/);
  await sql('target', 'delete from copy_checkpoints');
  assert.equal(await copy(t, 'emptied').ended, 0);
  assert.deepEqual(await sql('target', 'table emptied'), [{ id: 1 }]);
});
