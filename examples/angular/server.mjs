import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import express from 'express';

/**
 * Serves a built app and its API on loopback, and keeps what it is sent. `onCall` hears of each
 * call of the API, and may give `{ status, headers }` to answer in its place.
 */
export async function serve({ folder = `${import.meta.dirname}/dist`, port = 0, onCall } = {}) {
  const users = new Map(['A', 'B'].map((name) => [name, { profile: {}, notes: {} }]));
  const [tokens, orders, events] = [new Map(), new Set(), new Set()];
  let mode = 'works';

  const app = express().use(express.static(folder), express.json({ limit: '10mb' }));
  app.get('/jobs', (_, response) => response.sendFile('index.html', { root: folder }));
  // What the page's switches use, and so what they cannot break.
  app.post('/demo/kept', ({ body }, response) =>
    response.json({ mode, orders: orders.size, events: events.size, ...users.get(body.user) }),
  );
  app.post('/demo/mode', ({ body }, response) => response.json((mode = body.mode)));
  app.post('/demo/expire', (_, response) => response.json(tokens.clear() ?? null));
  app.post('/demo/sign-in', ({ body: { user } }, response) => {
    const token = randomUUID();
    tokens.set(token, users.get(user));
    response.json({ user, token });
  });

  app.use('/api', async (request, response, next) => {
    const { method, path, query, body } = request;
    const answer = await onCall?.({ route: `${method} /api${path}`, query, body });
    if (answer) response.writeHead(answer.status, answer.headers).end();
    else if (mode === 'unreachable') response.destroy();
    else if (mode === 'fails') response.sendStatus(503);
    else if (mode === 'refuses' && /saffron/i.test(JSON.stringify(body))) response.sendStatus(422);
    else if (mode !== 'hangs') next();
  });
  app.get('/api/users', ({ query }, response) => {
    const ids = [query.id].flat().filter((id) => id > 0);
    response.json(ids.map((id) => ({ id: Number(id), name: `User ${id}` })));
  });
  // A request can come twice, so everything is kept by its id.
  const keepIds = (kept) => (request, response) => {
    for (const { id } of request.body) kept.add(id);
    response.sendStatus(204);
  };
  app.post('/api/orders', keepIds(orders)).post('/api/telemetry', keepIds(events));
  app.patch(/^\/api\/(profile|notes)$/, ({ headers, params, body }, response) => {
    const user = tokens.get(headers.authorization?.replace('Bearer ', ''));
    if (user) Object.assign(user[params[0]], body);
    response.sendStatus(user ? 204 : 401);
  });

  app.use((_, response) => response.status(404).send('Not found'));

  const server = app.listen(port, '127.0.0.1');
  await once(server, 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/`, close };
}
