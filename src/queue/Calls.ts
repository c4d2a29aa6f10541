import type { Observable, Subscriber, Unsubscribable } from 'rxjs';
import { captureContext } from '../base/asyncContext';
import { Awaitable } from '../base/Awaitable';
import { BatchingError } from '../base/errors';
import { Queue } from '../base/Queue';
import { quote } from '../base/quote';
import { reportUnhandled } from '../base/unhandled';
import type { Ack, AckSource, Settlement } from '../core/Ack';
import { Ticket } from '../delivery/Overflow';
import type { Sender } from '../delivery/Sender';
import type { SenderSettings } from '../delivery/settings';
import { Pusher } from '../intake/Pusher';
import { LiveCount } from '../metrics/LiveCount';
import { NAME } from './options';
import { Rounds, type FlushResult, type Round } from './Rounds';

type ResultOf<T, Result> = (response: never, item: T, index: number) => Result;

/** One subscription to `submit`. A caller that leaves before its answer withdraws its item. */
class Call<T, Result> implements Ack, Unsubscribable {
  readonly ticket: Ticket = new Ticket(this);
  readonly context = captureContext();
  isAnswered = false;
  /** How many calls it stands for: its own, and those of its round that were merged and have left. */
  weight = 1;
  /** The latest of the calls merged into this one to have left. */
  leaver: Call<T, Result> | undefined = undefined;

  constructor(
    private readonly calls: Calls<T, Result>,
    readonly item: T,
    readonly subscriber: Subscriber<Result>,
    readonly round: Round,
  ) {}

  settle(settlement: Settlement, index: number): void {
    this.calls.answer(this, settlement, index);
  }

  unsubscribe(): void {
    if (!this.isAnswered) this.calls.withdraw(this);
  }
}

/** Pushes a queue's calls into a sender, and answers each when its item settles. */
export class Calls<T, Result> implements AckSource {
  readonly heldItems = new LiveCount(() => this.#sender.heldItems);
  readonly #pusher: Pusher<T>;
  readonly #sender: Sender<T>;
  readonly #rounds: Rounds;
  /** The rounds that a `submit` which was made before their flush can still join. */
  readonly #lingering = new Queue<Round>();
  /** How many results of `submit` have never been subscribed. */
  #unsubscribed = 0;
  #isClosed = false;

  constructor(
    settings: SenderSettings<T>,
    private readonly resultOf: ResultOf<T, Result> | undefined,
  ) {
    this.#pusher = new Pusher(undefined, settings);
    this.#sender = this.#pusher.stream;
    this.#rounds = new Rounds(this.#sender.pool.bookkeeping);
    this.#sender.ackSource = this;
    this.#pusher.connect();
  }

  submit(item: T): Awaitable<Result> {
    const madeIn = this.#rounds.current;
    let isNew = true;
    this.#unsubscribed++;
    return new Awaitable((subscriber) => {
      if (isNew) this.#unsubscribed--;
      isNew = false;
      if (!subscriber.closed) this.#enter(item, subscriber, madeIn);
    });
  }

  flush(): Awaitable<FlushResult> {
    const result$ = this.#flush(() => {});
    return new Awaitable((subscriber) => result$.subscribe(subscriber));
  }

  close(): Awaitable<FlushResult> {
    const sender = this.#sender;
    this.#isClosed = true;
    const result$ = this.#flush(() => sender.complete());
    return new Awaitable((subscriber) => {
      sender.lifetime.add(() => void result$.subscribe(subscriber));
    });
  }

  onAcknowledged(): void {
    this.heldItems.announce();
    this.#rounds.announce();
  }

  /** A flush still waits for a merged call that has left, so one for each round is kept to count. */
  withdraw(call: Call<T, Result>): void {
    const { survivor } = call.ticket;
    const first = survivor.ack as Call<T, Result>;
    const bytes = survivor.batch && survivor.merged?.get(call);
    if (bytes && first.leaver?.round === call.round) {
      first.leaver.weight++;
      survivor.merged?.delete(call);
      this.#sender.pool.bookkeeping.used -= bytes;
    } else if (bytes) {
      first.leaver = call;
    }
    this.#sender.withdraw(call.ticket);
  }

  answer(call: Call<T, Result>, settlement: Settlement, index: number): void {
    const { subscriber } = call;
    const isProcessed = settlement.outcome === 'processed';
    this.heldItems.announce();
    call.isAnswered = true;
    this.#rounds.answer(call.round, isProcessed ? 'processed' : 'dropped', call.weight);
    if (subscriber.closed) return;
    try {
      call.context.runInAsyncScope(this.#tell, this, call, settlement, index);
    } catch (error) {
      // A caller's teardown runs as it is answered, and what that throws must not reach the others.
      reportUnhandled(error);
    }
  }

  #enter(item: T, subscriber: Subscriber<Result>, madeIn: Round): void {
    const { current } = this.#rounds;
    const lateRound = madeIn === current ? undefined : this.#lingering.first;
    if ((this.#isClosed && !lateRound) || !this.#sender.isOpen) {
      return subscriber.error(this.#closedError());
    }
    const call = new Call(this, item, subscriber, lateRound ?? current);
    call.round.outstanding++;
    subscriber.add(call);
    this.#pusher.push(item, call.ticket);
    this.heldItems.announce();
  }

  /**
   * `await` subscribes a microtask late, and `Promise.all` asks for that only once it has all its
   * arguments. So while any `submit` is yet to be subscribed, a flush stays open for two microtasks.
   */
  #flush(afterwards: () => void): Observable<FlushResult> {
    const sender = this.#sender;
    const round = this.#rounds.flush();
    const finish = () => {
      sender.flush();
      sender.signal(() => this.#rounds.announce());
      afterwards();
    };
    sender.endBackoffs();
    if (this.#unsubscribed === 0) {
      finish();
      return round.result;
    }
    round.outstanding++;
    this.#lingering.push(round);
    sender.flush();
    void Promise.resolve()
      .then()
      .then(() => {
        this.#lingering.shift();
        round.outstanding--;
        finish();
      });
    return round.result;
  }

  #tell(call: Call<T, Result>, settlement: Settlement, index: number): void {
    if (settlement.outcome === 'processed') this.#giveResult(call, settlement, index);
    else call.subscriber.error(settlement.error ?? this.#errorFor(settlement));
  }

  #giveResult(
    { subscriber, item }: Call<T, Result>,
    { response }: Settlement,
    index: number,
  ): void {
    const { resultOf } = this;
    let result = response?.value as Result;
    try {
      if (response && resultOf) result = resultOf(response.value as never, item, index);
    } catch (error) {
      return subscriber.error(error);
    }
    subscriber.next(result);
    subscriber.complete();
  }

  /** The error for a drop that has none of its own. */
  #errorFor({ outcome }: Settlement): BatchingError {
    const { maxBytes, graceMs } = this.#sender.settings;
    switch (outcome) {
      case 'overload':
        return new BatchingError(outcome, `${NAME}: no room for the item; writes are behind`);
      case 'oversize':
        return new BatchingError(outcome, `${NAME}: the item does not fit maxBytes ${maxBytes}`);
      case 'failed':
        return new BatchingError(outcome, `${NAME}: the item failed, with no error given`);
      default:
        if (this.#sender.failure) return this.#closedError();
        return new BatchingError(
          'grace',
          `${NAME}: the item was still held ${graceMs} ms after close()`,
        );
    }
  }

  /** A queue also closes when one of its Observables or its budget fails. */
  #closedError(): BatchingError {
    const { failure } = this.#sender;
    if (!failure) return new BatchingError('closed', `${NAME}: submit was called after close()`);
    const error = new BatchingError(
      'closed',
      `${NAME}: closed by an error: ${quote(failure.error)}`,
    );
    return Object.assign(error, { cause: failure.error });
  }
}
