import { finalize, type Subscriber, type Unsubscribable } from 'rxjs';
import { BatchingError } from '../base/errors';
import { Place } from '../base/Heap';
import { List } from '../base/List';
import { Queue } from '../base/Queue';
import { reportUnhandled } from '../base/unhandled';
import { Batch, UNFRAMED } from '../batching/Batch';
import { Pool, type Claimant, type Member } from '../budget/Pool';
import type { Leaving, Settlement } from '../core/Ack';
import { Drain } from '../core/Drain';
import { Watchdog } from '../core/Watchdog';
import { LONGEST_NAMED_WAIT_MS, type Backoff } from './backoff';
import { BOOKKEEPING_BYTES } from './bookkeeping';
import type { Lane } from './Lane';
import { Lanes } from './Lanes';
import type { LimiterUser } from './Limiter';
import { linkAfter, type Link, type Stage } from './Link';
import type { Ticket } from './Overflow';
import { Request, type RequestHost } from './Request';
import type { SenderSettings } from './settings';
import { SpentErrors } from './spentErrors';
import type { WriteFailure } from './verdict';

/** Whoever brings a sender its items. It hears of whatever may let more in, and of the end. */
export interface Client<T> {
  /** Whether it has work of its own that the stream must wait for before it closes. */
  readonly isBusy?: boolean;
  /** The same, once it has closed, before the subscriber is told. */
  readonly isClosing?: boolean;
  /** Whether it stores the items, which are done from then on. */
  readonly isDurable?: boolean;
  /** Whether an earlier stage may go on. */
  hasRoom?(readsAhead: boolean): boolean;
  /** Whether no write may start for now. */
  readonly holdsWrites?: boolean;
  /** Does one thing, when the sender has none to do, closed or not; false if it has none either. */
  step?(): boolean;
  /** Nothing at all is left to do, and the stream is open. */
  onIdle?(): void;
  /** A lane holds or does something else than before. */
  onLaneChanged?(lane: Lane<T>): void;
  /** Whether items that leave are counted by a store, so that only their room is freed here. */
  keeps?(leaving: Leaving<T>, settlement: Settlement): boolean;
  onFlush?(): void;
  onEnd?(): void;
  /** `graceMs` has run out, and the stream is about to close. */
  onGraceOver?(): void;
  onClose?(): void;
}

/**
 * One subscription to a delivery operator, or one queue. It gives lanes their turns to write, and
 * settles every outcome. Its client brings the items, through an `Admission`.
 */
export class Sender<T>
  extends Drain<T, SenderSettings<T>>
  implements RequestHost<T>, Member, Claimant, Stage
{
  readonly pool: Pool;
  readonly lanes: Lanes<T>;
  readonly sizePlace: Place<Member> = new Place(this);
  readonly spentErrors = new SpentErrors();
  override readonly watchdog: Watchdog = new Watchdog(this);
  link: Link | undefined = undefined;
  readonly later: Link | undefined;
  /** The items that have arrived and not yet settled. */
  heldItems = 0;
  /** What each of them is charged for its bookkeeping. */
  itemBytes: number;
  /** Its place among those who wait for the pool's bytes. */
  poolPlace: Place<Claimant> | undefined = undefined;
  /** The attempts that are running. */
  writes = 0;
  rejectedInARow = 0;
  isPaused = false;
  /** Whether any write has gone on after its call had returned. */
  hasWrittenAsync = false;
  readonly #limiters: LimiterUser | undefined;
  /** Those that have not settled, by when their latest attempt began. */
  readonly #requests = new List<Request<T>>();
  /** Those of them that have had to back off, and whether that wait may be cut short. */
  #backoffs: Map<Request<T>, boolean> | undefined;
  /** With `ordered`, the same in the order of their batches. */
  readonly #order: Queue<Request<T>> | undefined;
  /** Lanes whose first attempts must wait until there is room to keep their back-offs. */
  #deferredTurns: Queue<Lane<T>> | undefined;
  #graceTimer: Unsubscribable | undefined;

  constructor(
    subscriber: Subscriber<unknown> | undefined,
    settings: SenderSettings<T>,
    private readonly client: Client<T>,
  ) {
    super(subscriber, settings);
    const { gates, retry } = settings;
    this.pool = settings.pool ?? new Pool(settings.privateBytes, settings.key !== undefined);
    this.lanes = new Lanes(this, settings, this.pool);
    const maxHoldMs = Math.min(retry.maxThrottledMs, LONGEST_NAMED_WAIT_MS);
    this.#limiters = gates[0]?.join(gates, () => this.drain(), maxHoldMs);
    this.later = linkAfter(subscriber);
    if (settings.isPulled) this.later?.followPull();
    this.#order = settings.ordered ? new Queue() : undefined;
    this.itemBytes = settings.itemBookkeepingBytes;
  }

  /** A share for each write, and one for the batch that fills meanwhile. */
  get slots(): number {
    return this.settings.concurrency + 1;
  }

  /** How many writes may run at once, now. */
  get writeLimit(): number {
    return Math.min(this.settings.concurrency, this.#limiters?.limit ?? Infinity);
  }

  get isDurable(): boolean {
    return !!this.client.isDurable;
  }

  get isPressed(): boolean {
    return this.pool.underPressure && !this.lanes.isEmpty && !this.isDurable;
  }

  get member(): this {
    return this;
  }

  get openBytes(): number | undefined {
    return this.lanes.fullest?.openBytes;
  }

  get hasSlot(): boolean {
    const isHeld = this.isPaused || this.later?.isShort || this.client.holdsWrites;
    return this.writes < this.settings.concurrency && !isHeld;
  }

  /** Whether a batch that became due now would be the next to start, with only a limiter to wait for. */
  get hasSpareSlot(): boolean {
    return this.hasSlot && this.lanes.turns.size === 0;
  }

  /** Whether no batch is due, being written or in back-off. */
  get isQuiet(): boolean {
    return this.lanes.turns.size === 0 && !this.#requests.first;
  }

  /** Whether a batch has failed and is being tried again. */
  get isRetrying(): boolean {
    return !!this.#backoffs?.size;
  }

  protected override get isOver(): boolean {
    return this.isClosed && !this.client.isClosing;
  }

  /** Items in flight may be lost to an unsubscription, and without `onDrop` nothing else would say so. */
  protected override get warnsOfDrops(): boolean {
    const { hasCallers, onWarning, onDrop } = this.settings;
    return hasCallers ? !!onWarning : !onDrop || super.warnsOfDrops;
  }

  /** Joins the budget and follows the inputs, and then has `connectSource` do the same. */
  connect(connectSource?: () => void): void {
    this.signal(() => {
      if (!this.isOpen) return;
      const { tally, queueCapacity, pauseWhen, flushOn, retry } = this.settings;
      tally?.load.countQueue(queueCapacity, 1);
      if (tally) this.lifetime.add(() => tally.load.countQueue(queueCapacity, -1));
      this.pool.join(this);
      const setPaused = (isPaused: boolean) => {
        this.isPaused = isPaused;
        this.drain();
      };
      this.listen(pauseWhen?.pipe(finalize(() => setPaused(false))), setPaused);
      this.listen(flushOn, () => this.flush());
      this.listen(retry.wakeOn, () => this.endBackoffs());
      connectSource?.();
    });
  }

  /** Items have arrived, or have left if `count` is negative. */
  hold(count: number): void {
    this.heldItems += count;
    this.pool.bookkeeping.used += count * this.itemBytes;
  }

  /** Whether more may be kept for a lane, by the rule that leaves healthy lanes and streams room. */
  hasBookkeepingRoom(lane?: Lane<T>): boolean {
    const isInUse = lane && !lane.holdsNothing;
    const heldBytes = isInUse
      ? lane.bookedBytes + (lane.queuedItems + (lane.tail?.count ?? 0)) * this.itemBytes
      : (this.lanes.count - 1) * BOOKKEEPING_BYTES.lane;
    return this.pool.bookkeeping.allows(heldBytes, 0);
  }

  /** Drops unsent items of one lane. */
  takeOut(lane: Lane<T>, tickets: readonly Ticket[], settlement: () => Settlement): void {
    const leaving = new Batch<T>(UNFRAMED);
    for (const ticket of tickets) leaving.addEntry(this.lanes.remove(lane, ticket));
    this.dropUnsent(leaving, settlement());
  }

  /** Drops items that were taken out of the queue or the waiting room. */
  dropUnsent(leaving: Batch<T>, settlement: Settlement): void {
    this.settings.tally?.dequeue(leaving.count);
    this.settle(leaving, settlement);
  }

  /** Gives up a ticket's claim. An item that no write has had is dropped with its last claim. */
  withdraw({ survivor }: Ticket): void {
    survivor.claims--;
    this.call(() => {
      if (!survivor.shelf || survivor.claims > 0) return;
      const lane = this.lanes.of(survivor.key);
      this.takeOut(lane, [survivor], () => ({ outcome: 'cancelled' }));
      this.onLaneChanged(lane);
    });
    this.drain();
  }

  /** Closes the open batches. */
  flush(): void {
    this.signal(() => {
      this.lanes.flush();
      this.client.onFlush?.();
    });
  }

  /** Ends every back-off but those that a receiver named. */
  endBackoffs(): void {
    this.signal(() => {
      this.#limiters?.endBackOff();
      this.#backoffs?.forEach((mayBeCutShort, request) => mayBeCutShort && request.wake());
    });
  }

  /** Lets the client use room that came free, and then lines the lane up or forgets it. */
  onLaneChanged(lane: Lane<T>): void {
    if (this.isClosed) return;
    this.client.onLaneChanged?.(lane);
    this.lanes.lineUp(lane);
    this.lanes.review(lane);
  }

  override settle(leaving: Leaving<T>, settlement: Settlement): void {
    this.hold(-leaving.items.length);
    if (this.settings.hasTickets) this.lanes.forget((leaving.acks ?? []) as Ticket[]);
    if (!this.client.keeps?.(leaving, settlement)) return super.settle(leaving, settlement);
    this.settings.tally?.settle(settlement.outcome, 0, leaving.heldBytes);
    this.acknowledge(leaving, settlement);
  }

  /** Warns of what keeps items from being delivered. */
  warn(what: string, error?: unknown): void {
    this.warnOfStall({ what, heldItems: this.heldItems, heldBytes: this.lanes.heldBytes }, error);
  }

  emit(value: unknown, isFirst: boolean): void {
    const { later, subscriber } = this;
    if (later?.slows) later.pass(subscriber as Subscriber<unknown>, value, isFirst);
    else subscriber?.next(value);
  }

  onSettled({ key }: Request<T>, leaving: Leaving<T>, settlement: Settlement): void {
    this.lanes.release(this.lanes.of(key), leaving.heldBytes);
    if (!settlement.rejected || !this.#losesNothing) return this.settle(leaving, settlement);
    this.spentErrors.add(settlement.error);
    this.end({ error: settlement.error });
    this.settle(leaving, { ...settlement, isFatal: true });
  }

  onWriteEnded(request: Request<T>, failure: WriteFailure | undefined): void {
    this.#limiters?.onWriteEnded(request, failure, this.isClosed);
    this.#countWrite(request, this.lanes.of(request.key), -1);
    this.pool.writes?.delete(request);
    // The write's teardown runs before the loop does, and what it pushes must wait its turn.
    this.hasNews = true;
  }

  onBackoff(request: Request<T>, { isNamed }: Backoff): void {
    const backoffs = (this.#backoffs ??= new Map());
    this.#limiters?.onBackoff(request);
    if (!backoffs.delete(request)) this.pool.bookkeeping.used += BOOKKEEPING_BYTES.backoff;
    backoffs.set(request, !isNamed);
    this.onLaneChanged(this.lanes.of(request.key));
  }

  onReady(request: Request<T>): void {
    const lane = this.lanes.of(request.key);
    (lane.retries ??= new Queue()).push(request);
    this.onLaneChanged(lane);
  }

  onDone(request: Request<T>): void {
    const lane = this.lanes.of(request.key);
    const order = this.#order;
    this.#requests.delete(request);
    if (this.#backoffs?.delete(request)) this.pool.bookkeeping.used -= BOOKKEEPING_BYTES.backoff;
    lane.requests--;
    order?.shift();
    const next = order?.first;
    if (next) this.call(() => next.takeTurn());
    this.onLaneChanged(lane);
  }

  wake(): void {
    this.drain();
  }

  sendLargest(asker?: Member): number {
    const { lanes } = this;
    const lane = lanes.fullest as Lane<T>;
    // An asker that has no slot gains nothing from having more of its own batches wait for one.
    const helps = lanes.mayStart(lane) && (this.hasSlot || asker === this);
    const bytes = helps ? (lane.filling?.heldBytes ?? 0) : 0;
    lanes.markDue(lane, 'budget');
    this.drain();
    return bytes;
  }

  onPressure(underPressure: boolean): void {
    if (underPressure) this.lanes.markAllDue('pressure');
    this.drain();
  }

  protected step(): boolean {
    const limiters = this.#limiters;
    if (this.later?.isShort) this.later.wait(this);
    if (this.pool.arbitrate() || limiters?.release()) return true;
    if ((!this.isClosed && this.#startWrite()) || limiters?.passOn()) return true;
    if (this.isOpen || this.isClosed || !this.#isDone) return this.client.step?.() ?? false;
    this.close();
    return true;
  }

  protected override onIdle(): void {
    const { link } = this;
    if (this.isOpen) {
      this.client.onIdle?.();
      if (link?.slows) link.lacksRoom = !this.client.hasRoom?.(link.isBehindPull);
    } else if (this.isClosed && this.dropReports?.size && !this.lifetime.closed) {
      this.#graceTimer ??= this.after(this.settings.graceMs, () => this.#giveUpOnDrop());
    } else if (this.isClosed) {
      // An outbox's last commit may yet drop items, whose `onDrop` needs a timer too.
      this.#graceTimer?.unsubscribe();
      this.#graceTimer = undefined;
      if (!this.client.isClosing) super.onIdle();
    }
  }

  protected override onRest(): void {
    this.watchdog.review(!this.lifetime.closed);
    this.link?.wake();
  }

  /** Delivering what is held could take for ever, and the callback is needed to account for it. */
  protected override onCallbackError(error: unknown): void {
    if (this.settings.hasCallers) return reportUnhandled(error);
    super.onCallbackError(error);
    this.close();
  }

  protected onEnd(): void {
    if (this.poolPlace) this.pool.unblock(this.poolPlace);
    this.client.onEnd?.();
    this.lanes.markAllDue('end');
    if (!this.#isDone) this.#graceTimer = this.after(this.settings.graceMs, () => this.#giveUp());
  }

  /** By now every batch is due. */
  protected onClose(): void {
    const { lanes } = this;
    this.call(() => this.pool.leave(this));
    this.#graceTimer?.unsubscribe();
    this.#graceTimer = undefined;
    this.cancelDue();
    this.client.onClose?.();
    for (const lane of lanes.all()) lanes.review(lane);
  }

  /** Aborts every request, and gives up every batch that is due. */
  cancelDue(): void {
    const { lanes } = this;
    const { tally, scheduler } = this.settings;
    const error = this.failure?.error;
    const requests = this.#requests;
    while (requests.first) {
      const request = requests.first;
      if (request.isEarly) request.takeTurn({ outcome: 'unconfirmed', error, isFatal: true });
      if (requests.has(request)) request.abort(error);
    }
    for (const lane of lanes.all()) {
      while (lane.hasDueBatch) {
        const batch = lanes.dequeue(lane);
        lanes.release(lane, batch.heldBytes);
        tally?.reportFlush(batch, 'cancelled', scheduler);
        this.settle(batch, { outcome: 'cancelled', error });
      }
    }
  }

  get #isDone(): boolean {
    return this.lanes.isEmpty && !this.client.isBusy;
  }

  /** A source that can wait loses no item, unless the user has said where it goes. */
  get #losesNothing(): boolean {
    const { isPulled, whenFailed, onDrop } = this.settings;
    const canWait = isPulled || !!this.link?.isBehindPull;
    return canWait && whenFailed === 'error' && !onDrop && !this.isDurable;
  }

  #giveUpOnDrop(): void {
    const { name, graceMs } = this.settings;
    const what = `onDrop was still running ${graceMs} ms after the stream ended`;
    this.failure ??= { error: new BatchingError('grace', `${name}: ${what}`) };
    this.warn(what);
    this.dropReports?.forEach((giveUp) => giveUp());
  }

  #giveUp(): void {
    const { name, graceMs, whenFailed } = this.settings;
    const message = `${name}: items were still held ${graceMs} ms after the source ended`;
    this.client.onGraceOver?.();
    if (whenFailed === 'error') this.end({ error: new BatchingError('grace', message) });
    this.close();
  }

  /** Gives the next lane its turn; false if no write may start. This runs user code. */
  #startWrite(): boolean {
    const { lanes } = this;
    const { turns } = lanes;
    if (this.#deferredTurns?.size && !this.#hasTooManyBackoffs()) {
      turns.unshift(this.#deferredTurns.shift() as Lane<T>);
    }
    while (turns.size > 0 && this.hasSlot) {
      const lane = turns.first as Lane<T>;
      const retry = lane.retries?.first;
      if (!retry && !lanes.sole && this.#hasTooManyBackoffs()) {
        (this.#deferredTurns ??= new Queue()).push(turns.shift() as Lane<T>);
        continue;
      }
      const batch = retry?.batch ?? lanes.nextBatchOf(lane);
      if (batch !== undefined && this.#limiters?.acquire(batch) === false) return false;
      turns.shift();
      lane.isInLine = false;
      if (batch === undefined) lanes.lineUp(lane);
      else this.#write(lane, lane.retries?.shift() ?? this.#newRequest(lane));
      return true;
    }
    return false;
  }

  /** A lane in back-off takes ten times the heap of one that is queued, and was admitted as that. */
  #hasTooManyBackoffs(): boolean {
    const { free, capacity } = this.pool.bookkeeping;
    return free < 0 && (this.#backoffs?.size ?? 0) * BOOKKEEPING_BYTES.backoff > capacity / 8;
  }

  #newRequest(lane: Lane<T>): Request<T> {
    const request = new Request(this, lane.key, this.lanes.dequeue(lane), !!this.#order?.size);
    lane.requests++;
    this.#order?.push(request);
    return request;
  }

  #write(lane: Lane<T>, request: Request<T>): void {
    this.#requests.push(request);
    this.#countWrite(request, lane, 1);
    this.pool.writes?.add(request);
    request.begin();
    this.onLaneChanged(lane);
    request.write();
    this.hasWrittenAsync ||= request.isWriting;
  }

  #countWrite({ batch }: Request<T>, lane: Lane<T>, change: 1 | -1): void {
    this.writes += change;
    lane.writes += change;
    this.settings.tally?.load.countInFlight(change * batch.count);
  }
}
