// A RabbitMQ consumer that acknowledges in its write, and settles the other messages in `onDrop`.
import { Observable } from 'rxjs';
import { batchMap } from '../../../dist/index.mjs';
import { client, openPool } from './clients.mjs';

const { broker, queue, database } = JSON.parse(process.argv[2]);
const pool = openPool(database);
const connection = await client('amqplib').connect(broker);
const channel = await connection.createChannel();
await channel.prefetch(500);

async function write(messages) {
  const bodies = messages.map(({ content }) => String(content));
  await pool.query(`insert into events select (unnest($1::json[]) ->> 'id')::int`, [bodies]);
  for (const message of messages) channel.ack(message);
}

new Observable((subscriber) => void channel.consume(queue, (message) => subscriber.next(message)))
  .pipe(
    batchMap(write, {
      sizeOf: ({ content }) => content.length,
      retry: { shouldSplit: ({ code }) => /^2[23]/.test(code) },
      whenOverloaded: 'drop',
      whenFailed: 'drop',
      onDrop({ items, rejected }) {
        for (const message of items) {
          console.log(`rejected: ${rejected}`);
          channel.nack(message, false, !rejected);
        }
      },
    }),
  )
  .subscribe();
