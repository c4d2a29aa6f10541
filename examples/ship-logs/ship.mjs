import { randomUUID } from 'node:crypto';
import { map } from 'rxjs';
import { httpWrite } from 'rxjs-batching/http';
import { fileStore } from 'rxjs-batching/node';
import { durableBatchMap } from 'rxjs-batching/outbox';

export function ship(lines$, { url, folder }, reports) {
  const headers = { 'content-type': 'application/json' };
  const post = httpWrite((events, { signal }) =>
    fetch(url, { method: 'POST', headers, body: JSON.stringify(events), signal }),
  );
  return lines$.pipe(
    // A crash can send a line twice, and its id lets the receiver tell.
    map((line) => ({ id: randomUUID(), line })),
    durableBatchMap(post, { store: fileStore(folder), whenOverloaded: 'dropOldest', ...reports }),
  );
}
