import {
  catchError,
  concatWith,
  defer,
  finalize,
  isObservable,
  map,
  mergeMap,
  Observable,
  of,
  takeLast,
  throwIfEmpty,
} from 'rxjs';
import { aBoolean, aFunction, check, checkOptions, isThenable } from '../base/options';
import { resultsOf, type Finished } from '../base/Run';
import type { BatchContext, WriteContext } from '../delivery/Context';
import { drain } from './body';
import { answerInError, answerInResponse, type Answer } from './clients';
import { failByAnswer, isDeliberate, unanswered, withStatus } from './failures';
import { isSuccess } from './HttpError';

const TIMEOUT_MS = 30_000;

/** The shapes by which a client's response is known: `fetch`'s, axios's, and got's or undici's. */
export type ResponseLike =
  | { readonly status: number; text(): Promise<string> }
  | { readonly status: number; readonly headers: unknown }
  | { readonly statusCode: number; readonly headers: unknown };

/** What a `send` returns: a promise of a response, a client's Observable, or a promise of one. */
export type HttpRequest = Observable<unknown> | PromiseLike<ResponseLike | Observable<unknown>>;

/** The value that comes of what a `send` returns. */
export type HttpResult<Returned> =
  Returned extends PromiseLike<infer Resolved>
    ? HttpResult<Resolved>
    : Returned extends Observable<infer Emitted>
      ? Emitted
      : Returned;

/** How `httpWrite` reads an answer. */
export interface HttpWriteOptions {
  /**
   * Takes an answer that came after a redirect for the receiver's own. That is safe after a 307 or
   * a 308; after any other, a client sends a POST again as a GET, with no body. Default: false.
   */
  readonly allowRedirects?: boolean | undefined;
}

/** What came of a request: a response, or an error that holds an answer. */
interface Reply {
  readonly answer: Answer | undefined;
  readonly response?: unknown;
  readonly isError?: boolean;
}

/**
 * Makes a write from a function that sends one request, with `fetch`, Angular's `HttpClient`,
 * RxJS's `ajax`, axios, ky, got, undici or node-fetch. The answer decides what becomes of the batch:
 *
 * | Answer                                  | The write                                           |
 * | --------------------------------------- | --------------------------------------------------- |
 * | 2xx                                     | succeeds                                            |
 * | 429; 413 or 503 with `Retry-After`      | is `throttled`, for as long as the header asks      |
 * | none, 408, 425, any 5xx but 501 and 505 | is retried, which can duplicate the batch           |
 * | 413                                     | is `split`                                          |
 * | any other, or any after a redirect      | fails with an {@link HttpError}, and is not retried |
 *
 * Unless the operator has a `timeoutMs`, an attempt with no answer times out after 30 s.
 *
 * @param send Sends the items, or in `waitThenDrop` the item. What it throws synchronously is passed
 * on as it is, and so are an abort and a `RetryableError`. Any other error with no status is no answer.
 * @param read Gives the write's result from a successful response: a value, a promise or an
 * Observable. What it throws is passed on, with the response's `status`. Without it the result is
 * the response. A body that it leaves unread is discarded.
 *
 * @example
 * ```ts
 * import { batchMapFrom } from 'rxjs-batching';
 * import { httpWrite } from 'rxjs-batching/http';
 *
 * batchMapFrom(
 *   [{ id: 1 }, { id: 2 }],
 *   httpWrite((rows, { signal }) =>
 *     fetch('/rows', { method: 'POST', body: JSON.stringify(rows), signal }),
 *   ),
 * ).subscribe();
 * ```
 */
export function httpWrite<
  Items,
  Sent extends HttpRequest,
  Read = HttpResult<Sent>,
  Context extends { readonly signal: AbortSignal } = Items extends readonly unknown[]
    ? BatchContext
    : WriteContext,
>(
  send: (items: Items, context: Context) => Sent,
  read?: (response: HttpResult<Sent>, items: Items, context: Context) => Read,
  options?: HttpWriteOptions,
): (items: Items, context: Context) => Observable<Finished<Read>>;
export function httpWrite(
  send: (items: unknown, context: object) => HttpRequest,
  read: (response: unknown, items: unknown, context: object) => unknown = (response) => response,
  options?: HttpWriteOptions,
): (items: unknown, context: WriteContext) => Observable<unknown> {
  check('httpWrite', 'send', send, aFunction);
  check('httpWrite', 'read', read, aFunction);
  const { allowRedirects } = checkOptions('httpWrite', options, { allowRedirects: aBoolean });

  return (items, context) =>
    defer(() => {
      const limit = context.limitTime?.(TIMEOUT_MS);
      return replyTo(send(items, context)).pipe(
        mergeMap(({ answer, response, isError }) => {
          // The server has the batch now, so a slow body is no reason to send it again.
          limit?.unsubscribe();
          if (answer) {
            const redirectedTo = allowRedirects ? undefined : answer.redirectedTo;
            const isStored = !isError && isSuccess(answer.status) && redirectedTo === undefined;
            if (!isStored) return failByAnswer({ ...answer, redirectedTo });
          }
          return readSuccess(answer, () => read(response, items, context));
        }),
      );
    });
}

/** The one reply to a request. Anything that could hide a failed request is refused. */
function replyTo(request: unknown): Observable<Reply> {
  if (isObservable(request)) {
    return request.pipe(
      takeLast(1), // Progress events come before the response.
      map(replyInResponse),
      catchError((error: unknown) => of(replyInError(error))),
      throwIfEmpty(() => new TypeError("httpWrite: send's Observable ended without a response")),
      // As in `of(fetch(url))`, what is emitted may be only the request.
      mergeMap((reply) => (isWork(reply.response) ? replyTo(reply.response) : of(reply))),
    );
  }
  if (isThenable(request)) return replyToPromise(request);
  const reply = replyInResponse(request);
  if (reply.answer) return of(reply);
  throw new TypeError(
    `httpWrite: send must give a client's response or an Observable; got ${typeof request}`,
  );
}

/** A response that comes when no one is waiting any more still has a connection to free. */
function replyToPromise(request: PromiseLike<unknown>): Observable<Reply> {
  return new Observable((subscriber) => {
    const go = (reply: () => Observable<Reply>) => defer(reply).subscribe(subscriber);
    request.then(
      (response) => {
        if (subscriber.closed) drainUnwaited(answerInResponse(response));
        else go(() => replyTo(response));
      },
      (error: unknown) => go(() => of(replyInError(error))),
    );
  });
}

const isWork = (value: unknown) => isThenable(value) || isObservable(value);

const replyInResponse = (response: unknown): Reply => ({
  answer: answerInResponse(response),
  response,
});

/** Throws unless the error holds an answer. */
function replyInError(error: unknown): Reply {
  if (isDeliberate(error)) throw error;
  const answer = answerInError(error);
  if (!answer) throw unanswered(error);
  return { answer, isError: true };
}

/** Ends when the connection is free, so that the next request can have it. */
function readSuccess(answer: Answer | undefined, read: () => unknown): Observable<unknown> {
  // In an Observable, an array or a string is one result.
  return defer(() => resultsOf(of(read()), 'httpWrite')).pipe(
    catchError((error: unknown) => {
      // Where Angular gives just the body, it does not say which 2xx that came with.
      throw withStatus(error, answer?.status ?? 200);
    }),
    concatWith(defer(() => drain(answer?.body))),
    finalize(() => drainUnwaited(answer)),
  );
}

const drainUnwaited = (answer: Answer | undefined) => void drain(answer?.body).subscribe();
