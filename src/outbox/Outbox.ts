import { noop, type Observable, type Subscriber, type Unsubscribable } from 'rxjs';
import type { Leaving, Settlement } from '../core/Ack';
import { Sender, type Client } from '../delivery/Sender';
import { Backlog } from './Backlog';
import { Committer } from './Committer';
import { Courier } from './Courier';
import { detachedSubscriber } from './detachedSubscriber';
import { Entrance, type EntranceListener } from './Entrance';
import { Eviction } from './Eviction';
import type { Group } from './Grouper';
import type { OutboxSettings } from './options';
import { Space } from './Space';
import type { StoreEntry } from './Store';
import { StoreSession, type SessionListener } from './StoreSession';

/**
 * One subscription to `durableBatchMap`. It wires the parts together, and ends them in order.
 *
 * ```text
 * source → Entrance → Committer → Backlog (the store) → Courier → Delivery → write
 * ```
 *
 * All of them use the delivery's loop and ledger. The delivery stays open after the source has
 * ended, to take the rest of the backlog, and the subscriber hears of its end only once the last
 * commit is made and the store is closed.
 */
export class Outbox<T> implements Client<T>, EntranceListener<T>, SessionListener {
  readonly #kept = new WeakSet<Settlement>();
  readonly #stage: Sender<T>;
  readonly #session: StoreSession;
  readonly #backlog: Backlog<T>;
  readonly #courier: Courier<T>;
  readonly #committer: Committer<T>;
  readonly #entrance: Entrance<T>;
  #graceTimer: Unsubscribable | undefined;
  #isOver = false;

  constructor(
    private readonly subscriber: Subscriber<unknown>,
    private readonly settings: OutboxSettings<T>,
  ) {
    const results = detachedSubscriber({ next: (value) => subscriber.next(value), error: noop });
    const stage = new Sender(results, settings.delivery, this);
    const session = new StoreSession(settings.store, stage, this);
    const space = new Space(settings.maxStoredBytes, settings.blockBytes);
    const backlog = new Backlog(stage, settings, session, space);
    const courier = new Courier(stage, backlog, (settlement) => this.#kept.has(settlement));
    const dropsOldest = settings.options.whenOverloaded === 'dropOldest';
    const eviction = dropsOldest ? new Eviction(stage, backlog, courier) : undefined;
    const onOverload = (items: T[]) => this.#entrance.refuse(items);
    this.#stage = stage;
    this.#session = session;
    this.#backlog = backlog;
    this.#courier = courier;
    this.#committer = new Committer(
      { stage, session, space, backlog, eviction, onOverload },
      settings,
    );
    this.#entrance = new Entrance(stage, settings, this);
  }

  start(source: Observable<T>): void {
    const stage = this.#stage;
    stage.lifetime.add(stage);
    this.subscriber.add(() => {
      this.#session.announceClosing();
      stage.lifetime.unsubscribe();
    });
    // First, so that nothing is written before `pauseWhen` is followed.
    this.#stage.connect();
    this.#session.open();
    this.#entrance.follow(source);
  }

  onFound(entries: readonly StoreEntry[]): void {
    this.#backlog.inherit(entries);
  }

  onStoreError(error: unknown): void {
    this.#stage.end({ error });
  }

  onGroup(group: Group<T>): void {
    this.#committer.add(group);
  }

  onFlush(): void {
    this.#entrance.flush();
    // As a signal, it follows the group that this has just closed.
    this.#stage.signal(() => this.#committer.flush());
  }

  /** A stored item, which is one with a ticket, is never dropped by the stream's ending. */
  keeps({ acks }: Leaving<T>, settlement: Settlement): boolean {
    const { outcome, isFatal, error } = settlement;
    const stage = this.#stage;
    if (isFatal && !acks) this.#entrance.shut({ error });
    const endsStream = isFatal && this.settings.options.whenFailed === 'error';
    if (!acks || !(endsStream || outcome === 'cancelled' || stage.isClosed)) return false;
    if (isFatal && !stage.isClosed) stage.call(() => stage.end({ error }));
    this.#kept.add(settlement);
    return true;
  }

  step(): boolean {
    return (
      this.#backlog.step() ||
      this.#committer.step() ||
      (this.#stage.isClosed && this.#stepWhenClosed())
    );
  }

  onIdle(): void {
    const stage = this.#stage;
    if (this.#entrance.isEmpty && this.#session.isOpen && this.#courier.hasCaughtUp) {
      stage.end();
      stage.hasNews = true;
    } else {
      this.#courier.advance();
    }
  }

  onEntranceShut(): void {
    const stage = this.#stage;
    this.#graceTimer = stage.after(this.settings.graceMs, () => stage.close());
  }

  onEnd(): void {
    this.#courier.stop();
    this.#entrance.shut();
  }

  onClose(): void {
    this.#graceTimer?.unsubscribe();
  }

  #stepWhenClosed(): boolean {
    const session = this.#session;
    if (this.#isOver || !this.#entrance.isEmpty || session.isBusy) return false;
    if (session.isOpen) session.close();
    else if (session.isClosed) this.#finish();
    else return false;
    return true;
  }

  #finish(): void {
    const stage = this.#stage;
    const first = this.#entrance.failure;
    this.#isOver = true;
    stage.settings.tally?.keep(this.#backlog.heldItems);
    if (first && stage.failure && stage.failure.error !== first.error) {
      stage.warnings.addDisplaced(first.error);
      stage.warnings.flush();
    }
    stage.signal(() => {
      const failure = stage.failure ?? first;
      if (failure) this.subscriber.error(failure.error);
      else this.subscriber.complete();
    });
  }
}
