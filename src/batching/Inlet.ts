import {
  Observable,
  Subscription,
  type Observer,
  type OperatorFunction,
  type Subscriber,
  type TeardownLogic,
} from 'rxjs';
import { warnOfTeardown } from '../base/quote';
import type { Failure } from '../base/Run';
import type { Drain } from '../core/Drain';

/** What a source's items are pushed into. */
export interface Receiver<T, Held = T> {
  readonly stream: Drain<Held>;
  /** Subscribes to every input but the source. */
  connect(): void;
  push(item: T): void;
  /** Hears of the source's end in place of the stream, which then stays open. */
  onSourceEnd?(failure?: Failure): void;
}

/**
 * A receiver's end of its source. RxJS hands an observer that is also a Subscription to the source
 * as it is, so closing this stops a synchronous source, and an item passes no wrapper on its way.
 */
class Inlet<T, Held> extends Subscription implements Observer<T> {
  /** With `destination`, this is how an earlier stage finds a later one. */
  readonly stream: object;
  private hasFailed = false;

  constructor(
    private readonly receiver: Receiver<T, Held>,
    readonly destination: object,
  ) {
    super();
    this.stream = receiver.stream;
  }

  next(item: T): void {
    if (!this.closed) this.receiver.push(item);
  }

  error(error: unknown): void {
    if (!this.closed) this.end({ error });
    this.tearDown();
  }

  complete(): void {
    if (!this.closed) this.end();
    this.tearDown();
  }

  /** Lets go of the source. If that throws, what is held is still sent first. */
  tearDown(): void {
    try {
      this.unsubscribe();
    } catch (error) {
      this.onTeardownError(error);
    }
  }

  /** A synchronous source has ended by the time it gives its teardown, which then runs here. */
  override add(teardown: TeardownLogic): void {
    try {
      super.add(teardown);
    } catch (error) {
      this.onTeardownError(error);
    }
  }

  private end(failure?: Failure): void {
    const { receiver } = this;
    const { stream } = receiver;
    this.hasFailed ||= !!failure;
    stream.signal(() =>
      receiver.onSourceEnd ? receiver.onSourceEnd(failure) : stream.end(failure),
    );
  }

  private onTeardownError(error: unknown): void {
    const { stream } = this.receiver;
    const isTooLate = this.hasFailed || stream.failure || stream.lifetime.closed;
    if (isTooLate) warnOfTeardown(stream.settings.name, 'source', error);
    else stream.fail(error);
  }
}

/**
 * The operator that pushes each subscription's items into a receiver of its own. If another input
 * ends the stream at once, the source is never subscribed.
 */
export function pushInto<T, R, Held = T>(
  makeReceiver: (subscriber: Subscriber<R>) => Receiver<T, Held>,
): OperatorFunction<T, R> {
  return (source) =>
    new Observable((subscriber) => {
      const receiver = makeReceiver(subscriber);
      const inlet = new Inlet(receiver, subscriber);
      receiver.stream.source = inlet;
      // Now, so as to come before a later `finalize`, and to stop a synchronous source.
      subscriber.add(inlet);
      subscriber.add(receiver.stream);
      receiver.connect();
      if (!inlet.closed) source.subscribe(inlet);
    });
}
