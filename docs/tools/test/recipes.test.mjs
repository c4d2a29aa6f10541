// Runs the recipes as they stand in the manual. The AWS clients are stubs; the Elasticsearch
// client is the real one, and talks to a stub on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Client } from '@elastic/elasticsearch';
import { from, lastValueFrom } from 'rxjs';
import { batchMap, batchMapFrom } from 'rxjs-batching';
import { samples } from '../samples.mjs';

const MiB = 2 ** 20;
const DAY_MS = 86_400_000;

const recipe = (name) =>
  import(
    pathToFileURL(`${samples.find(({ code }) => code.includes(`function ${name}(`)).stem}.js`)
  );

const { sqsLimits, sqsWrite } = await recipe('sqsWrite');
const { kinesisLimits, kinesisWrite } = await recipe('kinesisWrite');
const { logsLimits, logsWrite } = await recipe('logsWrite');
const { bulkLimits, bulkWrite } = await recipe('bulkWrite');

/** Text that takes `bytes` in UTF-8, and only about half as many characters. */
const text = (bytes) => 'é'.repeat(bytes >> 1) + 'x'.repeat(bytes & 1);

/** An AWS client that notes each command's input, and gives the answers in turn. */
function aws(...answers) {
  const inputs = [];
  async function send({ input }, { abortSignal }) {
    assert.ok(abortSignal instanceof AbortSignal);
    inputs.push(input);
    return answers.shift() ?? {};
  }
  return { inputs, send };
}

async function elasticsearch(t, ...answers) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await buffer(request));
    const { status = 200, items = [] } = answers.shift() ?? {};
    const headers = { 'content-type': 'application/json', 'x-elastic-product': 'Elasticsearch' };
    response.writeHead(status, headers).end(JSON.stringify({ items }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new Client({ node: `http://127.0.0.1:${server.address().port}` });
  t.after(() => client.close().then(() => server.close()));
  return { bodies, client };
}

const sent = (result$) => lastValueFrom(result$, { defaultValue: undefined });

/** Delivers the items, and returns the reason for each that was dropped. */
async function deliver(items, write, limits) {
  const reasons = [];
  const onDrop = (drop) => reasons.push(...drop.items.map(() => drop.reason));
  const options = { maxAgeMs: Infinity, retry: { delayMs: 0 }, onDrop, onWarning() {} };
  await sent(batchMapFrom(items, write, { ...limits, ...options }));
  return reasons;
}

test('an SQS request holds 10 messages or exactly 1 MiB, and a larger message is dropped', async () => {
  const client = aws();
  const sizes = [MiB - 3, 3, MiB - 3, 4, MiB + 1, ...Array(10).fill(1)];
  const reasons = await deliver(sizes.map(text), sqsWrite(client, 'queue'), sqsLimits);
  assert.deepEqual(
    client.inputs.map(({ Entries }) => Entries.map((e) => Buffer.byteLength(e.MessageBody))),
    [[MiB - 3, 3], [MiB - 3], [4, ...Array(9).fill(1)], [1]],
  );
  assert.deepEqual(reasons, ['oversize']);
});

test("SQS gets again only what it failed, and the sender's faults are refused once", async (t) => {
  const client = aws(
    { Failed: [{ Id: '3' }, { Id: '0', SenderFault: true, Code: 'Invalid' }, { Id: '1' }] },
    { Failed: [{ Id: '1' }] },
  );
  const onRefused = t.mock.fn();
  const write = sqsWrite(client, 'queue', onRefused);
  const options = { ...sqsLimits, retry: { delayMs: 0 }, whenOverloaded: 'error' };
  await sent(from('abcd').pipe(batchMap(write, options)));
  assert.deepEqual(
    client.inputs.map(({ Entries }) => Entries.map((e) => e.MessageBody).join('')),
    ['abcd', 'bd', 'd'],
  );
  assert.deepEqual(
    onRefused.mock.calls.map((call) => call.arguments),
    [['a', 'Invalid']],
  );
});

test('a Kinesis request holds 500 records, and its bytes include the partition keys', async () => {
  const client = aws();
  const record = (bytes) => ({ PartitionKey: text(4), Data: new Uint8Array(bytes - 4) });
  const sizes = [MiB - 10, 10, MiB - 10, 11, MiB + 1, ...Array(500).fill(5)];
  const reasons = await deliver(sizes.map(record), kinesisWrite(client, 'arn'), kinesisLimits);
  assert.deepEqual(
    client.inputs.map(({ Records }) => Records.length),
    [2, 1, 500, 1],
  );
  assert.deepEqual(reasons, ['oversize']);
});

test('Kinesis gets again only the records that it failed', async () => {
  const client = aws({ Records: [{}, { ErrorCode: 'InternalFailure' }, {}] });
  const records = [...'abc'].map((PartitionKey) => ({ PartitionKey, Data: new Uint8Array(1) }));
  const reasons = await deliver(records, kinesisWrite(client, 'arn'), kinesisLimits);
  assert.deepEqual(
    client.inputs.map(({ Records }) => Records),
    [records, [records[1]]],
  );
  assert.deepEqual(reasons, []);
});

test('a CloudWatch request holds 10,000 events, and its bytes include 26 for each', async () => {
  const client = aws();
  const sizes = [MiB - 62, 10, MiB - 62, 11, MiB - 25, ...Array(10_000).fill(1)];
  const events = sizes.map((bytes) => ({ timestamp: 0, message: text(bytes) }));
  const reasons = await deliver(events, logsWrite(client, {}), logsLimits);
  assert.deepEqual(
    client.inputs.map(({ logEvents }) => logEvents.length),
    [2, 1, 10_000, 1],
  );
  assert.deepEqual(reasons, ['oversize']);
});

test('a CloudWatch request is in time order, and spans less than a day', async () => {
  const client = aws();
  const events = [10, DAY_MS + 11, 9, DAY_MS].map((timestamp) => ({ timestamp, message: 'x' }));
  await deliver(events, logsWrite(client, {}), logsLimits);
  assert.deepEqual(
    client.inputs.map(({ logEvents }) => logEvents.map((event) => event.timestamp)),
    [
      [9, 10],
      [DAY_MS, DAY_MS + 11],
    ],
  );
});

for (const field of ['tooOldLogEventEndIndex', 'expiredLogEventEndIndex']) {
  test(`events before ${field}, and those too new, are refused and not retried`, async () => {
    const client = aws({ rejectedLogEventsInfo: { [field]: 1, tooNewLogEventStartIndex: 3 } });
    const refused = [];
    const write = logsWrite(client, {}, (event, why) => refused.push([event.timestamp, why]));
    await deliver(
      [3, 4, 1, 2].map((timestamp) => ({ timestamp, message: 'x' })),
      write,
      logsLimits,
    );
    assert.deepEqual(refused, [
      [1, 'too old'],
      [4, 'too new'],
    ]);
    assert.equal(client.inputs.length, 1);
  });
}

test('an Elasticsearch body fills maxBytes to the byte, and never passes it', async (t) => {
  const { bodies, client } = await elasticsearch(t);
  const framing = '{"index":{"_id":"a"}}\n{"text":""}\n'.length;
  const doc = (bytes) => ({ id: 'a', source: { text: text(bytes - framing) } });
  const most = bulkLimits.maxBytes;
  await deliver([most - 50, 50, most - 50, 51].map(doc), bulkWrite(client, 'docs'), bulkLimits);
  assert.deepEqual(
    bodies.map((body) => body.length),
    [most, most - 50, 51],
  );
});

test('Elasticsearch gets again what it was too busy for, and bad documents are refused', async (t) => {
  const item = (status, type) => ({ index: { status, error: type && { type } } });
  const { bodies, client } = await elasticsearch(
    t,
    { status: 429 },
    { items: [item(201), item(429, 'rejected'), item(400, 'parsing'), item(503, 'no_shard')] },
  );
  const refused = [];
  const write = bulkWrite(client, 'docs', ({ id }, why) => refused.push([id, why]));
  await deliver(
    [...'abcd'].map((id) => ({ id, source: {} })),
    write,
    bulkLimits,
  );
  assert.deepEqual(
    bodies.map((body) => `${body}`.match(/(?<="_id":")\w/g).join('')),
    ['abcd', 'abcd', 'bd'],
  );
  assert.deepEqual(refused, [['c', 'parsing']]);
});

test('any other refusal of a whole Elasticsearch request ends the stream', async (t) => {
  const { bodies, client } = await elasticsearch(t, { status: 413 });
  const delivered = deliver([{ id: 'a', source: {} }], bulkWrite(client, 'docs'), bulkLimits);
  await assert.rejects(delivered, { statusCode: 413 });
  assert.equal(bodies.length, 1);
});
