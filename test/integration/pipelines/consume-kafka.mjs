// Runs the manual's Kafka sample. It prints the partitions that it is given.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { client, openPool } from './clients.mjs';

const { sample, broker, topic, database } = JSON.parse(process.argv[2]);
const { consumeTopic } = await import(sample);
const { Kafka, logLevel, PartitionAssigners } = client('kafkajs');
const pool = openPool(database);
const stopped = once(process, 'SIGTERM');

/** Unlike a broker, the mock refuses a member that asks for its share after the leader has dealt. */
function unhurried(group) {
  const assigner = PartitionAssigners.roundRobin(group);
  return { ...assigner, assign: (members) => sleep(1000).then(() => assigner.assign(members)) };
}

// Short times, so that the group soon notices who has joined or died.
const consumer = new Kafka({ brokers: [broker], logLevel: logLevel.ERROR }).consumer({
  groupId: topic,
  partitionAssigners: [unhurried],
  sessionTimeout: 5000,
  rebalanceTimeout: 5000,
  heartbeatInterval: 300,
  maxWaitTimeInMs: 100,
});
consumer.on(consumer.events.GROUP_JOIN, ({ payload }) =>
  console.log(`owns ${payload.memberAssignment[topic]?.length ?? 0} partitions`),
);
await consumer.connect();

const into = (table, type) => (messages) =>
  pool.query(`insert into ${table} select unnest($1::${type}[]), $2`, [
    messages.map(({ value }) => String(value)),
    process.pid,
  ]);
await consumeTopic(consumer, topic, into('events', 'int'), into('parked', 'text'));
await stopped;
await consumer.disconnect();
