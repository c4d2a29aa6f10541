// Runs the manual's RabbitMQ sample. It prints a line for each message that it gets a second time.
import { once } from 'node:events';
import { client, openPool, query } from './clients.mjs';

const { sample, broker, queue, database } = JSON.parse(process.argv[2]);
const { consumeQueue } = await import(sample);
const pool = openPool(database);
const stopped = once(process, 'SIGTERM');

const connection = await client('amqplib').connect(broker);
const channel = await connection.createChannel();
channel.on('delivery', ({ fields }) => fields.redelivered && console.log('redelivered'));

const stop = await consumeQueue(channel, queue, (bodies) =>
  query(
    pool,
    `insert into events select (convert_from(body, 'UTF8')::json ->> 'id')::int
     from unnest($1::bytea[]) body`,
    [bodies],
  ),
);
console.log('consuming');
await stopped;
const stopping = stop();
console.log('stopping');
await stopping;
await connection.close();
