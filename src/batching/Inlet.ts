import {
  Observable,
  Subscription,
  type Observer,
  type OperatorFunction,
  type Subscriber,
} from 'rxjs';
import type { Uninferred } from '../base/options';
import type { Stage } from './Stage';

/**
 * A stage's end of its source. RxJS hands an observer that is also a Subscription to the source
 * as it is, so closing this stops a synchronous source, and an item passes no wrapper on its way.
 *
 * The stage is built when it is first needed, so a silent stream costs next to nothing.
 */
export class Inlet<T, R, S, K extends Stage<T, R>> extends Subscription implements Observer<T> {
  built: K | undefined = undefined;

  constructor(
    private readonly subscriber: Subscriber<R>,
    private readonly Kind: new (subscriber: Subscriber<R>, settings: S) => K,
    private readonly settings: Uninferred<S>,
  ) {
    super();
    subscriber.add(this);
  }

  get stage(): K {
    return this.built ?? (this.built = new this.Kind(this.subscriber, this.settings)).start(this);
  }

  next(item: T): void {
    if (!this.closed) (this.built ?? this.stage).push(item);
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

/**
 * The operator that runs each subscription through an inlet. A stage that has `otherInputs` to
 * follow is needed at once, and if one of them ends it, the source is never subscribed.
 */
export function operator<T, R, S, K extends Stage<T, R>>(
  open: (subscriber: Subscriber<R>) => Inlet<T, R, S, K>,
  otherInputs: unknown,
): OperatorFunction<T, R> {
  return (source) =>
    new Observable((subscriber) => {
      const inlet = open(subscriber);
      if (!inlet.closed && (!otherInputs || inlet.stage.phase === 'open')) source.subscribe(inlet);
    });
}
