import { DONE, type Segment } from './Backlog';

/** A record is read and rewritten whole. */
const MAX_RECORD_BYTES = 256 * 1024;
/** Unless room is needed, a rewrite must save this many records to be worth its while. */
const WORTH_MERGING = 16;
const MAX_RECORDS_READ_FOR_A_REWRITE = 64;

/** How `maxStoredBytes` is shared out between items and upkeep, and what is worth rewriting. */
export class Space {
  /** The most in a record, unless one item is larger. */
  readonly recordBytes: number;
  /** For the messages of the items that are set aside. */
  readonly errorBytes: number;
  /** The least that `'dropOldest'` gives up at once, as a part of a record costs a rewrite. */
  readonly evictionBytes: number;

  constructor(
    private readonly maxBytes: number,
    private readonly blockBytes: number,
  ) {
    const blocks = Math.max(1, Math.floor(maxBytes / 16 / blockBytes));
    this.recordBytes = Math.min(MAX_RECORD_BYTES, blocks * blockBytes);
    this.errorBytes = Math.min(MAX_RECORD_BYTES, maxBytes / 64);
    this.evictionBytes = Math.min(MAX_RECORD_BYTES, maxBytes / 256);
  }

  /** What a record of this length takes. */
  readonly roomFor = (length: number): number =>
    Math.ceil(length / this.blockBytes) * this.blockBytes;

  /**
   * What items may take. The rest is for one rewrite, and for a snapshot beside the one before it,
   * with room to grow. In a tiny store that would be everything, so there upkeep may go beyond.
   */
  limitBeside(snapshotBytes: number): number {
    const { maxBytes } = this;
    if (maxBytes === Infinity) return maxBytes;
    const reserve = this.recordBytes + 2 * this.roomFor(snapshotBytes || 1) + maxBytes / 32;
    return Math.max(this.blockBytes, maxBytes - Math.min(reserve, maxBytes / 4));
  }

  /** The neighbours that it is best to rewrite as one. If room `isNeeded`, any gain will do. */
  pickRewrite(segments: readonly Segment[], isNeeded: boolean): Segment[] | undefined {
    let best: Segment[] | undefined;
    let bestGain = 0;
    for (const { run, liveBytes, room } of this.#runsOf(segments, isNeeded)) {
      // An estimate by counts can hide a large item that is done.
      const hasDone = run.some(({ counts }) => counts[DONE] > 0);
      const saved = run.length >= WORTH_MERGING ? run.length : 0;
      const gain = isNeeded ? room - this.roomFor(liveBytes) + Number(hasDone) : saved;
      if (gain > bestGain) [best, bestGain] = [run, gain];
    }
    return best;
  }

  /** Cuts the segments into runs whose live items should fit in one record. */
  *#runsOf(segments: readonly Segment[], isNeeded: boolean) {
    const { recordBytes } = this;
    const newRun = () => ({ run: [] as Segment[], liveBytes: 0, room: 0 });
    let current = newRun();
    for (const segment of segments) {
      const liveBytes = (segment.bytes * segment.liveCount) / (segment.count || 1);
      const isLeftOut = isNeeded
        ? segment.isTight && segment.counts[DONE] === 0
        : liveBytes > recordBytes / 4;
      const isFull =
        current.liveBytes + liveBytes > recordBytes ||
        current.room > recordBytes * MAX_RECORDS_READ_FOR_A_REWRITE;
      if (isLeftOut || isFull) {
        yield current;
        current = newRun();
      }
      if (isLeftOut) continue;
      current.run.push(segment);
      current.liveBytes += liveBytes;
      current.room += this.roomFor(segment.bytes);
    }
    yield current;
  }
}
