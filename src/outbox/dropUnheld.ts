import type { Settlement } from '../core/Ack';
import type { Sender } from '../delivery/Sender';

/** Drops items that the sender never had. */
export function dropUnheld<T>(sender: Sender<T>, items: T[], settlement: Settlement): void {
  sender.hold(items.length);
  sender.settle({ items, heldBytes: 0 }, settlement);
}
