import { List, type Listed } from '../base/List';
import type { Ack, AckSource, Settlement } from '../core/Ack';

/** An item that is not done. */
class Mark implements Ack, Listed<Mark> {
  previous: Mark | undefined = undefined;
  next: Mark | undefined = undefined;
  /** Splitting has rejected it, which proves little alone. */
  isIsolated = false;

  constructor(
    private readonly progress: Progress,
    readonly number: number,
    /** The position of the item before it. */
    readonly after: unknown,
  ) {}

  settle(settlement: Settlement): void {
    this.progress.settle(this, settlement);
  }
}

/** Follows one stage's items, to tell up to which they are all done. It keeps only those that are not. */
export class Progress implements AckSource {
  received = 0;
  /** How many have yet to settle, or to be taken by `onDrop`. */
  pending = 0;
  /** Each is called from the stage's loop, when items have settled. */
  readonly watchers = new Set<() => void>();
  private lastPosition: unknown = undefined;
  private lastAccepted = 0;
  private readonly marks = new List<Mark>();

  /** How many are done, with all before them. */
  get done(): number {
    const { first } = this.marks;
    return first ? first.number - 1 : this.received;
  }

  /** The position of the last of those. */
  get position(): unknown {
    const { first } = this.marks;
    return first ? first.after : this.lastPosition;
  }

  /** Whether the first item that is not done waits to see what becomes of the later ones. */
  get isHeldByIsolated(): boolean {
    return this.marks.first?.isIsolated ?? false;
  }

  newAck(position?: unknown): Ack {
    const mark = new Mark(this, ++this.received, this.lastPosition);
    this.marks.push(mark);
    this.lastPosition = position;
    this.pending++;
    return mark;
  }

  settle(mark: Mark, { outcome, rejected, isFatal }: Settlement): void {
    this.pending--;
    if (isFatal || outcome === 'cancelled') return;
    if (rejected === 'isolated') mark.isIsolated = true;
    else this.marks.delete(mark);
    if (outcome === 'processed' && mark.number > this.lastAccepted) this.lastAccepted = mark.number;
  }

  onAcknowledged(): void {
    this.passIsolated(() => false);
    for (const watcher of this.watchers) watcher();
  }

  /**
   * An isolated item is done once a later one was accepted, or it `mustPass`. Against a receiver that
   * refuses everything, each restart would else skip more.
   */
  passIsolated(mustPass: () => boolean): void {
    const { marks } = this;
    while (marks.first?.isIsolated && (marks.first.number < this.lastAccepted || mustPass())) {
      marks.delete(marks.first);
    }
  }
}
