import { Subscription, type Observer } from 'rxjs';
import type { Stage } from './Stage';

/**
 * A stage's end of its source. RxJS hands an observer that is also a Subscription to the source
 * as it is, so closing this stops a synchronous source, and an item passes no wrapper on its way.
 */
export class Inlet<T> extends Subscription implements Observer<T> {
  constructor(private readonly stage: Stage<T, unknown>) {
    super();
  }

  next(item: T): void {
    if (!this.closed) this.stage.push(item);
  }

  error(error: unknown): void {
    if (!this.closed) this.stage.fail(error);
    this.unsubscribe();
  }

  complete(): void {
    if (!this.closed) this.stage.complete();
    this.unsubscribe();
  }
}
