const statusOf = (error: unknown) => (error as { status?: number } | undefined)?.status;

/** Short waits, so that they can be watched. A 422 is narrowed down to the item at fault. */
export const timeoutMs = 4000;
export const retry = { maxDelayMs: 4000, shouldSplit: (error: unknown) => statusOf(error) === 422 };

export function explain(error: unknown): string {
  const status = statusOf(error);
  if (status === 401) return 'the token has expired, so sign in again';
  if (status === 422) return 'the server refused it';
  return status ? 'the server is failing' : 'the server does not answer';
}
