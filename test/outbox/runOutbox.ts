import { firstValueFrom, from, lastValueFrom, NEVER, noop, of, startWith } from 'rxjs';
import { BatchMetrics } from '../../src';
import { durableBatchMap, DurableQueue } from '../../src/outbox';

/** Options for a run that stores its items and sends none. */
export const paused = { pauseWhen: NEVER.pipe(startWith(true)), graceMs: 0 };

export const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);

/** Runs an outbox to its end, and gives all that it did. */
export async function run(source, store, { write = () => of(0), ...options } = {}) {
  const seen = { written: [], drops: [], warnings: [], error: undefined };
  const metrics = new BatchMetrics();
  const outbox = durableBatchMap(
    (items, context) => (seen.written.push(...items), write(items, context)),
    {
      ...{ store, metrics, graceMs: Infinity, whenOverloaded: 'drop' },
      onDrop: (drop) => void seen.drops.push(drop),
      onWarning: ({ message }) => seen.warnings.push(message),
      ...options,
    },
  );
  await lastValueFrom(from(source).pipe(outbox), { defaultValue: 0 }).catch((error) => {
    seen.error = error;
  });
  return { ...seen, ...metrics.snapshot() };
}

/** What a queue shows of a store. */
export async function entriesOf(store) {
  const queue = new DurableQueue(() => NEVER, {
    store,
    pauseWhen: paused.pauseWhen,
    onWarning: noop,
  });
  const entries = await firstValueFrom(queue.entries$);
  await queue.close();
  return entries;
}
