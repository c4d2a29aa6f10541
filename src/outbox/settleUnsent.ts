import type { Ack, Settlement } from '../core/Ack';
import { Ticket } from '../delivery/Overflow';
import type { Sender } from '../delivery/Sender';

/** Lets items out through the sender that never entered one of its lanes. */
export function settleUnsent<T>(
  sender: Sender<T>,
  items: T[],
  acks: readonly (Ack | undefined)[],
  settlement: Settlement,
): void {
  sender.hold(items.length);
  sender.settle({ items, heldBytes: 0, acks: acks.map((ack) => new Ticket(ack)) }, settlement);
}
