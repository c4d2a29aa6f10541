import type { Subscription } from 'rxjs';
import type { DrainLoop } from '../base/DrainLoop';
import { noDrops, type DropReason, type DropWarning } from './reports';

export interface WarningSettings {
  /** The operator's name. */
  readonly name: string;
  readonly onWarning: ((warning: DropWarning) => void) | undefined;
  readonly warnEveryMs: number;
}

/** Sums one subscription's drops into at most one warning a window. */
export class Warnings {
  readonly #loop: DrainLoop;
  readonly #settings: WarningSettings;
  #owed: Record<DropReason, number> | undefined;
  #total = 0;
  #warnedAt = -Infinity;
  #timer: Subscription | undefined;

  constructor(loop: DrainLoop, settings: WarningSettings) {
    this.#loop = loop;
    this.#settings = settings;
  }

  add(reason: DropReason, count: number): void {
    if (!this.#owed) {
      this.#owed = noDrops();
      // No timer may run while nothing is owed, so the clock has to tell how much of the window
      // is left. If it was set back, the window counts as over.
      const sinceMs = this.#loop.scheduler.now() - this.#warnedAt;
      const leftMs = this.#settings.warnEveryMs - sinceMs;
      if (sinceMs >= 0 && leftMs > 0) this.#timer = this.#loop.after(leftMs, () => this.flush());
      else this.flush();
    }
    this.#owed[reason] += count;
  }

  /** Gives the warning that is owed, if any, without waiting for the window's end. */
  flush(): void {
    this.#timer?.unsubscribe();
    this.#loop.call(() => {
      const droppedBy = this.#owed;
      if (!droppedBy) return;
      this.#owed = undefined;
      this.#warnedAt = this.#loop.scheduler.now();

      let dropped = 0;
      let reasons = '';
      for (const [reason, count] of Object.entries(droppedBy)) {
        if (count) reasons += `${dropped ? ', ' : ''}${count} ${reason}`;
        dropped += count;
      }
      const totalDropped = (this.#total += dropped);
      const message = `${this.#settings.name} dropped ${dropped} (${reasons}); ${totalDropped} in all`;
      const onWarning = this.#settings.onWarning;
      if (onWarning) onWarning({ dropped, totalDropped, droppedBy, message });
      else console.warn(message);
    });
  }
}
