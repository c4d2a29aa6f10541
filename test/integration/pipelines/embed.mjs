// Embeds the documents of an NDJSON file by the manual's sample, from where it left off.
import { readLines } from '../../../dist/node.mjs';
import { openPool } from './clients.mjs';

const { sample, file, api, database } = JSON.parse(process.argv[2]);
const { embedAll } = await import(sample);
const pool = openPool(database);

async function* docsAfter(savedId) {
  for await (const line of readLines(file)) {
    const doc = JSON.parse(line);
    if (doc.id > savedId) yield doc;
  }
}

const [{ id }] = (await pool.query('select id from progress')).rows;
await embedAll(docsAfter(id), api, {
  upsert: (rows) =>
    pool.query(
      `insert into embeddings select * from json_populate_recordset(null::embeddings, $1)
       on conflict (id) do update set vector = excluded.vector`,
      [JSON.stringify(rows)],
    ),
  saveProgress: (id) => pool.query('update progress set id = $1', [id]),
}).forEach(() => {});
