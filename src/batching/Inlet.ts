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
 */
export class Inlet<T, R, S, K extends Stage<T, R>> extends Subscription implements Observer<T> {
  /** Built when it is first needed, so that a silent stream costs next to nothing. */
  stage: K | undefined = undefined;

  constructor(
    private readonly subscriber: Subscriber<R>,
    private readonly Kind: new (subscriber: Subscriber<R>, settings: S) => K,
    private readonly settings: Uninferred<S>,
  ) {
    super();
    subscriber.add(this);
    // Now, to come before a later `finalize`. Bound, because a closure is twice the size.
    subscriber.add(this.onTeardown.bind(this));
  }

  /** The stage, built if need be. This runs no user code, so nothing overtakes a first item. */
  needStage(): K {
    this.stage ??= new this.Kind(this.subscriber, this.settings);
    this.stage.source = this;
    return this.stage;
  }

  next(item: T): void {
    if (!this.closed) (this.stage ?? this.needStage()).push(item);
  }

  error(error: unknown): void {
    if (!this.closed) this.needStage().fail(error);
    this.unsubscribe();
  }

  complete(): void {
    if (!this.closed) this.needStage().complete();
    this.unsubscribe();
  }

  private onTeardown(): void {
    this.stage?.drain();
  }
}

/**
 * The operator that runs each subscription through an inlet. A stage that has `otherInputs` to
 * follow is started at once, and if one of them ends it, the source is never subscribed.
 */
export function operator<T, R, S, K extends Stage<T, R>>(
  open: (subscriber: Subscriber<R>) => Inlet<T, R, S, K>,
  otherInputs: unknown,
): OperatorFunction<T, R> {
  return (source) =>
    new Observable((subscriber) => {
      const inlet = open(subscriber);
      if (otherInputs) inlet.needStage().start();
      if (!inlet.closed) source.subscribe(inlet);
    });
}
