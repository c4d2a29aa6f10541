import type { Subscriber, Unsubscribable } from 'rxjs';
import { quote } from '../base/quote';
import type { Failure } from '../base/Run';
import type { Receiver } from '../batching/Inlet';
import { PROCESSED, type Leaving, type Settlement } from '../core/Ack';
import type { Lane } from '../delivery/Lane';
import { Sender, type Client } from '../delivery/Sender';
import type { FlushOutcome } from '../metrics/reports';
import { ASIDE, DONE, TAKEN, type Backlog, type Kind } from './Backlog';
import { Feeder } from './Feeder';
import { Intake, type Barrier } from './Intake';
import { Log } from './Log';
import type { OutboxSettings, Envelope } from './options';

/** No checkpoint may pass an item that is held only in memory. */
const NOT_STORED: Settlement = { outcome: 'unconfirmed', isFatal: true };

/** What a `DurableQueue` adds to an outbox. */
export interface Watcher {
  /** Whether it has a job running that reads the store. */
  isReading(): boolean;
  step(): boolean;
  /** An item that was pending is no longer. */
  onLeft(position: number, isDelivered: boolean): void;
}

/**
 * One subscription to `durableBatchMap`, or one `DurableQueue`. It joins the parts, keeps the count
 * of what is stored, and ends them in order.
 *
 * ```text
 * Intake → Log (the store) → Feeder → Sender → write
 * ```
 *
 * The sender stays open after the source has ended, to take the rest of the backlog. Its subscriber
 * hears of the end only once the last commit is made and the store is closed.
 */
export class Outbox<T> implements Receiver<T, Envelope<T>>, Client<Envelope<T>> {
  readonly sender: Sender<Envelope<T>>;
  readonly log: Log;
  readonly backlog: Backlog;
  readonly intake: Intake<T>;
  readonly feeder: Feeder<T>;
  readonly isDurable = true;
  takesItems = true;
  isClosing = true;
  /** The stored items that the metrics have as held. */
  storedCount = 0;
  /** Set while the sender holds items that a chore has changed, or that must go behind others. */
  needsRecall = false;
  /** The reasons to start no write, such as chores that a user has asked for. */
  holds = 0;
  #sourceFailure: Failure | undefined;
  #writeError: unknown;
  #graceTimer: Unsubscribable | undefined;
  #isInMemory = false;
  #isEvicting = false;
  /** The backlog's version when there was nothing to evict. */
  #nothingToEvictAt = -1;
  #hasOpened = false;
  #closer: ReturnType<Log['newWorker']> | undefined;
  /** Sends what was stored before it, with no wait for `maxAgeMs`. */
  readonly #flushing: Barrier = {
    blocks: false,
    pass: () => this.isKnown && (this.feeder.markDue(this.backlog.end, 'flush'), true),
  };

  constructor(
    subscriber: Subscriber<unknown> | undefined,
    readonly settings: OutboxSettings<T>,
    private readonly watcher?: Watcher,
  ) {
    const { sending, options, space } = settings;
    const { retry: policy, ...rest } = sending;
    const { onRetry } = policy;
    const retry: typeof policy = {
      ...policy,
      onRetry: (info) => {
        const isNews = this.#writeError === undefined;
        this.#writeError = info.error;
        if (isNews) this.log.lease?.beat();
        onRetry?.(info);
      },
    };
    const sender = new Sender(subscriber, { retry, ...rest }, this);
    this.sender = sender;
    this.log = new Log(options.store, space, sender, {
      onStoreError: (error) => this.#warn('its store is failing', error),
      onFatal: (error) => this.#abort(error),
      onNoStore: (error) => this.#onNoStore(error),
      onDamage: (error, positions) => this.#onDamage(error, positions),
      onFlushAsked: (wakes) => this.#onFlushAsked(wakes),
      onLost: () => this.feeder.abandon(),
      errorToTell: () => (this.writeError === undefined ? undefined : quote(this.writeError)),
    });
    this.backlog = this.log.records.backlog;
    this.intake = new Intake(sender, this.log, settings, {
      onStored: (items) => this.#onStored(items),
      evict: (bytes, isDiskFull) => this.#evict(bytes, isDiskFull),
    });
    this.feeder = new Feeder(sender, this.log, settings, {
      finish: (...args) => this.finish(...args),
      onDropped: (count) => (this.storedCount -= count),
      onSetAside: (count, error) => {
        this.#warn(`${this.backlog.counts[ASIDE] + count} set aside in its store`, error);
      },
      onBadArrival: (error) => settings.isQueue || sender.call(() => this.onSourceEnd({ error })),
    });
  }

  get stream(): Sender<Envelope<T>> {
    return this.sender;
  }

  /** Whether the backlog has all that is stored, or as much of it as will ever be known. */
  get isKnown(): boolean {
    const { log } = this;
    return log.upkeep.hasGivenUp || (log.state === 'open' && log.isCurrent);
  }

  /** The latest error of a write, while one is being retried. */
  get writeError(): unknown {
    if (!this.sender.isRetrying) this.#writeError = undefined;
    return this.#writeError;
  }

  get holdsWrites(): boolean {
    const { isOwner, lease } = this.log;
    return this.holds > 0 || this.needsRecall || !isOwner || lease?.allowsWrites === false;
  }

  get #isDropping(): boolean {
    return !!this.sender.dropReports?.size;
  }

  connect(): void {
    this.sender.connect();
  }

  push(item: T): void {
    const { ackSource, link } = this.sender;
    const ack = ackSource?.newAck?.();
    const caller = ack && {
      settle: ack.settle.bind(ack),
      onStored: () => ack.settle(this.#isInMemory ? NOT_STORED : PROCESSED, 0),
    };
    this.intake.push(item, caller, link?.isOwed);
  }

  hasRoom(): boolean {
    return this.intake.wantsMore();
  }

  /** Takes no more items, and goes on delivering for `graceMs`. */
  onSourceEnd(failure?: Failure): void {
    const { sender } = this;
    this.#sourceFailure ??= failure;
    if (!this.takesItems) return;
    this.takesItems = false;
    sender.call(() => sender.source?.tearDown());
    this.intake.addBarrier({
      blocks: false,
      pass: () => this.isKnown && (this.feeder.markDue(Infinity, 'end'), true),
    });
    this.#graceTimer = sender.after(sender.settings.graceMs, () => this.#close());
  }

  /** Takes a stored item out of what is pending or set aside, and counts it if it has an `outcome`. */
  finish(position: number, kind: Kind, outcome?: FlushOutcome, message?: string): Kind {
    const was = this.backlog.set(position, kind, message);
    if (was <= TAKEN) this.watcher?.onLeft(position, outcome === 'processed');
    if (was === DONE || !outcome) return was;
    this.storedCount--;
    this.sender.settings.tally?.settle(outcome, 1, 0);
    return was;
  }

  keeps(leaving: Leaving<Envelope<T>>, settlement: Settlement): boolean {
    return this.feeder.keeps(leaving, settlement);
  }

  onLaneChanged(lane: Lane<Envelope<T>>): void {
    this.feeder.onLaneChanged(lane);
  }

  onFlush(): void {
    const { log } = this;
    this.intake.addBarrier(this.#flushing);
    if (!log.lease) return;
    // The page may be about to close.
    if (log.isOwner) log.saveNow();
    else this.intake.addBarrier({ blocks: false, pass: () => (log.tell({ type: 'flush' }), true) });
  }

  step(): boolean {
    return (
      this.#count() ||
      !!this.watcher?.step() ||
      this.intake.step() ||
      this.#recall() ||
      this.log.step() ||
      this.#shareLease() ||
      (this.sender.isClosed && this.#stepToClose())
    );
  }

  onIdle(): void {
    const { sender, backlog, log } = this;
    const isDone = this.intake.isEmpty && log.state === 'open' && backlog.pendingCount === 0;
    if (!this.takesItems && isDone && this.isKnown) this.#close();
    else if (!this.holdsWrites && !sender.isPaused) this.feeder.feed();
  }

  onEnd(): void {
    this.feeder.stop();
    this.onSourceEnd();
  }

  onClose(): void {
    const { log } = this;
    this.#graceTimer?.unsubscribe();
    log.beginClosing(this.settings.options.store);
    this.intake.worker.hurry();
  }

  #close(): void {
    this.sender.end(this.#sourceFailure);
    this.sender.close();
    this.sender.hasNews = true;
  }

  #abort(error: unknown): void {
    const { sender } = this;
    if (this.log.state !== 'open') this.intake.fail({ error });
    if (this.settings.isQueue) this.#warn('it cannot go on', error);
    if (!sender.isClosed) sender.abort(error);
    else if (sender.failure === this.#sourceFailure) sender.failure = { error };
  }

  #warn(what: string, error?: unknown): void {
    const { liveCount, bytes: heldBytes } = this.backlog;
    this.sender.warnOfStall({ what, heldItems: liveCount + this.intake.count, heldBytes }, error);
  }

  #onNoStore(error: unknown): boolean {
    if (this.settings.isQueue) return false;
    this.#warn('it sends from memory, so what it holds is lost on a reload', error);
    return (this.#isInMemory = true);
  }

  #onStored(items: T[]): void {
    const { onStored } = this.settings.options;
    this.storedCount += items.length;
    if (onStored && !this.#isInMemory) this.sender.call(() => onStored(items));
  }

  #onDamage(error: Error, positions: number[]): void {
    for (const position of positions) this.finish(position, DONE, 'failed');
    if (positions.length > 0) this.sender.warnOfDrop('failed', positions.length, error);
    else this.#warn('its store is damaged', error);
  }

  #onFlushAsked(wakes: boolean): void {
    if (!this.sender.isOpen) return;
    this.intake.addBarrier(this.#flushing);
    if (wakes) this.sender.endBackoffs();
  }

  /** Brings the count up to date with what earlier runs and other tabs have stored and sent. */
  #count(): boolean {
    const { backlog, log, sender } = this;
    if (log.state !== 'open' || !log.isCurrent) return false;
    // They have waited already, and a run shorter than `maxAgeMs` would else never send them.
    if (!this.#hasOpened) this.feeder.markDue(backlog.end, 'age');
    const mayDiffer = !this.#hasOpened || (log.lease && !log.records.isCommitting);
    const more = mayDiffer && !this.#isDropping ? backlog.liveCount - this.storedCount : 0;
    this.#hasOpened = true;
    this.storedCount += more;
    if (more > 0) sender.settings.tally?.submit(more);
    else if (more < 0) sender.settings.tally?.keep(-more);
    return more !== 0;
  }

  #recall(): boolean {
    if (!this.needsRecall || this.sender.writes > 0) return false;
    this.needsRecall = false;
    this.feeder.recall();
    return true;
  }

  #evict(bytes: number, isDiskFull: boolean): boolean {
    const { backlog, sender, log } = this;
    const { options, space } = this.settings;
    if (options.whenOverloaded !== 'dropOldest' || log.upkeep.hasGivenUp) return false;
    if (this.#isEvicting) return true;
    // Once the subscriber has left, nothing limits how long `onDrop` takes.
    if (this.#isDropping) return !sender.lifetime.closed;
    if (this.#nothingToEvictAt === backlog.version) return false;
    // A full disk has no room for a rewrite, so only a whole record helps.
    if (isDiskFull) this.#addEviction(1, 'overload', true);
    else this.#addEviction(Math.max(bytes, space.evictionBytes), 'overload');
    return true;
  }

  #addEviction(bytes: number, outcome: 'overload' | 'cancelled', isWhole = false): void {
    this.#isEvicting = this.sender.hasNews = true;
    this.log.addChore(
      function* (this: Outbox<T>) {
        const count = yield* this.feeder.evict(bytes, outcome, isWhole);
        if (count === 0) this.#nothingToEvictAt = this.backlog.version;
        this.#isEvicting = false;
      }.bind(this),
    );
  }

  /** A shared store's lease is held only while there is something to do with it. */
  #shareLease(): boolean {
    const { log, sender, backlog } = this;
    const { lease, upkeep } = log;
    if (!lease || log.state !== 'open' || upkeep.running > 0) return false;
    const sends = sender.isOpen && !sender.isPaused && backlog.pendingCount > 0;
    if (lease.state !== 'held') {
      const isUrgent = log.hasChores || (log.needsRoom && log.mayFreeRoom);
      const isWanted = isUrgent || sends || (!sender.isClosed && !log.isSettled);
      if (isWanted && !upkeep.hasGivenUp) lease.request(isUrgent);
      else if (lease.state === 'waiting') log.releaseLease();
      return false;
    }
    const isInUse = sender.writes > 0 || this.#isDropping || (sends && !lease.isAsked);
    if (isInUse || !log.isOwner || !upkeep.isReady) return false;
    if (backlog.counts[TAKEN] > 0) {
      this.feeder.recall();
    } else if (backlog.isDirty) {
      log.saveNow();
    } else {
      if (!log.isSettled) return false;
      log.releaseLease();
      // Another tab may change anything before the next lease.
      this.feeder.recall();
    }
    return true;
  }

  /** The sender has closed. What is left is to store what it holds, save, and close the store. */
  #stepToClose(): boolean {
    const { log, intake, backlog, sender } = this;
    const { upkeep } = log;
    if (this.#closer) return this.isClosing && this.#closer.running === 0 && this.#end();
    const storeFailure = upkeep.hasGivenUp ? upkeep.failure : undefined;
    if (storeFailure && log.state === 'opening' && intake.fail(storeFailure)) return true;
    const isBusy = upkeep.running + intake.worker.running + this.feeder.worker.running > 0;
    if (isBusy || !intake.isEmpty || this.watcher?.isReading()) return false;
    if (this.#isDropping && !sender.lifetime.closed) return false;
    if (!upkeep.hasGivenUp && (log.isOwner || log.hasChores || !this.isKnown)) {
      if (this.#isInMemory && backlog.liveCount > 0 && this.#nothingToEvictAt < 0) {
        this.#addEviction(Infinity, 'cancelled');
        return true;
      }
      log.records.seal();
      if (backlog.isDirty && upkeep.isReady && log.isOwner) return (log.saveNow(), true);
      if (!log.isSettled || !this.isKnown) return false;
    }
    this.#closer = log.newWorker();
    this.#closer.start(log.close());
    return true;
  }

  #end(): true {
    const { sender, storedCount, log, intake } = this;
    const failure = this.#sourceFailure;
    if (this.backlog.liveCount > 0) this.#warn('it has ended with items left in its store');
    sender.settings.tally?.keep(storedCount);
    if (failure && sender.failure && sender.failure.error !== failure.error) {
      sender.warnings.addDisplaced(failure.error);
    }
    sender.warnings.flush();
    sender.failure ??= failure ?? intake.worker.failure ?? log.upkeep.failure;
    this.isClosing = false;
    return true;
  }
}
