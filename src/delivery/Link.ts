import type { Subscriber } from 'rxjs';
import type { AckSource } from '../core/Ack';

/** A subscription to a delivery operator, as the stages before it see it. */
export interface Stage {
  readonly settings: { readonly whenOverloaded: string };
  /** Made by the first stage that finds it. */
  link: Link | undefined;
  /** Its link to the stage after it. */
  readonly later: Link | undefined;
  /** Whether an item is done here once it is stored, whatever comes after. */
  readonly isDurable: boolean;
  /** Whether memory pressure keeps it from asking for more. */
  readonly isPressed: boolean;
  ackSource: AckSource | undefined;
  drain(): void;
  flush(): void;
}

/** What stands between an operator and its subscriber. Ours have the `stream` that they feed. */
interface Hop {
  readonly destination?: Hop | null;
  readonly stream?: Stage | object;
}

/**
 * The link to the next delivery operator that a subscriber's values flow into. `destination` is
 * internal to RxJS 7, and read only here. It leads through operators, and stops at a Subject.
 */
export function linkAfter(subscriber: Subscriber<unknown> | undefined): Link | undefined {
  for (let hop = subscriber as Hop | null | undefined; hop; hop = hop.destination) {
    const { stream } = hop;
    if (stream && 'later' in stream) return (stream.link ??= new Link(stream));
  }
  return undefined;
}

/** How a stage slows the stages whose results flow into it. There can be many, as under `mergeMap`. */
export class Link {
  /** The stage says so each time that it falls idle. */
  lacksRoom = false;
  /** Set while a result is on its way that the stage must admit, room or no room. */
  isOwed = false;
  /** Whether it slows a pull source, and so holds no more than that would read ahead. */
  isBehindPull = false;
  /** One that may drop slows nobody. */
  readonly slows: boolean;
  readonly #waiting = new Set<Stage>();
  #isWaking = false;

  constructor(readonly stage: Stage) {
    this.slows = stage.settings.whenOverloaded === 'error';
  }

  /** Whether they must start no write. They may hear of pressure before the stage has looked. */
  get isShort(): boolean {
    return this.lacksRoom || (this.slows && this.stage.isPressed);
  }

  followPull(): void {
    this.isBehindPull = this.slows;
    if (this.slows && !this.stage.isDurable) this.stage.later?.followPull();
  }

  /** Emits a write's result towards the stage. If that is busy, it counts as short until it has looked. */
  pass(subscriber: Subscriber<unknown>, value: unknown, isFirst: boolean): void {
    const wasOwed = this.isOwed;
    this.isOwed = isFirst;
    subscriber.next(value);
    this.isOwed = wasOwed;
    this.lacksRoom = true;
    this.stage.drain();
  }

  /** Has an earlier stage woken when there is room. */
  wait(earlier: Stage): void {
    this.#waiting.add(earlier);
  }

  /** A loop, since each that is woken brings the stage here again, and the line may be long. */
  wake(): void {
    if (this.#isWaking || this.#waiting.size === 0) return;
    this.#isWaking = true;
    for (const earlier of this.#waiting) {
      if (this.isShort) break;
      this.#waiting.delete(earlier);
      earlier.drain();
    }
    this.#isWaking = false;
  }
}
