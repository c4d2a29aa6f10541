// The manual's Kafka sample, between librdkafka's mock cluster and a real PostgreSQL.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { client } from './pipelines/clients.mjs';
import { numbers, recipeUrl, startDatabase, startProgram } from './pipelines/harness.mjs';
import { startKafkaMock } from './support/kafka-mock.mjs';
import { until, untilPrinted } from './support/processes.mjs';

const PARTITIONS = 4;
const sample = recipeUrl('consumeTopic');
const { Kafka, logLevel, Partitioners } = client('kafkajs');
const { broker, remove } = await startKafkaMock();
const producer = new Kafka({ brokers: [broker], logLevel: logLevel.ERROR }).producer({
  createPartitioner: Partitioners.DefaultPartitioner,
});
await producer.connect();
after(() => producer.disconnect().finally(remove));

async function setUp(t, topic) {
  const database = await startDatabase(
    t,
    'create table events (id int, pid int); create table parked (value text, pid int)',
  );
  let sent = 0;
  const publish = (values, partitionOf) =>
    producer.send({
      topic,
      messages: values.map((it) => ({ value: String(it), partition: partitionOf(it) })),
    });
  const stored = () => database.column('select distinct id from events order by id');
  return {
    database,
    publish,
    /** Sends the next `count` numbers, spread over the partitions. */
    send: (count) => publish(numbers(count, (sent += count) - count), (id) => id % PARTITIONS),
    startConsumer: () =>
      startProgram(t, 'consume-kafka.mjs', { sample, broker, topic, database: database.url }),
    async assertAllStored() {
      await until('all are stored', async () => (await stored()).length >= sent);
      assert.deepEqual(await stored(), numbers(sent));
    },
    parked: () => database.column('select distinct value from parked'),
  };
}

describe('the Kafka sample', { concurrency: true }, () => {
  test('two consumers share the partitions, and a rebalance and a kill -9 skip nothing', async (t) => {
    const { database, send, startConsumer, assertAllStored, parked } = await setUp(t, 'shared');
    const hasStored = async ({ pid }) =>
      (await database.column(`select 1 from events where pid = ${pid} limit 1`)).length;
    await send(2000);
    const survivor = startConsumer();
    await until('the first has stored some', () => hasStored(survivor));

    const victim = startConsumer();
    await until('the second has stored some', async () => (await send(40), hasStored(victim)));
    await untilPrinted(survivor, 'owns 2 partitions');
    assert.match(victim.output, /owns 2 partitions/);

    // The victim's INSERTs now hang, so it dies with messages that it has read and not stored.
    await database.pool.query(
      `create function hang() returns trigger language plpgsql
         as 'begin perform pg_sleep(300); return new; end';
       create trigger hang before insert on events
         for each row when (new.pid = ${victim.pid}) execute function hang()`,
    );
    await until('an INSERT of the victim hangs', async () => {
      await send(400);
      const hanging = `select pid from pg_stat_activity where wait_event = 'PgSleep'`;
      return (await database.column(hanging)).length;
    });
    assert.equal(await victim.stop('SIGKILL'), 'SIGKILL', victim.output);
    await send(2000);

    await assertAllStored();
    assert.match(survivor.output, /owns 2 partitions[^]*owns 4 partitions/);
    assert.equal(await survivor.stop('SIGTERM'), 0, survivor.output);
    assert.deepEqual(await parked(), []);
    const [all] = await database.column('select count(*)::int from events');
    const [distinct] = await database.column('select count(distinct id)::int from events');
    t.diagnostic(`${distinct} messages, ${all - distinct} stored twice`);
  });

  test('an outage parks nothing, and 150 bad messages in a row block nothing', async (t) => {
    const { database, publish, send, startConsumer, assertAllStored, parked } = await setUp(
      t,
      'faulty',
    );
    const bad = numbers(150).map((id) => `bad ${id}`);
    await send(1000);
    await database.crash();
    const consumer = startConsumer();
    await untilPrinted(consumer, 'ECONNREFUSED');
    await publish(bad, () => 0);
    await send(1000);
    await database.recover();

    await assertAllStored();
    assert.equal(await consumer.stop('SIGTERM'), 0, consumer.output);
    assert.deepEqual((await parked()).sort(), bad.sort());
  });
});
