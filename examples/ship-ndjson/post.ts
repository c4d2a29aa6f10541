import { RetryableError, type WriteContext } from 'rxjs-batching';
import { httpWrite } from 'rxjs-batching/http';
import type { Row } from './rows';

export interface Target {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** The write. `httpWrite` sees to throttling, outages and requests that are too large. */
export const postTo = ({ url, headers }: Target) =>
  httpWrite(
    (rows: Row[], { signal, batchId }: WriteContext) =>
      fetch(url, {
        method: 'POST',
        // The id stays the same over retries, so the endpoint can tell a repeat from new rows.
        headers: { 'content-type': 'application/x-ndjson', ...headers, 'idempotency-key': batchId },
        body: toBody(rows),
        // Following a redirect would turn the POST into a GET, whose 200 would pass for delivery.
        redirect: 'manual',
        signal,
      }),
    async (response, rows) => {
      if (response.status !== 207) return;
      const answer = await response.text().catch((cause) => {
        // Asked again under the same key, the endpoint repeats its list.
        throw new RetryableError('the list of rows to send again broke off', { cause });
      });
      const indexes = refusedRows(answer, rows);
      if (!indexes) throw new Error(`HTTP 207: ${answer.trim().slice(0, 200)}`);
      if (indexes.length)
        throw new RetryableError('the endpoint kept putting these off', { indexes });
    },
  );

/** Written straight into a buffer: joining the strings first would copy the batch on the heap. */
function toBody(rows: readonly Row[]): Uint8Array<ArrayBuffer> {
  const body = Buffer.alloc(
    rows.reduce((sum, row) => sum + row.bytes + 1, 0),
    '\n',
  );
  let at = 0;
  for (const row of rows) at += body.write(row.text, at) + 1;
  return body;
}

/** A 207 lists the positions to send again, as `{"retry":[3,7]}`. */
function refusedRows(answer: string, rows: readonly Row[]): number[] | undefined {
  try {
    const { retry } = JSON.parse(answer);
    return retry.every((at: number) => Number.isInteger(at) && at in rows) ? retry : undefined;
  } catch {
    return undefined;
  }
}
