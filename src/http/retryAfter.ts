/** The value of one of an answer's headers: a string, if it has that header. */
export type HeaderOf = (name: string) => unknown;

/** The wait that an answer asks for, if its `Retry-After` is a number of seconds or a date. */
export function retryAfterMs(headerOf: HeaderOf, nowMs: number): number | undefined {
  const retryAfter = String(headerOf('retry-after')).trim();
  if (/^\d+$/.test(retryAfter)) return Number(retryAfter) * 1000;

  // The date is by the server's clock, which may be far from this device's.
  const waitMs = parseDate(retryAfter) - (parseDate(String(headerOf('date'))) || nowMs);
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

/**
 * Each of HTTP's three forms has a weekday and a time, and is in UTC though the last does not say
 * so. Left to itself, `Date.parse` reads that one in local time, and finds a date in `-1` or `1.5`.
 */
function parseDate(text: string): number {
  const isDate = /^[A-Z].{8,25} \d\d:\d\d:\d\d (GMT|\d{4})$/.test(text);
  return isDate ? Date.parse(text.endsWith('GMT') ? text : `${text} GMT`) : NaN;
}
