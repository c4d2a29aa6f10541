import { Subscription, type Observable, type Observer, type Subscriber } from 'rxjs';
import { aSize } from '../base/options';
import { Inlet } from './Inlet';
import { LiveLimitStage } from './LiveLimitStage';
import type { BatchSettings } from './options';

/** One subscription to the Observable of a limit. It keeps the last value until there is a stage. */
export class LiveLimit<T> extends Subscription implements Observer<number> {
  readonly inlet: Inlet<T, T[], LiveLimit<T>, LiveLimitStage<T>>;
  bytes: number | undefined = undefined;

  constructor(
    subscriber: Subscriber<T[]>,
    readonly settings: BatchSettings<T>,
    limit$: Observable<number>,
  ) {
    super();
    this.inlet = new Inlet(subscriber, LiveLimitStage<T>, this);
    subscriber.add(this);
    if (!this.closed) limit$.subscribe(this);
  }

  next(bytes: number): void {
    if (this.closed) return;
    if (!this.inlet.stage && aSize[1](bytes)) this.bytes = bytes;
    else this.inlet.needStage().follow(bytes);
  }

  error(error: unknown): void {
    if (!this.closed) this.inlet.needStage().fail(error);
    this.unsubscribe();
  }

  complete(): void {
    this.unsubscribe();
  }
}
