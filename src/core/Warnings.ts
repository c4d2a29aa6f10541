import type { Subscription, Unsubscribable } from 'rxjs';
import { quote } from '../base/quote';
import { noDrops, type DropReason, type DropWarning } from '../metrics/reports';

export interface WarningSettings {
  /** The operator's name. */
  readonly name: string;
  readonly onWarning: ((warning: DropWarning) => void) | undefined;
  readonly warnEveryMs: number;
}

/** A stream's time, and its loop. */
export interface Clock {
  now(): number;
  after(delayMs: number, task: () => void): Subscription;
  call(task: () => void): void;
}

/** Something that keeps items from being delivered, and how much is held meanwhile. */
export interface Stall {
  readonly what: string;
  readonly heldItems: number;
  readonly heldBytes: number;
}

/** What the next warning will tell. */
interface News {
  readonly droppedBy: Record<DropReason, number>;
  stall?: Stall;
  error?: unknown;
  /** The error that the stream was ending with, when another took its place. */
  displaced?: unknown;
}

/** Sums one subscription's drops and stalls into at most one warning a window. */
export class Warnings {
  #news: News | undefined;
  #totalDropped = 0;
  #warnedAt = Infinity;
  #timer: Unsubscribable | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly settings: WarningSettings,
  ) {}

  addDrop(reason: DropReason, count: number, error: unknown): void {
    this.#add(error).droppedBy[reason] += count;
  }

  addStall(stall: Stall, error: unknown): void {
    this.#add(error).stall = stall;
  }

  /** The stream is closing, so the caller flushes. */
  addDisplaced(error: unknown): void {
    (this.#news ??= { droppedBy: noDrops() }).displaced = error;
  }

  /** Gives the warning that is owed, if any, without waiting for the window's end. */
  flush(): void {
    this.#timer?.unsubscribe();
    this.clock.call(() => this.#warn());
  }

  /**
   * No timer may run while nothing is owed, so the clock has to tell where the window ends. If it
   * was set back, the window counts as over.
   */
  #add(error: unknown): News {
    if (!this.#news) {
      const sinceMs = this.clock.now() - this.#warnedAt;
      const leftMs = sinceMs < 0 ? 0 : this.settings.warnEveryMs - sinceMs;
      if (leftMs > 0) this.#timer = this.clock.after(leftMs, () => this.flush());
      else this.flush();
      this.#news = { droppedBy: noDrops() };
    }
    this.#news.error = error ?? this.#news.error;
    return this.#news;
  }

  #warn(): void {
    if (!this.#news) return;
    const { droppedBy, stall, error, displaced } = this.#news;
    const { name, onWarning } = this.settings;
    const counts = Object.entries(droppedBy).filter(([, count]) => count > 0);
    const dropped = counts.reduce((sum, [, count]) => sum + count, 0);
    const totalDropped = (this.#totalDropped += dropped);
    this.#news = undefined;
    this.#warnedAt = this.clock.now();

    const reasons = counts.map(([reason, count]) => `${count} ${reason}`).join(', ');
    const message = [
      (dropped > 0 || !stall) &&
        `${name} dropped ${dropped}${reasons && ` (${reasons})`}; ${totalDropped} in all`,
      stall && `${name}: ${stall.what}; ${stall.heldItems} items (${stall.heldBytes} bytes) wait`,
      error !== undefined && `the latest error: ${quote(error)}`,
      displaced !== undefined && `before it, the stream had failed: ${quote(displaced)}`,
    ]
      .filter(Boolean)
      .join('; ');
    if (!onWarning) return console.warn(message);
    const cause = displaced ?? error;
    onWarning({
      dropped,
      totalDropped,
      droppedBy,
      message,
      ...(stall && { heldItems: stall.heldItems, heldBytes: stall.heldBytes }),
      ...(cause !== undefined && { error: cause }),
    });
  }
}
