import { createClient } from '@redis/client';

/** A reply arrives whole, before the budget sees any of it: lower this for very large entries. */
const COUNT = 100;

/** Joins a consumer group, creating it if it is new. */
export async function joinGroup({ url, stream, group, consumer, claimAfterMs }) {
  // A blocking read occupies its connection, so acknowledgements get their own.
  const reader = createClient({ url, socket: { reconnectStrategy: false } });
  const writer = reader.duplicate();
  const clients = [reader, writer];
  const disconnect = () => clients.forEach((client) => client.isOpen && client.destroy());

  try {
    // A broken connection also fails its commands, which is where it is handled.
    for (const client of clients) await client.on('error', () => {}).connect();
    await writer.xGroupCreate(stream, group, '0', { MKSTREAM: true }).catch((error) => {
      if (!error.message.startsWith('BUSYGROUP')) throw error;
    });
  } catch (error) {
    disconnect();
    throw error;
  }

  /** Yields `{ id, message }` for ever: what dead consumers left behind, and what is new. */
  async function* entries() {
    for (let next = '0-0'; ;) {
      const stale = await reader.xAutoClaim(stream, group, consumer, claimAfterMs, next, { COUNT });
      next = stale.nextId;
      yield* stale.messages;

      // Wait for new entries only when the search for stale ones has come full circle.
      const options = { COUNT, BLOCK: next === '0-0' ? 1000 : undefined };
      const fresh = await reader.xReadGroup(group, consumer, { key: stream, id: '>' }, options);
      yield* fresh?.[0].messages ?? [];
    }
  }

  function acknowledge(written) {
    const ids = written.map(({ id }) => id);
    return writer.xAck(stream, group, ids);
  }

  return { entries, acknowledge, disconnect };
}
