import { RetryableError } from 'rxjs-batching';
import type { Row } from './rows';

const WORTH_RETRYING = new Set([408, 429, 502, 503, 504]);
const MAX_RETRY_AFTER_MS = 300_000;

export interface Target {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** One attempt at one batch. Resolves once the endpoint has every row. */
export async function post(
  { url, headers }: Target,
  rows: readonly Row[],
  { signal, batchId }: { signal?: AbortSignal; batchId: string },
): Promise<void> {
  const { response, answer } = await fetch(url, {
    method: 'POST',
    // The id stays the same over retries, so the endpoint can tell a repeat from new rows.
    headers: { 'content-type': 'application/x-ndjson', ...headers, 'idempotency-key': batchId },
    body: toBody(rows),
    // Following a redirect would turn the POST into a GET, whose 200 would pass for delivery.
    redirect: 'manual',
    signal,
  })
    .then(async (response) => ({ response, answer: await response.text() }))
    .catch((error: Error) => {
      const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
      throw new RetryableError(`the request failed: ${message || code}`, { cause: error });
    });

  if (response.status === 207) {
    const indexes = refusedRows(answer, rows);
    if (indexes?.length === 0) return;
    if (indexes) throw new RetryableError('the endpoint kept putting these off', { indexes });
  } else if (response.ok) {
    return;
  }
  const message = `HTTP ${response.status} ${answer.trim().slice(0, 200) || response.statusText}`;
  throw WORTH_RETRYING.has(response.status)
    ? new RetryableError(message, { afterMs: retryAfterMs(response.headers.get('retry-after')) })
    : new Error(message);
}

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

/** Retry-After is a number of seconds or a date. Anything else leaves the usual back-off. */
export function retryAfterMs(header: string | null, now = Date.now()): number | undefined {
  if (header === null) return undefined;
  const ms = /[a-z]/i.test(header) ? Date.parse(header) - now : parseFloat(header) * 1000;
  return ms >= 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
}
