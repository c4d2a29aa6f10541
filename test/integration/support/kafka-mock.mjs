import { start, untilPrinted } from './processes.mjs';
import { findCondaProgram } from './programs.mjs';

/**
 * librdkafka's mock cluster, which lives inside a client and listens on loopback. It speaks Kafka's
 * protocol, with consumer groups, and makes a topic of four partitions when one is first named.
 */
export async function startKafkaMock() {
  const kcat = findCondaProgram('kcat', 'kafkacat');
  // A producer lives until its input ends. The mock takes the place of the broker that is named.
  const args = ['-P', '-t', 'unused', '-b', '127.0.0.1:0', '-X', 'test.mock.num.brokers=1'];
  const client = start(kcat, args);
  await untilPrinted(client, 'replaced with 127.0.0.1:');
  const [, broker] = /replaced with (\S+)/.exec(client.output);
  return { broker, remove: () => client.stop('SIGKILL') };
}
