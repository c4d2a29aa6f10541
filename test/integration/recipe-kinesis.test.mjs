// The manual's Kinesis recipe, with AWS's client, against the kinesalite emulator.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, test } from 'node:test';
import { installDocsTools } from './support/install.mjs';
import { until } from './support/processes.mjs';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
installDocsTools();
const { kinesalite, kinesis, NodeHttpHandler } = await import('../../docs/tools/clients.mjs');
const { deliver, recipe } = await import('../../docs/tools/recipes.mjs');
const { kinesisLimits, kinesisWrite } = await recipe('kinesisWrite');

const server = kinesalite({ createStreamMs: 0 });
await once(server.listen(0, '127.0.0.1'), 'listening');
const client = new kinesis.Kinesis({
  endpoint: `http://127.0.0.1:${server.address().port}`,
  region: 'us-east-1',
  credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
  // The emulator does not speak the client's default, HTTP/2.
  requestHandler: new NodeHttpHandler(),
});
after(() => {
  client.destroy();
  server.close();
});

const record = (text, PartitionKey = 'key') => ({ PartitionKey, Data: Buffer.from(text) });
const numbers = (count) => Array.from({ length: count }, (_, at) => `${at}`);

/** A new stream of one shard. `stored` reads its records back, as text. */
async function createStream(StreamName) {
  const stream = { StreamName };
  await client.createStream({ ...stream, ShardCount: 1 });
  const { Shards } = await until('the stream is active', async () => {
    const { StreamDescription } = await client.describeStream(stream);
    return StreamDescription.StreamStatus === 'ACTIVE' && StreamDescription;
  });
  async function stored() {
    const start = { ShardId: Shards[0].ShardId, ShardIteratorType: 'TRIM_HORIZON' };
    const { ShardIterator } = await client.getShardIterator({ ...stream, ...start });
    const { Records } = await client.getRecords({ ShardIterator });
    return Records.map(({ Data }) => Buffer.from(Data).toString());
  }
  return { stream, stored };
}

test('every record is stored once, but for those that Kinesis can never take', async () => {
  const { stream, stored } = await createStream('mixed');
  const texts = [...numbers(1200), 'x'.repeat(2 ** 20 - 'key'.length)];
  const records = texts.map((text) => record(text));
  records.splice(7, 0, record('no key', ''));
  records.splice(700, 0, record('long key', 'k'.repeat(257)), record('huge'.padEnd(2 ** 20 + 1)));

  const drops = await deliver(records, kinesisWrite(client, stream), kinesisLimits);
  assert.deepEqual(await stored(), texts);
  assert.deepEqual(
    drops.map(({ item, error }) => `${item.Data.toString().trim()}: ${error.name}`).sort(),
    ['huge', 'long key', 'no key'].map((text) => `${text}: ValidationException`),
  );
});

test('throttling that outlasts three retries loses and repeats nothing', async () => {
  const { stream, stored } = await createStream('busy');
  const name = 'ProvisionedThroughputExceededException';
  // The emulator never throttles. So five requests are refused whole, and five more record by
  // record, and then it gets two records of each.
  let requests = 0;
  const throttling = {
    async send({ input }, options) {
      if (++requests <= 5) throw new kinesis[name]({ message: 'Rate exceeded' });
      const taken = input.Records.slice(0, requests <= 10 ? 0 : 2);
      const { Records = [] } = taken.length
        ? await client.putRecords({ ...input, Records: taken }, options)
        : {};
      return { Records: input.Records.map((_, at) => Records[at] ?? { ErrorCode: name }) };
    },
  };
  const records = numbers(12).map((text) => record(text));
  assert.deepEqual(await deliver(records, kinesisWrite(throttling, stream), kinesisLimits), []);
  assert.deepEqual(await stored(), numbers(12));
  assert.equal(requests, 16);
});

test('a stream that is missing or misnamed is an error, and no record is blamed', async () => {
  const sendTo = (StreamName) =>
    deliver([record('a')], kinesisWrite(client, { StreamName }), kinesisLimits);
  await assert.rejects(sendTo('missing'), { name: 'ResourceNotFoundException' });
  await assert.rejects(sendTo('no spaces'), { name: 'ValidationException' });
});
