import { Place } from '../base/Heap';
import type { Permit } from './Policy';

/** A limiter, as one of its users sees it. A place's owner is the function that wakes the user. */
export interface Line {
  readonly limit: number;
  readonly newestTicket: number;
  noteTicket(ticket: number): void;
  /** Whether a write with a later ticket has started. */
  hasLetPast(ticket: number): boolean;
  /** Whether there is room, and no earlier ticket waits. If not, the caller must `enter`. */
  admits(ticket: number, items: number, bytes: number): boolean;
  start(ticket: number, items: number, bytes: number): Permit;
  enter(place: Place<() => void>, ticket: number): void;
  leave(place: Place<() => void>): void;
  hold(ms: number): void;
  endBackOff(): void;
  /** Wakes the first in line, if anything has changed for it. Returns whether it did. */
  callNext(): boolean;
}

/** The size of a write that was refused. */
interface Refusal {
  readonly items: number;
  readonly bytes: number;
}

/**
 * One subscription's place among the users of its limiters.
 *
 * Each write draws a ticket, later than any that its limiters have seen, and takes from all of them
 * or from none. Every line is in ticket order, so no two users can wait for each other.
 *
 * A user stands only in the line of the limiter that refused it, so that a tenant who is over its
 * own quota does not hold up a limiter that all tenants share. That alone could starve it: two busy
 * limiters might never be free together. So when it is refused by one that has let a later ticket
 * past, it keeps the places that it has.
 */
export class Turns {
  readonly #seats: readonly { readonly line: Line; readonly place: Place<() => void> }[];
  #ticket: number | undefined;
  /** Stands until a limiter calls, so that asking again meanwhile reads no clock. */
  #refusal: Refusal | undefined;
  #wantsPlace = false;

  constructor(lines: readonly Line[], wake: () => void) {
    const call = (): void => {
      this.#refusal = undefined;
      wake();
    };
    this.#seats = lines.map((line) => ({ line, place: new Place(call) }));
  }

  get limit(): number {
    return this.#seats.reduce((least, { line }) => Math.min(least, line.limit), Infinity);
  }

  /** Leave to start an attempt at once. If there is none, the subscription is put in line. */
  ask(items: number, bytes: number): Permit | undefined {
    this.#wantsPlace = true;
    const refusal = this.#refusal;
    if (refusal && items >= refusal.items && bytes >= refusal.bytes) return undefined;

    const ticket = this.#ticket ?? this.#drawTicket();
    const refusing = this.#seats.find(({ line }) => !line.admits(ticket, items, bytes));
    if (!refusing) return this.#start(ticket, items, bytes);

    this.#ticket = ticket;
    this.#refusal = { items, bytes };
    refusing.line.enter(refusing.place, ticket);
    if (refusing.line.hasLetPast(ticket)) return undefined;
    for (const { line, place } of this.#seats) {
      if (line !== refusing.line) line.leave(place);
    }
    return undefined;
  }

  passOn(): boolean {
    if (!this.#wantsPlace) this.#withdraw();
    this.#wantsPlace = false;
    return this.#seats.some(({ line }) => line.callNext());
  }

  hold(ms: number): void {
    for (const { line } of this.#seats) line.hold(ms);
  }

  endBackOff(): void {
    for (const { line } of this.#seats) line.endBackOff();
  }

  #drawTicket(): number {
    const ticket = 1 + this.#seats.reduce((most, { line }) => Math.max(most, line.newestTicket), 0);
    for (const { line } of this.#seats) line.noteTicket(ticket);
    return ticket;
  }

  #start(ticket: number, items: number, bytes: number): Permit {
    this.#withdraw();
    const permits = this.#seats.map(({ line }) => line.start(ticket, items, bytes));
    return {
      end(signal) {
        for (const permit of permits) permit.end(signal);
      },
    };
  }

  #withdraw(): void {
    this.#wantsPlace = false;
    if (this.#ticket === undefined) return;
    this.#ticket = undefined;
    this.#refusal = undefined;
    for (const { line, place } of this.#seats) line.leave(place);
  }
}
