import { rebalanceSpans } from 'rxjs-batching/spread';

/** Gives each reader spans of about the same number of slices, and so of bytes. */
export function planReaders(slices, readerCount) {
  if (!slices.length) return [];

  // Equal stretches of keys first. In a skewed table one of them holds most of the bytes.
  const lowest = slices[0].start;
  const stretch = (slices.at(-1).end - lowest) / BigInt(readerCount) + 1n;
  const readers = Array.from({ length: readerCount }, (_, reader) => {
    const spans = slices.filter(({ start }) => (start - lowest) / stretch === BigInt(reader));
    return { spans, rangeCount: spans.length };
  });

  const rangesOf = ({ start, end }) => slices.filter((s) => s.start < end && s.end > start);
  return rebalanceSpans(readers, { rangesOf }).map(({ spans, rangeCount }) => ({
    rangeCount,
    spans: spans.map((span) => ({ ...span, slices: rangesOf(span) })),
  }));
}
