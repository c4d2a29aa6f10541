import { concat, Observable, type Subscriber, type Unsubscribable } from 'rxjs';
import { BatchingError } from '../base/errors';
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
  readonly #rounds = new Rounds();
  #isClosed = false;

  constructor(
    settings: SenderSettings<T>,
    private readonly resultOf: ResultOf<T, Result> | undefined,
  ) {
    this.#pusher = new Pusher(undefined, settings);
    this.#sender = this.#pusher.stream;
    this.#sender.ackSource = this;
    this.#pusher.connect();
  }

  submit(item: T, subscriber: Subscriber<Result>): void {
    if (subscriber.closed) return;
    if (this.#isClosed || !this.#sender.isOpen) return subscriber.error(this.#closedError());
    const call = new Call(this, item, subscriber, this.#rounds.enter());
    subscriber.add(call);
    this.#pusher.push(item, call.ticket);
    this.heldItems.announce();
  }

  flush(): Observable<FlushResult> {
    const result$ = this.#rounds.flush();
    this.#sender.endBackoffs();
    this.#sender.flush();
    this.#sender.signal(() => this.#rounds.announce());
    return result$;
  }

  close(): Observable<FlushResult> {
    this.#isClosed = true;
    const result$ = this.flush();
    this.#sender.complete();
    const ended$ = new Observable<never>((subscriber) => {
      this.#sender.lifetime.add(() => subscriber.complete());
    });
    return concat(ended$, result$);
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
      if (isProcessed) this.#giveResult(call, settlement, index);
      else subscriber.error(settlement.error ?? this.#errorFor(settlement));
    } catch (error) {
      // A caller's teardown runs as it is answered, and what that throws must not reach the others.
      reportUnhandled(error);
    }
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
