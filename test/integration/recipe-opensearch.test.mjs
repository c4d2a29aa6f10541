// The manual's Elasticsearch recipe against a real OpenSearch, with that project's client.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { installDocsTools } from './support/install.mjs';
import { startOpenSearch } from './support/opensearch.mjs';

installDocsTools();
const { OpenSearchClient } = await import('../../docs/tools/clients.mjs');
const { deliver, recipe } = await import('../../docs/tools/recipes.mjs');
const { bulkLimits, bulkWrite, openSearch } = await recipe('bulkWrite');

const server = await startOpenSearch({ 'http.max_content_length': '100kb' });
const client = new OpenSearchClient({ node: server.url, requestTimeout: 120_000 });
after(() => client.close().then(server.remove));

const docs = (count, source = {}) =>
  Array.from({ length: count }, (_, at) => ({ id: `${at}`, source }));

const send = (items, index, action, options) =>
  deliver(items, bulkWrite(openSearch(client, index), action), { ...bulkLimits, ...options });

async function countIn(index) {
  await client.indices.refresh({ index });
  return (await client.count({ index })).body.count;
}

/** The error that ends a delivery. Had its documents been rejected, there would be none. */
const failsWith = (delivery, type) =>
  assert.rejects(delivery, { message: `some documents failed: ${type}` });

const block = (index, name, isOn) =>
  client.indices.putSettings({ index, body: { [`index.blocks.${name}`]: isOn } });

test('every document is stored, but for those that are themselves at fault', async () => {
  const properties = { n: { type: 'long' } };
  await client.indices.create({ index: 'mixed', body: { mappings: { properties } } });
  const items = docs(200, { n: 1, text: 'x'.repeat(1000) });
  items.splice(10, 0, { id: 'not a number', source: { n: 'secret' } });
  items.splice(90, 0, { id: 'long id'.padEnd(513), source: {} });
  items.splice(150, 0, { id: 'huge', source: { text: 'x'.repeat(110_000) } });

  const drops = await send(items, 'mixed', 'index');
  assert.deepEqual(
    drops.map(({ item, reason, error }) => [
      item.id.trim(),
      reason,
      error.statusCode ?? error.message,
    ]),
    [
      ['not a number', 'failed', 'mapper_parsing_exception'],
      ['long id', 'failed', 400],
      ['huge', 'failed', 413],
    ],
  );
  assert.equal(await countIn('mixed'), 200);
});

test('a data stream takes create, and a document sent again is stored once', async () => {
  const body = { index_patterns: ['logs'], data_stream: {} };
  await client.indices.putIndexTemplate({ name: 'logs', body });
  const source = { '@timestamp': 1 };
  assert.deepEqual(await send(docs(3, source), 'logs', 'create'), []);
  assert.deepEqual(await send(docs(5, source), 'logs', 'create'), []);
  assert.equal(await countIn('logs'), 5);
  await failsWith(send(docs(1, source), 'logs', 'index'), 'illegal_argument_exception');
});

test('a write block, a closed index or a bad name is an error, and no document is blamed', async () => {
  await client.indices.create({ index: 'blocked' });
  await block('blocked', 'write', true);
  await failsWith(send(docs(2), 'blocked', 'index'), 'cluster_block_exception');
  await client.indices.close({ index: 'blocked' });
  await failsWith(send(docs(2), 'blocked', 'index'), 'index_closed_exception');
  await failsWith(send(docs(2), 'CAPITALS', 'index'), 'invalid_index_name_exception');
});

test('an alias with no write index is an error, and no document is blamed', async () => {
  for (const index of ['old', 'new']) {
    await client.indices.create({ index, body: { aliases: { both: {} } } });
  }
  await failsWith(send(docs(2), 'both', 'index'), 'illegal_argument_exception');
});

test('a missing ingest pipeline is an error, and no document is blamed', async () => {
  const settings = { 'index.default_pipeline': 'missing' };
  await client.indices.create({ index: 'piped', body: { settings } });
  await failsWith(send(docs(2), 'piped', 'index'), 'illegal_argument_exception');
});

test('the limit on shards is an error, and no document is blamed', async (t) => {
  const limitShards = (limit) =>
    client.cluster.putSettings({ body: { transient: { 'cluster.max_shards_per_node': limit } } });
  await limitShards(1);
  t.after(() => limitShards(null));
  await failsWith(send(docs(2), 'one-too-many', 'index'), 'validation_exception');
});

test('the block of a full disk is waited out, for more than three retries', async () => {
  await client.indices.create({ index: 'full' });
  await block('full', 'read_only_allow_delete', true);
  const write = bulkWrite(openSearch(client, 'full'), 'index');
  let attempts = 0;
  async function unblockingLate(...args) {
    if (++attempts === 6) await block('full', 'read_only_allow_delete', null);
    return write(...args);
  }
  assert.deepEqual(await deliver(docs(3), unblockingLate, bulkLimits), []);
  assert.deepEqual([attempts, await countIn('full')], [6, 3]);
});

test("the signal aborts the client's request", async () => {
  const controller = new AbortController();
  const request = openSearch(client, 'mixed')([{ index: {} }, {}], controller.signal);
  controller.abort();
  await assert.rejects(request, { name: 'RequestAbortedError' });
});
