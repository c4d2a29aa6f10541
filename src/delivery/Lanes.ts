import { Queue } from '../base/Queue';
import { Largest } from '../budget/Largest';
import type { Delivery } from './Delivery';
import type { Lane } from './Lane';
import type { DeliverySettings } from './options';

/** A subscription's lanes, and whose turn it is to write. */
export class Lanes<T> {
  /** Without keys, a job in back-off still counts here, which is how it keeps its slot. */
  readonly jobsPerLane: number;
  readonly openBatches = new Largest<Lane<T>>();
  /** The lanes that have something to write. */
  readonly turns = new Queue<Lane<T>>();
  /** A lane is here only while it holds something. */
  readonly #byKey: Map<unknown, Lane<T>> | undefined;
  #sole: Lane<T> | undefined;

  constructor(
    private readonly delivery: Delivery<T>,
    settings: DeliverySettings<T>,
  ) {
    this.jobsPerLane = settings.key ? 1 : settings.concurrency;
    this.#byKey = settings.key && new Map();
  }

  get areEmpty(): boolean {
    return this.#sole ? isEmpty(this.#sole) : !this.#byKey?.size;
  }

  all(): Iterable<Lane<T>> {
    return this.#sole ? [this.#sole] : (this.#byKey?.values() ?? []);
  }

  of(key: unknown): Lane<T> {
    return this.#sole ?? this.#byKey?.get(key) ?? this.#create(key);
  }

  /** Lines a lane up for a turn if it now has work, or forgets it if it is now empty. */
  review(lane: Lane<T>): void {
    if (lane.hasWork) {
      if (!lane.awaitsTurn) this.turns.push(lane);
      lane.awaitsTurn = this.delivery.stale = true;
    } else if (this.#byKey !== undefined && isEmpty(lane)) {
      this.#byKey.delete(lane.key);
      this.openBatches.delete(lane.openPlace);
    }
  }

  /** The first lane in `turns`, which must have one. */
  nextTurn(): Lane<T> {
    const lane = this.turns.shift() as Lane<T>;
    lane.awaitsTurn = false;
    return lane;
  }

  #create(key: unknown): Lane<T> {
    const lane = this.delivery.newLane(key);
    if (this.#byKey) this.#byKey.set(key, lane);
    else this.#sole = lane;
    return lane;
  }
}

const isEmpty = <T>(lane: Lane<T>) => lane.holdsNothing && !lane.line;
