/** A whole job: rows from an async generator, as JSON, to an HTTP server in another process. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { bufferCount, from, mergeMap } from 'rxjs';
import { httpWrite } from '../../dist/http.mjs';
import { batchMapFrom, jsonBytes } from '../../dist/index.mjs';
import { timed } from '../meters.mjs';
import { shapes } from '../shapes.mjs';
import { finished, PASS_ITEMS } from './common.mjs';

const DEFAULT_MAX_BYTES = 2 ** 20;
/** `fetch` is compiled late, since a pass makes few requests. */
const WARM_UP_PASSES = 5;

const rows = Array.from({ length: 1000 }, (_, id) => shapes['flat rows'](id));
/** The peers count rows, and take as many as the library's default limit holds. */
const batchRows = Math.floor((DEFAULT_MAX_BYTES / jsonBytes(rows)) * rows.length);

async function* generate() {
  for (let at = 0; at < PASS_ITEMS; at++) yield rows[at % rows.length];
}

const shipping = (ship) => async () => {
  const server = fork(new URL('job-server.mjs', import.meta.url), { execArgv: [] });
  const [url] = await once(server, 'message');
  const post = (batch, context) =>
    fetch(url, { method: 'POST', body: JSON.stringify(batch), signal: context?.signal });
  const pass = async () => {
    await ship(generate(), post);
    return (await fetch(url)).json();
  };
  try {
    for (let passes = 0; passes < WARM_UP_PASSES; passes++) await pass();
    return await timed(PASS_ITEMS, pass);
  } finally {
    server.disconnect();
  }
};

async function checked(request) {
  const response = await request;
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
}

export const contenders = {
  batchMapFrom: shipping((source, post) => finished(batchMapFrom(source, httpWrite(post)))),
  bufferCountMergeMap: shipping((source, post) =>
    finished(
      from(source).pipe(
        bufferCount(batchRows),
        mergeMap((batch) => checked(post(batch)), 1),
      ),
    ),
  ),
  loop: shipping(async (source, post) => {
    let batch = [];
    for await (const row of source) {
      if (batch.push(row) < batchRows) continue;
      await checked(post(batch));
      batch = [];
    }
    if (batch.length) await checked(post(batch));
  }),
};
