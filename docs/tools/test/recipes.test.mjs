// Runs the recipes as they stand in the manual. The AWS clients are stubs; the Elasticsearch
// client is the real one, and talks to a stub on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { Client } from '@elastic/elasticsearch';
import { deliver, recipe } from '../recipes.mjs';

const MiB = 2 ** 20;
const DAY_MS = 86_400_000;

const { sqsLimits, sqsWrite } = await recipe('sqsWrite');
const { kinesisLimits, kinesisWrite } = await recipe('kinesisWrite');
const { logsLimits, logsWrite } = await recipe('logsWrite');
const { bulkLimits, bulkWrite, elasticsearch } = await recipe('bulkWrite');

/** Text that takes `bytes` in UTF-8, and only about half as many characters. */
const text = (bytes) => 'é'.repeat(bytes >> 1) + 'x'.repeat(bytes & 1);

/** An AWS client that notes each command's input, and gives or throws the answers in turn. */
function aws(...answers) {
  const inputs = [];
  async function send({ input }, { abortSignal }) {
    assert.ok(abortSignal instanceof AbortSignal);
    inputs.push(input);
    const answer = answers.shift() ?? {};
    if (answer instanceof Error) throw answer;
    return answer;
  }
  return { inputs, send };
}

const failure = (name, httpStatusCode = 400) =>
  Object.assign(new Error(name), { name, $metadata: { httpStatusCode } });

/** One more than the retries that a failure gets. */
const fourTimes = (answer) => Array(4).fill(answer);

async function elasticStub(t, ...answers) {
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
  return { bodies, bulk: elasticsearch(client, 'docs') };
}

const reasonsOf = (drops) => drops.map(({ reason }) => reason);
const messages = (bodies) => [...bodies].map((MessageBody) => ({ MessageBody }));
const sqsBodies = ({ inputs }) =>
  inputs.map(({ Entries }) => Entries.map((entry) => entry.MessageBody).join(''));

test('an SQS request holds 10 messages or exactly 1 MiB, and a larger message is rejected', async () => {
  const client = aws({}, {}, {}, failure('BatchRequestTooLong'));
  const sizes = [MiB - 3, 3, MiB - 3, 4, MiB + 1, ...Array(10).fill(1)];
  const drops = await deliver(messages(sizes.map(text)), sqsWrite(client, 'queue'), sqsLimits);
  assert.deepEqual(
    client.inputs.map(({ Entries }) => Entries.map((e) => Buffer.byteLength(e.MessageBody))),
    [[MiB - 3, 3], [MiB - 3], [4], [MiB + 1], Array(10).fill(1)],
  );
  assert.deepEqual(reasonsOf(drops), ['failed']);
});

test("an SQS attribute's name, type and value count towards its message", () => {
  const MessageAttributes = {
    é: { DataType: 'String', StringValue: 'éé' },
    b: { DataType: 'Binary', BinaryValue: new Uint8Array(100) },
  };
  const bytes = sqsLimits.sizeOf({ MessageBody: 'abc', MessageAttributes });
  assert.equal(bytes, 3 + (2 + 6 + 4) + (1 + 6 + 100));
});

test('SQS gets again only what it failed, and only a bad message is rejected', async () => {
  const client = aws(
    {
      Failed: [
        { Id: '3' },
        { Id: '0', SenderFault: true, Code: 'InvalidMessageContents' },
        { Id: '1' },
      ],
    },
    { Failed: [{ Id: '1', SenderFault: true, Code: 'KMS.AccessDeniedException' }] },
  );
  const drops = await deliver(messages('abcd'), sqsWrite(client, 'queue'), sqsLimits);
  assert.deepEqual(sqsBodies(client), ['abcd', 'bd', 'd']);
  assert.deepEqual(drops, [
    { item: { MessageBody: 'a' }, reason: 'failed', error: new Error('InvalidMessageContents') },
  ]);
});

test('SQS is waited for while it throttles, and gets halves of what is too long', async () => {
  const client = aws(
    ...fourTimes(failure('RequestThrottled')),
    failure('BatchRequestTooLong'),
    ...fourTimes({ Failed: [{ Id: '0', SenderFault: true, Code: 'KmsThrottled' }] }),
  );
  assert.deepEqual(await deliver(messages('ab'), sqsWrite(client, 'queue'), sqsLimits), []);
  assert.deepEqual(sqsBodies(client), [...Array(5).fill('ab'), ...'aaaaab']);
});

test('a Kinesis request holds 500 records, and its bytes include the partition keys', async () => {
  const client = aws();
  const record = (bytes) => ({ PartitionKey: text(4), Data: new Uint8Array(bytes - 4) });
  const sizes = [MiB - 10, 10, MiB - 10, 11, ...Array(500).fill(5)];
  const drops = await deliver(sizes.map(record), kinesisWrite(client, {}), kinesisLimits);
  assert.deepEqual(
    client.inputs.map(({ Records }) => Records.length),
    [2, 1, 500, 1],
  );
  assert.deepEqual(drops, []);
});

test('Kinesis gets again only the records that it failed, three times at most', async () => {
  const failed = { ErrorCode: 'InternalFailure' };
  const client = aws({ Records: [{}, failed, {}] }, ...fourTimes({ Records: [failed] }));
  const records = [...'abc'].map((PartitionKey) => ({ PartitionKey, Data: new Uint8Array(1) }));
  await assert.rejects(deliver(records, kinesisWrite(client, {}), kinesisLimits), /some records/);
  assert.deepEqual(
    client.inputs.map(({ Records }) => Records),
    [records, ...Array(3).fill([records[1]])],
  );
});

const eventsAt = (...times) => times.map((timestamp) => ({ timestamp, message: 'x' }));
const timesSent = ({ inputs }) =>
  inputs.map(({ logEvents }) => logEvents.map((event) => event.timestamp));
const rejections = (drops) => drops.map(({ item, error }) => `${item.timestamp} ${error.message}`);

test('a CloudWatch request holds 10,000 events, and its bytes include 26 for each', async () => {
  const client = aws();
  const sizes = [MiB - 62, 10, MiB - 62, 11, MiB - 25, ...Array(10_000).fill(1)];
  const events = sizes.map((bytes) => ({ timestamp: 0, message: text(bytes) }));
  const drops = await deliver(events, logsWrite(client, {}), logsLimits);
  assert.deepEqual(
    client.inputs.map(({ logEvents }) => logEvents.length),
    [2, 1, 1, 10_000],
  );
  assert.deepEqual(reasonsOf(drops), ['failed']);
});

test('a CloudWatch request is in time order, and spans less than a day', async () => {
  const client = aws();
  const events = eventsAt(10, DAY_MS + 9, 9, DAY_MS + 8);
  assert.deepEqual(await deliver(events, logsWrite(client, {}), logsLimits), []);
  assert.deepEqual(timesSent(client), [[9, 10, DAY_MS + 8], [DAY_MS + 9]]);
});

test('a batch of more days than there are retries reaches CloudWatch whole', async () => {
  const client = aws();
  const times = Array.from({ length: 14 }, (_, day) => day * DAY_MS);
  assert.deepEqual(await deliver(eventsAt(...times), logsWrite(client, {}), logsLimits), []);
  assert.deepEqual(
    timesSent(client),
    times.map((time) => [time]),
  );
});

test('an event without a message or a time is rejected, and never sent to CloudWatch', async () => {
  const client = aws();
  const events = [{ timestamp: 1, message: '' }, ...eventsAt(2, NaN)];
  const drops = await deliver(events, logsWrite(client, {}), { ...logsLimits, maxItems: 2 });
  assert.deepEqual(timesSent(client), [[2]]);
  assert.deepEqual(rejections(drops), ['1 invalid event', 'NaN invalid event']);
});

for (const field of ['tooOldLogEventEndIndex', 'expiredLogEventEndIndex']) {
  test(`events before ${field}, and those too new, are rejected and not retried`, async () => {
    const client = aws({ rejectedLogEventsInfo: { [field]: 1, tooNewLogEventStartIndex: 3 } });
    const drops = await deliver(eventsAt(3, 4, 1, 2), logsWrite(client, {}), logsLimits);
    assert.deepEqual(rejections(drops).sort(), ['1 too old', '4 too new']);
    assert.equal(client.inputs.length, 1);
  });
}

test('CloudWatch is waited for while it throttles or is unavailable', async () => {
  const client = aws(
    ...fourTimes(failure('ThrottlingException')),
    failure('ServiceUnavailableException', 503),
    new Error('connect ECONNREFUSED'),
  );
  assert.deepEqual(await deliver(eventsAt(1), logsWrite(client, {}), logsLimits), []);
  assert.equal(client.inputs.length, 7);
});

test('a missing queue or log stream ends the stream at once', async () => {
  const missing = failure('ResourceNotFoundException');
  await assert.rejects(deliver(messages('a'), sqsWrite(aws(missing), ''), sqsLimits), missing);
  await assert.rejects(deliver(eventsAt(1), logsWrite(aws(missing), {}), logsLimits), missing);
});

const docs = (ids) => [...ids].map((id) => ({ id, source: {} }));
const idsIn = (bodies) => bodies.map((body) => `${body}`.match(/(?<="_id":")\w/g).join(''));

test('an Elasticsearch body fills maxBytes to the byte, and never passes it', async (t) => {
  const { bodies, bulk } = await elasticStub(t);
  const framing = '{"create":{"_id":"a"}}\n{"text":""}\n'.length;
  const doc = (bytes) => ({ id: 'a', source: { text: text(bytes - framing) } });
  const most = bulkLimits.maxBytes;
  await deliver([most - 50, 50, most - 50, 51].map(doc), bulkWrite(bulk, 'create'), bulkLimits);
  assert.deepEqual(
    bodies.map((body) => body.length),
    [most, most - 50, 51],
  );
});

test('Elasticsearch gets again what it was too busy for, and bad documents are rejected', async (t) => {
  const item = (status, type) => ({ index: { status, error: type && { type } } });
  const { bodies, bulk } = await elasticStub(t, ...fourTimes({ status: 429 }), {
    items: [
      item(201),
      item(429, 'rejected'),
      item(400, 'document_parsing_exception'),
      item(503, 'no_shard'),
    ],
  });
  const drops = await deliver(docs('abcd'), bulkWrite(bulk, 'index'), bulkLimits);
  assert.deepEqual(idsIn(bodies), [...Array(5).fill('abcd'), 'bd']);
  assert.deepEqual(
    drops.map(({ item, error }) => [item.id, error.message]),
    [['c', 'document_parsing_exception']],
  );
});

test('Elasticsearch gets a request again after an outage', async (t) => {
  const { bodies, bulk } = await elasticStub(t, { status: 500 });
  assert.deepEqual(await deliver(docs('ab'), bulkWrite(bulk, 'index'), bulkLimits), []);
  assert.deepEqual(idsIn(bodies), ['ab', 'ab']);
});

test('Elasticsearch gets halves of what is too large, and any other refusal ends the stream', async (t) => {
  const { bodies, bulk } = await elasticStub(t, { status: 413 }, {}, { status: 401 });
  const delivered = deliver(docs('ab'), bulkWrite(bulk, 'index'), bulkLimits);
  await assert.rejects(delivered, { statusCode: 401 });
  assert.deepEqual(idsIn(bodies), ['ab', 'a', 'b']);
});
