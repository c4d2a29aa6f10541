// What each way for a request to fail means for its batch.
import { asyncScheduler, map, type Observable } from 'rxjs';
import { RetryableError, type RetryableErrorOptions } from '../base/errors';
import { quote } from '../base/quote';
import { excerptOf } from './body';
import type { Answer } from './clients';
import { HttpError } from './HttpError';
import { retryAfterMs } from './retryAfter';

/** Of a request's error, as far as it is used here. */
interface ClientError {
  readonly name?: unknown;
  readonly code?: unknown;
  readonly cause?: ClientError | null;
  /** What Angular's error wraps */
  readonly error?: unknown;
}

/** The user's own word on a request: an abort, which axios calls a cancellation, or a retry. */
export const isDeliberate = (error: unknown): boolean =>
  error instanceof RetryableError ||
  /^(Abort|Canceled)Error$/.test(String((Object(error) as ClientError).name));

/** The error for a request that failed with no status. */
export function unanswered(cause: unknown): Error {
  const fields = Object(cause) as ClientError;
  const reason = reasonOf(fields.error instanceof Error ? fields.error : cause);
  const error = new RetryableError(`HTTP request got no answer (${reason})`, { cause });
  // Some clients hang the request on their errors. A log shows a cause, but not what a getter gives.
  const mayHoldRequest = Object.values(fields).some((value) => typeof value === 'object');
  return mayHoldRequest ? Object.defineProperty(error, 'cause', { get: () => cause }) : error;
}

function reasonOf(error: unknown): string {
  const fields = Object(error) as ClientError;
  const code = fields.cause?.code ?? fields.code;
  // An address can hold a token anywhere.
  return typeof code === 'string' ? code : quote(error).replace(/\S*[/?]\S*/g, '…');
}

/** Fails with what an answer means, once the start of its body is read. */
export function failByAnswer(answer: Answer): Observable<never> {
  const afterMs = retryAfterMs(answer.headerOf, asyncScheduler.now());
  return excerptOf(answer.body).pipe(
    map((excerpt) => {
      const cause = new HttpError(answer.status, excerpt, answer.redirectedTo);
      const retry = cause.redirected ? undefined : retryFor(cause.status, afterMs);
      throw retry
        ? withStatus(new RetryableError(cause.message, { ...retry, cause }), cause.status)
        : cause;
    }),
  );
}

/** Gives an error the status of its answer, unless it has one of its own or cannot take one. */
export function withStatus(error: unknown, status: number): unknown {
  const fields = Object(error) as object;
  if (!('status' in fields)) Reflect.set(fields, 'status', status);
  return error;
}

function retryFor(status: number, afterMs: number | undefined): RetryableErrorOptions | undefined {
  const namesAWait = afterMs !== undefined && (status === 413 || status === 503);
  if (status === 429 || namesAWait) return { throttled: true, afterMs };
  if (status === 413) return { split: true };
  // 501 and 505 say that the server will never understand such a request.
  const isOutage = status >= 500 && status < 600 && status !== 501 && status !== 505;
  return isOutage || status === 408 || status === 425 ? {} : undefined;
}
