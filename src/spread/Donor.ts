import { hasMethod, refusal } from '../base/options';
import { CALLER, isSpan, show, type Compare, type Span } from './spans';

/** Keys that change hands, and whether a range runs on past either edge of them. */
export interface Piece<Key> extends Span<Key> {
  readonly splitsFirstRange?: boolean;
  readonly splitsLastRange?: boolean;
}

type RangesOf<Key> = (span: Span<Key>) => Iterable<Span<Key>>;

/** Cuts ranges off the front of a partition's spans, reading no range that it does not cut. */
export class Donor<Key> {
  /** Spans, or ends of spans, that turned out to hold no range. */
  private readonly bare: Span<Key>[] = [];
  /** What is still to be read, lowest last. */
  private readonly unread: Span<Key>[];

  constructor(
    spans: readonly Span<Key>[],
    private readonly rangesOf: RangesOf<Key>,
    private readonly compare: Compare<Key>,
  ) {
    this.unread = [...spans].reverse();
  }

  /** The keys that have not been cut off. */
  get kept(): Span<Key>[] {
    return [...this.bare, ...this.unread];
  }

  /** Whether it is certain that no range is left. */
  get isSpent(): boolean {
    return this.unread.length === 0;
  }

  /**
   * Yields one piece a range. A piece starts where the one before it ended, so keys in a gap go
   * with the range after them. The piece is already cut when it is yielded: stop at any time.
   */
  *pieces(): Generator<Piece<Key>> {
    const { compare, unread } = this;
    for (let span = unread.at(-1); span; span = unread.at(-1)) {
      let start = span.start;
      let past = -1;
      for (const range of this.rangesIn(span)) {
        past = compare(range.end, span.end);
        const end = past < 0 ? range.end : span.end;
        unread.pop();
        if (past < 0) unread.push({ start: end, end: span.end });
        const splitsFirstRange = compare(range.start, start) < 0;
        yield { start, end, splitsFirstRange, splitsLastRange: past > 0 };
        if (past >= 0) break;
        start = end;
      }
      if (past < 0) this.bare.push(...unread.splice(-1));
    }
  }

  /** The caller's ranges, each checked before any key is moved on its word. */
  private *rangesIn(span: Span<Key>): Generator<Span<Key>> {
    const { compare, rangesOf } = this;
    const call = `rangesOf(${show(span)})`;
    const ranges = rangesOf({ ...span });
    if (!hasMethod(ranges, Symbol.iterator)) {
      throw refusal(CALLER, call, 'a synchronous iterable', ranges);
    }
    let before: Span<Key> | undefined;
    for (const given of ranges) {
      if (!isSpan(given)) throw refusal(CALLER, `each of ${call}`, 'a { start, end }', given);
      const range = { start: given.start, end: given.end };
      const fault =
        compare(range.start, range.end) >= 0
          ? 'holds no key'
          : compare(range.end, span.start) <= 0 || compare(range.start, span.end) >= 0
            ? 'lies outside the span'
            : before && compare(range.start, before.end) < 0 && `does not follow ${show(before)}`;
      if (fault) throw new RangeError(`${CALLER}: ${call} gave ${show(range)}, which ${fault}`);
      yield range;
      before = range;
    }
  }
}
