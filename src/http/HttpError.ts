import { isInstance } from '../base/isInstance';

const REDIRECTS = [301, 302, 303, 307, 308];

/**
 * An answer that was not a success. Servers echo what they were sent, secrets included, so logging
 * the error does not show its `body`.
 */
export class HttpError extends Error {
  override readonly name: string = 'HttpError';
  /** The first KiB of the answer, as text. It is not enumerable. */
  declare readonly body: string;
  /** Whether the answer is a redirect, or came after one. Then it says nothing about the items. */
  readonly redirected: boolean;

  /** @param redirectedTo Where a redirect led, or `''` if that is not known. */
  constructor(
    /** The status code. It is 0 where the browser hides it, and 2xx after a redirect or if the client could not read the body. */
    readonly status: number,
    body = '',
    redirectedTo = REDIRECTS.includes(status) ? '' : undefined,
  ) {
    super(`HTTP ${status}${remark(status, redirectedTo)}`);
    this.redirected = redirectedTo !== undefined;
    Object.defineProperty(this, 'body', { value: body });
  }

  /** @internal */
  get rxjsBatching(): string {
    return 'HttpError';
  }

  /** @internal */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isInstance(value, this.prototype);
  }
}

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

function remark(status: number, redirectedTo: string | undefined): string {
  if (redirectedTo === undefined) return isSuccess(status) ? ', with an unreadable body' : '';
  // A login page's address has tokens in its query, in path parameters or before an `@`.
  const address = redirectedTo.replace(/\/\/[^/]*@/, '//').replace(/[?#;].*/, '');
  return address ? ` after a redirect to ${address}` : ', a redirect';
}
