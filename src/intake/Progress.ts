import type { Ack, AckSource, Settlement } from '../core/Ack';

/** An item that is not done. */
class Mark implements Ack {
  next: Mark | undefined = undefined;
  /** Splitting has rejected it, which proves little alone. */
  isIsolated = false;

  constructor(
    private readonly progress: Progress,
    readonly number: number,
    /** The position of the item before it. */
    readonly after: unknown,
    public previous: Mark | undefined,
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
  private first: Mark | undefined = undefined;
  private last: Mark | undefined = undefined;

  /** How many are done, with all before them. */
  get done(): number {
    return this.first ? this.first.number - 1 : this.received;
  }

  /** The position of the last of those. */
  get position(): unknown {
    return this.first ? this.first.after : this.lastPosition;
  }

  newAck(position?: unknown): Ack {
    const { last } = this;
    const mark = new Mark(this, ++this.received, this.lastPosition, last);
    if (last === undefined) this.first = mark;
    else last.next = mark;
    this.last = mark;
    this.lastPosition = position;
    this.pending++;
    return mark;
  }

  settle(mark: Mark, { outcome, rejected, isFatal }: Settlement): void {
    this.pending--;
    if (isFatal || outcome === 'cancelled') return;
    if (rejected === 'isolated') mark.isIsolated = true;
    else this.remove(mark);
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
    while (this.first?.isIsolated && (this.first.number < this.lastAccepted || mustPass())) {
      this.remove(this.first);
    }
  }

  private remove({ previous, next }: Mark): void {
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
  }
}
