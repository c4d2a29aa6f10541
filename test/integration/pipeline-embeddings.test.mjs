// The manual's embeddings sample, between an API with limits and a real PostgreSQL.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import {
  numbers,
  recipeUrl,
  startDatabase,
  startProgram,
  temporaryFolder,
} from './pipelines/harness.mjs';
import { endpoint } from './support/endpoint.mjs';
import { until } from './support/processes.mjs';

const sample = recipeUrl('embedAll');
const LIMITS = { requestTokens: 8000, requestBytes: 60_000, requests: 50, tokens: 200_000 };

const vectorOf = (text) => [...createHash('sha256').update(text).digest()];
const tokensIn = (docs) => docs.reduce((total, { text }) => total + text.split(' ').length, 0);

/** Some stretches have long words, so that there a request's bytes run out before its tokens. */
function documentOf(id) {
  const tokens = 20 + (id % 60);
  const word = id % 3000 < 400 ? ' 語彙語彙' : ' ab';
  return { id, text: id + word.repeat(tokens - 1), tokens };
}

async function startApi(t) {
  const api = { embedded: 0, answers: {}, isDown: false };
  let lastSecond = [];
  function answer(body) {
    if (Buffer.byteLength(body) > LIMITS.requestBytes) return [413];
    const docs = JSON.parse(body);
    if (tokensIn(docs) > LIMITS.requestTokens || docs.some(({ text }) => !text)) return [400];
    const now = Date.now();
    lastSecond = lastSecond.filter(({ at }) => at > now - 1000);
    const tokens = lastSecond.reduce((total, it) => total + it.tokens, tokensIn(docs));
    if (lastSecond.length >= LIMITS.requests || tokens > LIMITS.tokens) {
      return [429, '', { 'retry-after': 1 }];
    }
    lastSecond.push({ at: now, tokens: tokensIn(docs) });
    api.embedded += docs.length;
    return [200, JSON.stringify(docs.map(({ text }) => vectorOf(text)))];
  }
  api.url = await endpoint(t, (response, body) => {
    const [status, text, headers] = api.isDown ? ['reset'] : answer(body);
    api.answers[status] = (api.answers[status] ?? 0) + 1;
    if (api.isDown) response.destroy();
    else response.writeHead(status, headers).end(text);
  });
  return api;
}

async function setUp(t, docs) {
  const file = join(temporaryFolder(t), 'docs.ndjson');
  writeFileSync(file, docs.map((doc) => JSON.stringify(doc)).join('\n'));
  const api = await startApi(t);
  const database = await startDatabase(
    t,
    `create table embeddings (id int primary key, vector real[] not null);
     create table progress as select 0 as id`,
  );
  const savedId = async () => (await database.column('select id from progress'))[0];
  return {
    api,
    database,
    savedId,
    startJob: () =>
      startProgram(t, 'embed.mjs', { sample, file, api: api.url, database: database.url }),
    async assertStoredUpTo(lastId) {
      const query = 'select * from embeddings where id <= $1 order by id';
      const wanted = docs.slice(0, lastId).map(({ id, text }) => ({ id, vector: vectorOf(text) }));
      const { rows } = await database.pool.query(query, [lastId]);
      assert.equal(rows.length, lastId, 'rows up to the saved id');
      assert.deepEqual(rows, wanted);
    },
  };
}

/** Waits until the API has had no more to embed for longer than its quota could explain. */
const untilQuiet = (api) =>
  until('the API is left alone', async () => {
    const before = api.embedded;
    await pause(2500);
    return api.embedded === before;
  });

describe('the embeddings sample', { concurrency: true }, () => {
  test('one run outlives an outage of the database, and then one of the API', async (t) => {
    const docs = numbers(25_000, 1).map(documentOf);
    const { api, database, savedId, startJob, assertStoredUpTo } = await setUp(t, docs);
    const job = startJob();
    await until('some are saved', async () => (await savedId()) > 1000);

    await database.crash();
    await untilQuiet(api);
    const embeddedInOutage = api.embedded;
    assert.ok(embeddedInOutage < docs.length - 5000, `${embeddedInOutage}\n${job.output}`);
    await database.recover();
    await until('it goes on', () => api.embedded > embeddedInOutage);

    api.isDown = true;
    await until('three requests have failed', () => api.answers.reset >= 3);
    api.isDown = false;
    assert.equal(await job.ended, 0, job.output);
    assert.equal(await savedId(), docs.length);
    await assertStoredUpTo(docs.length);
    assert.ok(api.answers[413] > 0);
    assert.equal(api.answers[400], undefined);
    // The API counts arrivals, and the limiter starts, so a few can meet the limit.
    assert.ok((api.answers[429] ?? 0) < api.answers[200] / 4, JSON.stringify(api.answers));
    t.diagnostic(`${JSON.stringify(api.answers)}, ${embeddedInOutage} embedded by the outage`);
  });

  test('kill -9 while vectors wait for the database skips no document', async (t) => {
    const docs = numbers(15_000, 1).map(documentOf);
    const { api, database, savedId, startJob, assertStoredUpTo } = await setUp(t, docs);
    for (let kill = 0; kill < 2; kill++) {
      const before = await savedId();
      const job = startJob();
      await until('more are saved', async () => (await savedId()) > before);

      // Saves still go through, so a checkpoint that did not wait for the upserts would run ahead.
      const locker = await database.pool.connect();
      await locker.query('begin; lock embeddings in share mode');
      const embedded = api.embedded;
      await until('more are embedded', () => api.embedded > embedded + 2000);
      assert.equal(await job.stop('SIGKILL'), 'SIGKILL', job.output);
      await assertStoredUpTo(await savedId());
      await locker.query('commit').finally(() => locker.release());
    }
    const job = startJob();
    assert.equal(await job.ended, 0, job.output);
    await assertStoredUpTo(docs.length);
    t.diagnostic(`${api.embedded - docs.length} embedded twice`);
  });

  test('a document that the API refuses ends the job, and is not passed', async (t) => {
    const docs = numbers(3000, 1).map(documentOf);
    docs[1999].text = '';
    const { savedId, startJob, assertStoredUpTo } = await setUp(t, docs);
    const job = startJob();
    assert.equal(await job.ended, 1, job.output);
    assert.match(job.output, /400/);
    assert.ok((await savedId()) < 2000);
    await assertStoredUpTo(await savedId());
  });
});
