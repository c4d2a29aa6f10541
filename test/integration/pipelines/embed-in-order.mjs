// Embeds the numbers below a total at concurrency 4, and writes a line for each result as it comes.
import { appendFileSync } from 'node:fs';
import { httpWrite } from '../../../dist/http.mjs';
import { batchMapFrom } from '../../../dist/index.mjs';

const { file, total, url } = JSON.parse(process.argv[2]);
const texts = Array.from({ length: total }, (_, id) => `${id}`);
const embed = httpWrite(
  (batch, { signal }) => fetch(url, { method: 'POST', body: JSON.stringify(batch), signal }),
  (response) => response.json(),
);

await batchMapFrom(texts, embed, {
  maxItems: 100,
  maxAgeMs: Infinity,
  concurrency: 4,
  ordered: true,
}).forEach((vectors) => appendFileSync(file, vectors.map((vector) => `${vector}\n`).join('')));
