import { describe, isNumber, refusal } from '../base/options';

/** The keys from `start` up to, but not including, `end`. */
export interface Span<Key> {
  readonly start: Key;
  readonly end: Key;
}

export type Compare<Key> = (a: Key, b: Key) => number;

export const CALLER = 'rebalanceSpans';

export const show = ({ start, end }: Span<unknown>): string =>
  `[${describe(start)}, ${describe(end)})`;

/** The order of keys. It throws where `<` or a careless `compare` would quietly lose keys. */
export function keyOrder<Key>(compare: Compare<Key> = naturalOrder): Compare<Key> {
  return (a, b) => {
    const order: unknown = compare(a, b);
    if (isNumber(order) && !Number.isNaN(order)) return order;
    throw refusal(CALLER, `compare(${describe(a)}, ${describe(b)})`, 'a number', order);
  };
}

function naturalOrder<Key>(a: Key, b: Key): number {
  if ((isNumeric(a) && isNumeric(b)) || (typeof a === 'string' && typeof b === 'string')) {
    return a < b ? -1 : a > b ? 1 : 0;
  }
  throw new TypeError(
    `${CALLER}: cannot order the keys ${describe(a)} and ${describe(b)}; ` +
      'use numbers and bigints, or strings, or give compare',
  );
}

const isNumeric = (key: unknown): boolean =>
  typeof key === 'bigint' || (isNumber(key) && !Number.isNaN(key));

export const isSpan = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && 'start' in value && 'end' in value;

/** Throws unless every key lies in one span at most. `owners[n]` are the spans of partition n. */
export function checkSpans<Key>(owners: (readonly Span<Key>[])[], compare: Compare<Key>): void {
  const named = owners.flatMap((spans, owner) =>
    spans.flatMap((span, at) => {
      const name = `partitions[${owner}].spans[${at}]`;
      if (!isSpan(span)) throw refusal(CALLER, name, 'a { start, end }', span);
      const order = compare(span.start, span.end);
      if (order > 0) throw new RangeError(`${CALLER}: ${name} ${show(span)} ends before it starts`);
      return order < 0 ? [{ name, span }] : [];
    }),
  );
  named.sort((a, b) => compare(a.span.start, b.span.start));
  named.forEach(({ name, span }, at) => {
    const before = named[at - 1];
    if (before && compare(before.span.end, span.start) > 0) {
      throw new RangeError(
        `${CALLER}: ${before.name} ${show(before.span)} overlaps ${name} ${show(span)}`,
      );
    }
  });
}

/** The same keys as the fewest new spans, lowest first. `onMerge` sees each pair that touches. */
export function mergeSpans<Key, Given extends Span<Key>>(
  spans: readonly Given[],
  compare: Compare<Key>,
  onMerge?: (lower: Given, upper: Given) => void,
): Span<Key>[] {
  const sorted = spans
    .filter(({ start, end }) => compare(start, end) < 0)
    .sort((a, b) => compare(a.start, b.start));
  const merged: { start: Key; end: Key }[] = [];
  sorted.forEach((span, at) => {
    const last = merged.at(-1);
    if (last && compare(last.end, span.start) === 0) {
      last.end = span.end;
      onMerge?.(sorted[at - 1] as Given, span);
    } else {
      merged.push({ start: span.start, end: span.end });
    }
  });
  return merged;
}
