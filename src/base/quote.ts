import { describe } from './options';

const MAX_LENGTH = 200;

/** An error's message, cut to one short line for a log. Its `cause` may hold secrets, so stays out. */
export function quote(error: unknown): string {
  const { message, name } = Object(error) as Partial<Error>;
  // Chromium's error for a full quota has only a name.
  const words = (message === '' ? name : message) ?? error;
  const text = typeof words === 'string' ? words : describe(words);
  return text.slice(0, MAX_LENGTH).replace(/\p{Cc}/gu, ' ');
}

/** Tells of a teardown that threw when nothing was left to fail. */
export function warnOfTeardown(name: string, whose: 'source' | 'write', error: unknown): void {
  console.warn(`${name}: the teardown of a ${whose} threw: ${quote(error)}`);
}
