import type { SchedulerLike } from 'rxjs';
import { nextTurn } from '../base/nextTurn';

/** A pull source that has run out of fuel. */
export interface Puller {
  /** The scheduler that it was given, if any. */
  readonly turnScheduler: SchedulerLike | undefined;
  /** There is fuel again. */
  wake(): void;
}

/** Tiny items take time too, so none burns less than 256 bytes. */
export const fuelFor = (size: number): number => (size > 256 ? size : 256);

/**
 * The bytes that a budget's pull sources may read, together, before the event loop gets a turn.
 * They share one turn as well: with one each, all would refuel back to back.
 */
export class Fuel {
  private leftBytes: number;
  private readonly stalled = new Set<Puller>();
  /** Boxed, because a scheduler may fire before it has returned the means to cancel. */
  private turn: { cancel?: () => void } | undefined = undefined;

  constructor(private readonly fullBytes = 262_144) {
    this.leftBytes = fullBytes;
  }

  get isEmpty(): boolean {
    return this.leftBytes <= 0;
  }

  /** A negative amount is a refund. */
  burn(bytes: number): void {
    this.leftBytes -= bytes;
  }

  /** Wakes `puller` after the next turn, and after those that stalled before it. */
  stall(puller: Puller): void {
    this.stalled.add(puller);
    if (this.turn) return;
    const turn: { cancel?: () => void } = {};
    this.turn = turn;
    turn.cancel = nextTurn(() => this.refuel(), puller.turnScheduler);
  }

  leave(puller: Puller): void {
    this.stalled.delete(puller);
    if (this.stalled.size === 0) this.endTurn();
  }

  private endTurn(): void {
    this.turn?.cancel?.();
    this.turn = undefined;
  }

  private refuel(): void {
    this.endTurn();
    this.leftBytes = this.fullBytes;
    for (const puller of this.stalled) {
      if (this.isEmpty) return this.stall(puller);
      this.stalled.delete(puller);
      puller.wake();
    }
  }
}
