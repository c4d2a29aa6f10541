import { quote } from '../base/quote';
import { measure } from '../batching/screen';
import type { Quota } from '../budget/Quota';
import type { Ack, Leaving, Settlement } from '../core/Ack';
import { Admission } from '../delivery/Admission';
import type { Lane } from '../delivery/Lane';
import { Ticket } from '../delivery/Overflow';
import type { Sender } from '../delivery/Sender';
import { Pace } from '../intake/Pace';
import type { FlushOutcome, FlushTrigger } from '../metrics/reports';
import { ASIDE, DONE, PENDING, TAKEN, WAITING } from './Backlog';
import type { Backlog, Kind, Place, Segment } from './Backlog';
import { fromLine, type Content, type StoredItem } from './format';
import type { Log } from './Log';
import { blamesSender, type OutboxSettings, type Envelope } from './options';
import { Scan } from './Scan';
import { settleUnsent } from './settleUnsent';
import type { Job, Worker } from './Worker';

/** About what an item costs in bookkeeping, and what a commit adds to a record. */
const ITEM_BYTES = 300;
const HEADER_BYTES = 20;

/** What becomes of stored items that leave the sender undelivered. */
type Fate = 'drop' | 'aside' | 'back';

/** The claim on a stored item that is in memory. */
interface Claim extends Ack {
  readonly position: number;
  readonly key: unknown;
  /** Set only while it is the item's current claim. */
  term: object | undefined;
  ticket?: Ticket;
}

export interface FeederListener {
  /**
   * Changes an item's state for good or for now. `outcome` is given if the sender has not counted it.
   */
  finish(position: number, kind: Kind, outcome?: FlushOutcome, message?: string): void;
  /** The sender has counted this many stored items as dropped. */
  onDropped(count: number): void;
  onSetAside(count: number, error: unknown): void;
  /** An item that was never stored has failed in a way that ends the stream. */
  onBadArrival(error: unknown): void;
}

/** Brings stored items to the sender in order, and notes what becomes of each. */
export class Feeder<T> {
  readonly worker: Worker;
  readonly #backlog: Backlog;
  readonly #admission: Admission<Envelope<T>>;
  readonly #pace: Pace<Envelope<T>>;
  readonly #scan: Scan<Lane<Envelope<T>>>;
  #reading: { readonly segment: Segment; readonly items: Content['items'] } | undefined;
  /** Batches with items from before this position do not wait for more. */
  #dueBefore = 0;
  #trigger: FlushTrigger = 'age';
  #owesDue = false;
  #term = {};
  #isRecalling = false;
  readonly #fates = new WeakMap<Settlement, Fate>();
  /** Only for `'dropOldest'`, which must find an item in the sender. */
  readonly #claims: Map<number, Claim> | undefined;
  /** Only where a later item makes one that is set aside needless: those, by `collapseBy`. */
  readonly #asideById: Map<unknown, { position: number; key: unknown }[]> | undefined;

  constructor(
    private readonly sender: Sender<Envelope<T>>,
    private readonly log: Log,
    private readonly settings: OutboxSettings<T>,
    private readonly listener: FeederListener,
  ) {
    const { whenOverloaded, collapseBy, combine } = settings.options;
    this.worker = log.newWorker();
    this.#backlog = log.records.backlog;
    this.#admission = new Admission(sender);
    this.#pace = new Pace(sender, this.#admission);
    this.#claims = whenOverloaded === 'dropOldest' ? new Map() : undefined;
    this.#asideById = collapseBy && !combine ? new Map() : undefined;
    const kinds: Kind[] = this.#asideById ? [WAITING, ASIDE] : [WAITING];
    this.#scan = new Scan(this.#backlog, kinds, (lane) => this.#isFull(lane));
  }

  /** Has the items before a position sent as soon as they are read. */
  markDue(end: number, trigger: FlushTrigger): void {
    this.#dueBefore = Math.max(this.#dueBefore, end);
    this.#trigger = trigger;
    this.#owesDue = true;
  }

  /** Offers items while there is room and no news. */
  feed(): void {
    const { sender } = this;
    while (!sender.hasNews) {
      const place = this.#scan.next();
      if (!place) {
        if (this.#owesDue) sender.lanes.markAllDue(this.#trigger);
        this.#owesDue = false;
        return;
      }
      const stored = this.#itemAt(place);
      if (!stored || !this.#pace.mayRead()) return;
      this.#pace.onRead(stored.line.length);
      this.#scan.advance(place);
      this.#offer(place, stored);
    }
  }

  stop(): void {
    this.#pace.stop();
    this.worker.hurry(0);
  }

  onLaneChanged(lane: Lane<Envelope<T>>): void {
    if (lane.holdsNothing) this.#scan.onLaneEmpty(lane.key);
  }

  /** Takes back all that the sender holds, aborting its writes, and starts from the oldest again. */
  recall(): void {
    const { lanes } = this.sender;
    this.#isRecalling = true;
    lanes.markAllDue('flush');
    this.sender.cancelDue();
    this.#isRecalling = false;
    for (let lane; (lane = lanes.turns.shift()); lane.isInLine = false) lane.retries = undefined;
    for (const lane of lanes.all()) lanes.review(lane);
    // As a call, it follows the acks of what was taken back.
    this.sender.call(() => {
      this.#scan.restart();
      this.#asideById?.clear();
      this.#reading = undefined;
    });
  }

  /** The same when positions are about to lose their meaning, so that no ack is heard any more. */
  abandon(): void {
    this.#term = {};
    this.#claims?.clear();
    this.recall();
    for (const { position } of this.#backlog.all([TAKEN])) this.#backlog.set(position, WAITING);
  }

  /** Decides what becomes of items that leave the sender. It counts only those that it drops. */
  keeps({ items }: Leaving<Envelope<T>>, settlement: Settlement): boolean {
    const { outcome, error, isFatal } = settlement;
    if (outcome === 'processed') return true;
    if (items[0]?.run === undefined) {
      if (isFatal) this.listener.onBadArrival(error);
      return false;
    }
    const fate = this.#fates.get(settlement) ?? this.#fateOf(settlement);
    this.#fates.set(settlement, fate);
    if (fate === 'aside') this.listener.onSetAside(items.length, error);
    if (fate === 'drop') this.listener.onDropped(items.length);
    return fate !== 'drop';
  }

  /**
   * Drops the items that are set aside, and then the oldest that no write holds: up to a record's
   * end if that `isWhole`. Gives how many.
   */
  *evict(bytes: number, outcome: 'overload' | 'cancelled', isWhole: boolean): Job<number> {
    let left = bytes;
    let count = 0;
    for (const kinds of [[ASIDE] as const, PENDING]) {
      for (let place = this.#backlog.find(kinds); place && left > 0;) {
        const { segment } = place;
        const items = yield* this.log.records.read(segment);
        const victims: [StoredItem, number][] = [];
        const leftIfEmptied = left - this.settings.space.roomFor(segment.bytes);
        for (let { index } = place; index < segment.count && (isWhole || left > 0); index++) {
          const stored = items[index];
          const position = segment.positionAt(index);
          const kind = segment.kindAt(index);
          if (!stored || !kinds.includes(kind)) continue;
          if (kind === TAKEN && !this.#withdraw(position)) continue;
          victims.push([stored, position]);
          left -= stored.line.length + 1 + (stored.serial === stored.commit ? HEADER_BYTES : 0);
        }
        if (victims.length === segment.liveCount) left = leftIfEmptied;
        this.#drop(victims, { outcome });
        count += victims.length;
        place = this.#backlog.find(kinds, segment.positionAt(segment.count - 1) + 1);
      }
    }
    return count;
  }

  /** Undefined while its record is being read. */
  #itemAt({ segment, index }: Place): StoredItem | undefined {
    const { records } = this.log;
    const items =
      this.#reading?.segment === segment ? this.#reading.items : records.cached(segment);
    const stored = items?.[index];
    if (stored || !this.worker.isFree) return stored;
    this.worker.start(this.#read(segment));
    this.sender.hasNews = true;
    return undefined;
  }

  *#read(segment: Segment): Job {
    this.#reading = { segment, items: yield* this.log.records.read(segment) };
  }

  /** This runs user code. */
  #offer({ position, segment, index }: Place, { line, run, serial }: StoredItem): void {
    const { sender } = this;
    const { deserialize, options } = this.settings;
    const { key: keyOf, collapseBy } = options;
    const isAside = segment.kindAt(index) === ASIDE;
    let envelope: Envelope<T> | undefined;
    try {
      const item = deserialize(fromLine(line));
      envelope = { item, run, serial };
      if (keyOf) envelope = { item, run, serial, key: keyOf(item) };
      if (isAside) return this.#noteAside(collapseBy?.(item), position, envelope.key);
    } catch (error) {
      if (!isAside) this.#onUnreadable(envelope, position, error);
      return;
    }
    const { key } = envelope;
    if (this.#scan.isBehind(key)) return;
    const claim = this.#claim(position, key);
    if (sender.settings.hasTickets) claim.ticket = new Ticket(claim);
    if (position < this.#dueBefore) this.#owesDue = true;
    this.#claims?.set(position, claim);
    sender.hold(1);
    const size = measure(sender, envelope);
    const lane = this.#admission.laneFor(envelope, size, claim.ticket ?? claim);
    if (!lane) return;
    this.#admission.admit(lane, envelope, size as number, claim.ticket ?? claim);
    if (!keyOf || !this.#isFull(lane)) return;
    if (lane.requests + lane.closedBatches === 0) sender.lanes.markDue(lane, 'budget');
    this.#scan.fallBehind(key, position + 1, lane);
  }

  /**
   * A lane holds two batches, and less as lanes grow many: its part of what is free shrinks so fast
   * that stuck lanes never take it all.
   */
  #isFull(lane: Lane<Envelope<T>>): boolean {
    const { pool, lanes } = this.sender;
    const exceeds = (held: number, { free, reserve }: Quota) =>
      held > 0 && held * 2 * lanes.count > free - reserve;
    return (
      lane.requests + lane.closedBatches >= 2 ||
      exceeds(lane.heldBytes, pool.admitted) ||
      exceeds(lane.queuedItems, lanes.queue) ||
      exceeds(lane.queuedItems * ITEM_BYTES, pool.bookkeeping)
    );
  }

  /** The fault may be `deserialize`'s own, so only `'drop'` gives the item up. */
  #onUnreadable(envelope: Envelope<T> | undefined, position: number, error: unknown): void {
    const settlement = { outcome: 'failed', error } as const;
    const claim = this.#claim(position, undefined);
    if (envelope || this.settings.whenFailed !== 'drop') {
      settleUnsent(
        this.sender,
        [envelope ?? { item: undefined as T, run: '' }],
        [claim],
        settlement,
      );
    } else {
      this.sender.warnOfDrop('failed', 1, error);
      this.listener.finish(position, DONE, 'failed');
    }
  }

  #claim(position: number, key: unknown): Claim {
    this.#backlog.set(position, TAKEN);
    const claim: Claim = {
      position,
      key,
      term: this.#term,
      settle: (settlement) => this.#onSettled(claim, settlement),
    };
    return claim;
  }

  #fateOf({ outcome, error, rejected, isFatal }: Settlement): Fate {
    const { sender } = this;
    const { whenFailed, options } = this.settings;
    if (outcome === 'oversize' && !isFatal) return 'drop';
    if (!rejected && (outcome === 'cancelled' || sender.isClosed || this.#isRecalling))
      return 'back';
    if (whenFailed === 'keep' || (rejected !== 'named' && rejected && blamesSender(error))) {
      return 'aside';
    }
    if (rejected) return whenFailed === 'drop' || options.onDrop ? 'drop' : 'aside';
    if (whenFailed === 'drop') return blamesSender(error) ? 'aside' : 'drop';
    sender.call(() => sender.end({ error }));
    return 'back';
  }

  #onSettled(claim: Claim, settlement: Settlement): void {
    const { listener } = this;
    const { position, key, ticket } = claim;
    if (claim.term !== this.#term) return;
    this.#claims?.delete(position);
    // If `onDrop` has failed, the settlement is another, which has no fate.
    const fate = this.#fates.get(settlement);
    if (settlement.outcome === 'processed') {
      listener.finish(position, DONE, 'processed');
      if (this.#asideById?.size) this.#supersede(claim);
    } else if (fate === 'drop') {
      listener.finish(
        position,
        DONE,
        ticket && ticket.survivor !== ticket ? 'processed' : undefined,
      );
    } else if (fate === 'aside') {
      listener.finish(position, ASIDE, undefined, quote(settlement.error));
      this.#noteAside(ticket?.id, position, key);
    } else {
      this.#backlog.set(position, WAITING);
      this.#scan.putBack(key, position);
    }
  }

  #noteAside(id: unknown, position: number, key: unknown): void {
    const byId = this.#asideById;
    if (!byId || id === undefined) return;
    if (!byId.get(id)?.push({ position, key })) byId.set(id, [{ position, key }]);
  }

  /** An older value must not be sent after this one, as `retry` would have it. */
  #supersede({ ticket, position, key }: Claim): void {
    const id = ticket?.id;
    const others = this.#asideById?.get(id) ?? [];
    this.#asideById?.delete(id);
    for (const other of others) {
      const isOlder = other.position < position && [key].includes(other.key);
      if (!isOlder) this.#noteAside(id, other.position, other.key);
      else if (this.#backlog.find([ASIDE], other.position)?.position === other.position) {
        this.sender.settings.tally?.collapse(0);
        this.listener.finish(other.position, DONE, 'processed');
      }
    }
  }

  /** Takes an item out of the sender, with those merged with it; false if a write holds it. */
  #withdraw(position: number): boolean {
    const { sender } = this;
    const claim = this.#claims?.get(position);
    const survivor = claim?.ticket?.survivor;
    if (!claim || !survivor || !(survivor.shelf || survivor.claims === 0)) return false;
    claim.term = undefined;
    this.#claims?.delete(position);
    if (!survivor.shelf) return true;
    const lane = sender.lanes.of(survivor.key);
    survivor.claims = 0;
    sender.takeOut(lane, [survivor], () => ({ outcome: 'cancelled' }));
    sender.onLaneChanged(lane);
    return true;
  }

  #drop(
    victims: readonly [StoredItem, number][],
    settlement: Settlement & { outcome: 'overload' | 'cancelled' },
  ): void {
    const envelopes: Envelope<T>[] = [];
    const claims: Claim[] = [];
    for (const [{ line, run }, position] of victims) {
      try {
        envelopes.push({ item: this.settings.deserialize.call(undefined, fromLine(line)), run });
        claims.push(this.#claim(position, undefined));
      } catch (error) {
        this.sender.warnOfDrop(settlement.outcome, 1, error);
        this.listener.finish(position, DONE, settlement.outcome);
      }
    }
    if (envelopes.length === 0) return;
    this.#fates.set(settlement, 'drop');
    settleUnsent(this.sender, envelopes, claims, settlement);
  }
}
