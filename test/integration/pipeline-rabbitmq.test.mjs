// The manual's RabbitMQ sample, between a real broker and a real PostgreSQL.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { client } from './pipelines/clients.mjs';
import { numbers, recipeUrl, startDatabase, startProgram } from './pipelines/harness.mjs';
import { until, untilPrinted } from './support/processes.mjs';
import { startRabbitMq } from './support/rabbitmq.mjs';

const PREFETCH = 500;
const sample = recipeUrl('consumeQueue');
const broker = await startRabbitMq();
const connection = await client('amqplib').connect(broker.url);
after(() => connection.close().finally(broker.remove));

const good = (id, bytes = 0) => JSON.stringify({ id }).padEnd(bytes);
const timesPrinted = ({ output }, text) => output.split(text).length - 1;

async function setUp(t) {
  // The table has no key, so a message that is inserted twice shows.
  const database = await startDatabase(t, 'create table events (id int not null check (id >= 0))');
  const channel = await connection.createConfirmChannel();
  const [queue, dead] = [randomUUID(), randomUUID()];
  await channel.assertQueue(dead);
  await channel.assertQueue(queue, { deadLetterExchange: '', deadLetterRoutingKey: dead });
  const countIn = async (name) => (await channel.checkQueue(name)).messageCount;
  const stored = () => database.column('select id from events order by id');
  const untilStored = (count) =>
    until(`${count} are stored`, async () => {
      const [distinct] = await database.column('select count(distinct id)::int from events');
      return distinct >= count;
    });

  return {
    database,
    stored,
    untilStored,
    waiting: () => countIn(queue),
    deleteQueue: () => channel.deleteQueue(queue),
    startConsumer: (program = 'consume-rabbitmq.mjs') =>
      startProgram(t, program, { sample, broker: broker.url, queue, database: database.url }),
    publish(bodies) {
      for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body));
      return channel.waitForConfirms();
    },
    /** Takes all the dead letters, once there are at least `count`. */
    async deadLetters(count) {
      await until(`${count} are dead-lettered`, async () => (await countIn(dead)) >= count);
      const bodies = [];
      for (let it; (it = await channel.get(dead, { noAck: true }));) bodies.push(it.content);
      return bodies;
    },
    /** Holds an INSERT in mid-statement. It gives a function that lets it go on. */
    async blockInserts() {
      const locker = await database.pool.connect();
      await locker.query('begin; lock events in share mode');
      const waiters = () => database.column('select pid from pg_locks where not granted');
      await until('an INSERT waits', async () => (await waiters()).length);
      return () => locker.query('commit').finally(() => locker.release());
    },
  };
}

describe('the RabbitMQ sample', { concurrency: true }, () => {
  test('only the bad messages are dead-lettered, even 300 in a row before 1,000 good ones', async (t) => {
    const { publish, startConsumer, untilStored, stored, deadLetters, waiting } = await setUp(t);
    const run = numbers(300, 1).map((id) => good(-id));
    const odd = ['{"id":', '{}', '', Buffer.from([0xff, 0xfe])];
    const rest = numbers(1000).flatMap((id) => [good(id), ...(id % 250 ? [] : [odd[id / 250]])]);
    await publish([...run, ...rest]);

    const consumer = startConsumer();
    await untilStored(1000);
    assert.equal(await consumer.stop('SIGTERM'), 0, consumer.output);
    assert.deepEqual(await stored(), numbers(1000));
    const bad = [...run, ...odd].map((body) => Buffer.from(body));
    assert.deepEqual((await deadLetters(304)).sort(Buffer.compare), bad.sort(Buffer.compare));
    assert.equal(await waiting(), 0);
    assert.equal(timesPrinted(consumer, 'redelivered'), 0);
  });

  test('an outage that outlasts the retries requeues without spinning, and blames no message', async (t) => {
    const { database, publish, startConsumer, untilStored, stored, deadLetters } = await setUp(t);
    const consumer = startConsumer();
    await untilPrinted(consumer, 'consuming');
    await database.crash();
    const crashedAt = Date.now();
    // A prefetch of these is more than a queue's own budget would admit.
    await publish(numbers(600).map((id) => good(id, 100_000)));

    await untilPrinted(consumer, 'redelivered');
    assert.ok(Date.now() - crashedAt > 15_000, 'requeued only after the retries');
    await pause(1000);
    await database.recover();
    await untilStored(600);
    assert.equal(await consumer.stop('SIGTERM'), 0, consumer.output);
    assert.deepEqual(await stored(), numbers(600));
    assert.deepEqual(await deadLetters(0), []);
    assert.ok(timesPrinted(consumer, 'redelivered') <= PREFETCH);
    t.diagnostic(`${timesPrinted(consumer, 'redelivered')} of 600 were requeued`);
  });

  test('kill -9 in mid-INSERT loses nothing, and SIGTERM there repeats nothing', async (t) => {
    const { database, publish, startConsumer, untilStored, stored, blockInserts, ...queue } =
      await setUp(t);
    await publish(numbers(10_000).map((id) => good(id)));
    await database.pool.query(
      `create function slow() returns trigger language plpgsql
         as 'begin perform pg_sleep(0.1); return null; end';
       create trigger slow before insert on events execute function slow()`,
    );

    const ended = startConsumer();
    await untilStored(1);
    let release = await blockInserts();
    ended.signal('SIGTERM');
    await untilPrinted(ended, 'stopping');
    await release();
    assert.equal(await ended.ended, 0, ended.output);
    const count = (await stored()).length;
    assert.deepEqual(await stored(), numbers(count));
    assert.equal(await queue.waiting(), 10_000 - count);

    const killed = startConsumer();
    await untilStored(count + 1);
    release = await blockInserts();
    assert.equal(await killed.stop('SIGKILL'), 'SIGKILL', killed.output);
    assert.equal(timesPrinted(killed, 'redelivered'), 0);
    // The server would else finish the INSERT, which would hide an early acknowledgement.
    await database.column(
      'select pg_terminate_backend(pid, 10000) from pg_locks where not granted',
    );
    await release();

    const last = startConsumer();
    await untilStored(10_000);
    assert.equal(await last.stop('SIGTERM'), 0, last.output);
    assert.deepEqual([...new Set(await stored())], numbers(10_000));
    assert.ok(timesPrinted(last, 'redelivered') > 0);
    assert.deepEqual([await queue.waiting(), await queue.deadLetters(0)], [0, []]);
  });

  test('a consumer whose queue is deleted says so and exits', async (t) => {
    const { startConsumer, deleteQueue } = await setUp(t);
    const consumer = startConsumer();
    await untilPrinted(consumer, 'consuming');
    await deleteQueue();
    assert.equal(await consumer.ended, 1, consumer.output);
    assert.match(consumer.output, /has cancelled the consumer/);
  });

  test('onDrop can tell 100 good messages in an outage from a bad one', async (t) => {
    const { database, publish, startConsumer, untilStored, stored, deadLetters } = await setUp(t);
    await database.crash();
    await publish([...numbers(100).map((id) => good(id)), good(-1)]);
    const consumer = startConsumer('dead-letter-on-drop.mjs');
    await until('all were dropped', () => timesPrinted(consumer, 'rejected: false') > 100);
    assert.equal(timesPrinted(consumer, 'rejected: true'), 0);

    await database.recover();
    await untilStored(100);
    assert.deepEqual((await deadLetters(1)).map(String), [good(-1)]);
    assert.deepEqual(await stored(), numbers(100));
  });
});
