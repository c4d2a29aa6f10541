import pg from 'pg';

export function connect(role, connectionString, connections) {
  const pool = new pg.Pool({
    connectionString,
    max: connections,
    allowExitOnIdle: true,
    // Rows travel as text, so both ends must spell values alike and in full.
    options: '-c DateStyle=ISO -c IntervalStyle=postgres -c extra_float_digits=3',
  });
  // A broken connection also fails its query, which is where it is handled.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  return { role, pool };
}

/** Whether the server went away, or is not back yet. */
export const isTransient = ({ code = '', message }) =>
  /^(08...|57P0[123]|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOENT)$/.test(code) ||
  (!code && /^Connection terminated|connection error/.test(message));

/** Looks a table up by its exact name. Every name that comes back is quoted by PostgreSQL. */
export async function describeTable({ role, pool }, name) {
  const { rows } = await pool.query(
    `select format('%I.%I', nspname, relname) as name,
            string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', '
                       order by attnum) as shape,
            string_agg(quote_ident(attname), ', ') filter (where attgenerated = '') as columns,
            min(quote_ident(attname)) filter (
              where conkey = array[attnum] and atttypid = any('{int2,int4,int8}'::regtype[])
            ) as key
     from pg_class c
     join pg_namespace n on n.oid = relnamespace
     join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
     left join pg_constraint on conrelid = c.oid and contype = 'p'
     where c.oid = to_regclass(quote_ident($1))
     group by nspname, relname`,
    [name],
  );
  if (!rows.length) throw new Error(`The ${role} has no table ${pg.escapeIdentifier(name)}`);
  return { pool, ...rows[0] };
}
