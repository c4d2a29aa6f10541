import type { Subscriber, Unsubscribable } from 'rxjs';
import type { Member } from '../budget/Member';
import type { Shares } from '../budget/Shares';
import { Inlet } from './Inlet';
import type { BatchSettings } from './options';
import { PooledStage } from './PooledStage';

/** A buffer's membership of a `MemoryBudget`, which begins before there is a stage. */
export class Membership<T> implements Member, Unsubscribable {
  readonly inlet: Inlet<T, T[], Membership<T>, PooledStage<T>>;

  constructor(
    subscriber: Subscriber<T[]>,
    readonly settings: BatchSettings<T>,
    readonly shares: Shares,
  ) {
    this.inlet = new Inlet(subscriber, PooledStage<T>, this);
    if (subscriber.closed) return;
    subscriber.add(this);
    shares.enter(1, this);
  }

  onPressure(underPressure: boolean): void {
    if (underPressure) this.inlet.stage?.send('pressure');
  }

  fail(error: unknown): void {
    this.inlet.needStage().fail(error);
  }

  /** If there is a stage, leaving is part of its closing. */
  unsubscribe(): void {
    if (!this.inlet.stage) this.shares.leave(1, this);
  }
}
