// What the HTTP clients give, each known by its shape.
import { hasMethod, isNumber } from '../base/options';
import type { HeaderOf } from './retryAfter';

/** What a server said, whichever client heard it. */
export interface Answer {
  readonly status: number;
  readonly headerOf: HeaderOf;
  readonly body: unknown;
  /** Where a redirect led; `''` if the browser hides that; undefined if there was none. */
  readonly redirectedTo: string | undefined;
}

/** The members that one client or another has on a response or an error. */
interface Outcome {
  readonly status?: unknown;
  /** got, undici */
  readonly statusCode?: unknown;
  readonly headers?: Pick<Headers, 'get'> | Record<string, unknown>;
  readonly body?: unknown;
  /** axios's body */
  readonly data?: unknown;
  /** The body in an error of Angular's */
  readonly error?: unknown;
  /** `ajax`'s body; the response in an error of axios, ky or got */
  readonly response?: Outcome | null;
  readonly url?: string;
  readonly type?: string;
  readonly redirected?: boolean;
  /** got */
  readonly redirectUrls?: readonly URL[];
  /** undici */
  readonly context?: { readonly history?: readonly URL[] };
  /** `ajax` */
  readonly xhr?: XMLHttpRequest;
  /** axios */
  readonly config?: { readonly url?: string; readonly baseURL?: string };
  /** `ajax`'s settings; axios's XMLHttpRequest, or its request in Node */
  readonly request?: {
    readonly url?: string;
    readonly responseURL?: string;
    readonly res?: { readonly responseUrl?: string };
    readonly _redirectable?: { readonly _redirectCount?: number };
  };
}

/**
 * The answer in what a client gave. Angular by default gives just the parsed body of a success,
 * which may have a `status` too, but has no methods.
 */
export function answerInResponse(response: unknown): Answer | undefined {
  const outcome = Object(response) as Outcome;
  const isResponse =
    hasMethod(outcome, 'text') || // fetch, ky, node-fetch
    hasMethod(outcome, 'pipe') || // got
    hasMethod(outcome.body, 'pipe') || // undici
    hasMethod(outcome.headers, 'get') || // axios, Angular
    hasMethod(outcome.request, 'abort') || // axios 0.x
    isAjax(outcome);
  return isResponse ? answerIn(outcome) : undefined;
}

/** The answer in what a client failed with, if a server gave one. */
export function answerInError(error: unknown): Answer | undefined {
  const outcome = Object(error) as Outcome;
  const inResponse = isAjax(outcome) ? undefined : answerIn(outcome.response ?? {});
  const answer = inResponse ?? answerIn(outcome);
  // A browser's clients give 0 for no answer, and other errors have a `status` of other kinds.
  return answer && answer.status >= 100 ? answer : undefined;
}

const isAjax = ({ xhr }: Outcome) => hasMethod(xhr, 'getResponseHeader');

function answerIn(outcome: Outcome): Answer | undefined {
  const status = outcome.status ?? outcome.statusCode;
  if (!isNumber(status)) return undefined;
  return {
    status,
    headerOf: (name) => headerOf(outcome, name),
    body: outcome.body ?? outcome.data ?? outcome.error ?? outcome.response,
    redirectedTo: redirectOf(outcome),
  };
}

function headerOf({ xhr, headers = {} }: Outcome, name: string): unknown {
  if (xhr) return xhr.getResponseHeader(name);
  return hasMethod(headers, 'get')
    ? (headers as Headers).get(name)
    : (headers as Record<string, unknown>)[name];
}

function redirectOf(outcome: Outcome): string | undefined {
  const { request, config } = outcome;
  if (outcome.type === 'opaqueredirect') return '';
  if (outcome.redirected) return outcome.url ?? '';
  if (request?._redirectable?._redirectCount) return request.res?.responseUrl ?? '';
  const hops = outcome.redirectUrls ?? outcome.context?.history?.slice(1);
  if (hops) return hops.at(-1)?.href;

  // An XMLHttpRequest tells only where it ended.
  const reached = (outcome.xhr ?? request)?.responseURL;
  const asked = request?.url ?? (config?.url || config?.baseURL);
  return reached && asked && !canLeadTo(asked, new URL(reached)) ? reached : undefined;
}

/** A relative address has a base that is not known here, so it gives only the end of the path. */
function canLeadTo(asked: string, reached: URL): boolean {
  const { origin, pathname } = new URL(asked, reached.origin);
  return origin === reached.origin && reached.pathname.endsWith(pathname);
}
