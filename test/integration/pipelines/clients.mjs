import { createRequire } from 'node:module';

/** Loads one of the packages that the manual's samples are compiled against. */
export const client = createRequire(new URL('../../../docs/tools/', import.meta.url));

/** A pool that outlives a broken connection, which also fails its query. */
export function openPool(connectionString) {
  const { Pool } = client('pg');
  return new Pool({ connectionString, allowExitOnIdle: true })
    .on('error', () => {})
    .on('connect', (connection) => connection.on('error', () => {}));
}

/** A pool's `query` that keeps its connection after a bad row, of which halving a batch meets many. */
export async function query(pool, text, values) {
  const connection = await pool.connect();
  try {
    const result = await connection.query(text, values);
    connection.release();
    return result;
  } catch (error) {
    connection.release(error.severity !== 'ERROR');
    throw error;
  }
}
