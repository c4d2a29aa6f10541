import {
  Observable,
  Subscription,
  type Observer,
  type OperatorFunction,
  type Subscriber,
} from 'rxjs';
import type { Stage } from './Stage';

/** Takes the settings as an argument, which saves each operator a closure. */
type Build<T, R, S> = (subscriber: Subscriber<R>, settings: S) => Stage<T, R>;

/**
 * A stage's end of its source. RxJS hands an observer that is also a Subscription to the source
 * as it is, so closing this stops a synchronous source, and an item passes no wrapper on its way.
 */
class Inlet<T, R, S> extends Subscription implements Observer<T> {
  #stage: Stage<T, R> | undefined;

  constructor(
    private readonly subscriber: Subscriber<R>,
    private readonly build: Build<T, R, S>,
    private readonly settings: S,
  ) {
    super();
  }

  get stage(): Stage<T, R> {
    return (this.#stage ??= this.build(this.subscriber, this.settings).start(this));
  }

  next(item: T): void {
    if (!this.closed) (this.#stage ?? this.stage).push(item);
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
 * The operator that runs each subscription through a stage. Unless the stage has `otherInputs` to
 * follow, it is built when the source first speaks, so a silent stream costs next to nothing.
 */
export function operator<T, R, S>(
  build: Build<T, R, S>,
  settings: S,
  otherInputs: unknown,
): OperatorFunction<T, R> {
  return (source) =>
    new Observable((subscriber) => {
      const inlet = new Inlet(subscriber, build, settings);
      subscriber.add(inlet);
      if (!inlet.closed && (!otherInputs || inlet.stage.phase === 'open')) source.subscribe(inlet);
    });
}
