import type { Key, Snapshot } from './format';

/** An item that is yet to be sent. */
export const WAITING = 0;
/** One that is in memory, on its way to a write or to `onDrop`. In the store it is still waiting. */
export const TAKEN = 1;
export const DONE = 2;
/** One that is set aside. Its state is this, plus the number of its error's message. */
export const ASIDE = 3;
export type Kind = typeof WAITING | typeof TAKEN | typeof DONE | typeof ASIDE;

export const PENDING: readonly Kind[] = [WAITING, TAKEN];
export const LIVE: readonly Kind[] = [WAITING, TAKEN, ASIDE];

const MAX_ERRORS = 60_000;
const NO_ROOM_FOR_ERROR = 'there was no room to keep the message of this error';

const kindOf = (state: number) => Math.min(state, ASIDE) as Kind;
const noCounts = (): Record<Kind, number> => [0, 0, 0, 0];

/** The first number below `length` that passes `test`, given that all after it pass too. */
function bisect(length: number, test: (at: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** What memory keeps of a record: its key and length, and two bytes for each item. */
export class Segment {
  states = new Uint16Array();
  count = 0;
  bytes = 0;
  readonly counts = noCounts();
  /** Whether it was found too large to merge with the next. */
  isTight = false;

  constructor(
    readonly key: Key,
    readonly first: number,
    /** Only for a rewritten record, whose items keep the positions that they had. */
    private readonly positions?: Float64Array,
  ) {}

  get liveCount(): number {
    return this.count - this.counts[DONE];
  }

  positionAt(index: number): number {
    return this.positions?.[index] ?? this.first + index;
  }

  /** The index of the first item at or after a position. */
  indexFrom(position: number): number {
    if (!this.positions) return Math.max(0, position - this.first);
    return bisect(this.count, (index) => this.positionAt(index) >= position);
  }

  kindAt(index: number): Kind {
    return kindOf(this.states[index] ?? DONE);
  }
}

/** Where an item is. */
export interface Place {
  readonly segment: Segment;
  readonly index: number;
  readonly position: number;
}

/**
 * The state of every stored item, without the items. Each has a position, which gives the order of
 * sending, and which it keeps when its record is rewritten. Positions are not stored.
 */
export class Backlog {
  segments: Segment[] = [];
  counts = noCounts();
  /** After the last position. */
  end = 0;
  /** What the segments take in the store. */
  bytes = 0;
  /** The segments in which every item is done. */
  readonly spent = new Set<Segment>();
  /** Goes up at each change that a person could see. */
  version = 0;
  /** Whether there is something that the last snapshot does not say. */
  isDirty = false;
  #errors = new Map<string, number>();
  #messages: string[] = [];
  #errorBytes = 0;

  constructor(
    /** What a record of some length takes in the store. */
    private readonly roomFor: (length: number) => number,
    private readonly maxErrorBytes: number,
  ) {}

  get pendingCount(): number {
    return this.counts[WAITING] + this.counts[TAKEN];
  }

  get liveCount(): number {
    return this.pendingCount + this.counts[ASIDE];
  }

  /** Begins again, with a snapshot's messages. */
  reset(messages: readonly string[]): void {
    this.segments = [];
    this.counts = noCounts();
    this.spent.clear();
    this.end = this.bytes = 0;
    this.isDirty = false;
    this.version++;
    this.#useMessages(messages);
  }

  /** Adds a record after all the others. Past what `text` says of them, its items are waiting. */
  add(key: Key, first: number, count: number, bytes: number, text = ''): Segment {
    const segment = new Segment(key, Math.max(first, this.end));
    const states = decodeStates(text, count);
    this.segments.push(segment);
    this.grow(segment, states.length, bytes, states);
    return segment;
  }

  /** Counts in items at a segment's end. */
  grow(segment: Segment, count: number, bytes: number, states?: Uint16Array): void {
    const from = segment.count;
    segment.count += count;
    if (segment.count > segment.states.length) {
      const larger = new Uint16Array(Math.max(segment.count, 2 * from));
      larger.set(states ?? segment.states);
      segment.states = larger;
    }
    for (let index = from; index < segment.count; index++) {
      this.#count(segment, segment.kindAt(index), 1);
    }
    this.bytes += this.roomFor(segment.bytes + bytes) - this.roomFor(segment.bytes);
    segment.bytes += bytes;
    this.end = Math.max(this.end, segment.positionAt(segment.count - 1) + 1);
    this.#onChanged(segment);
  }

  /** The first item of one of these kinds, at or after a position. */
  find(kinds: readonly Kind[], from = 0): Place | undefined {
    if (kinds.every((kind) => this.counts[kind] === 0)) return undefined;
    for (let at = this.#segmentAt(from); at < this.segments.length; at++) {
      const segment = this.segments[at] as Segment;
      if (kinds.every((kind) => segment.counts[kind] === 0)) continue;
      for (let index = segment.indexFrom(from); index < segment.count; index++) {
        if (!kinds.includes(segment.kindAt(index))) continue;
        return { segment, index, position: segment.positionAt(index) };
      }
    }
    return undefined;
  }

  /** All such items, each looked for when the one before it has been dealt with. */
  *all(kinds: readonly Kind[]): Generator<Place> {
    for (let place = this.find(kinds); place; place = this.find(kinds, place.position + 1)) {
      yield place;
    }
  }

  /** How many items of these kinds are before a position. */
  countBefore(kinds: readonly Kind[], end: number): number {
    let count = 0;
    for (const segment of this.segments) {
      const endIndex = segment.indexFrom(end);
      if (endIndex >= segment.count) for (const kind of kinds) count += segment.counts[kind];
      else for (let at = 0; at < endIndex; at++) if (kinds.includes(segment.kindAt(at))) count++;
    }
    return count;
  }

  /** Changes an item's state, and gives what it was. Done is for good. */
  set(position: number, kind: Kind, message = ''): Kind {
    const segment = this.segments[this.#segmentAt(position)];
    const index = segment?.indexFrom(position) ?? 0;
    if (!segment || index >= segment.count || segment.positionAt(index) !== position) return DONE;
    const was = segment.kindAt(index);
    if (was === DONE) return was;
    segment.states[index] = kind === ASIDE ? ASIDE + this.#numberOf(message) : kind;
    this.#count(segment, was, -1);
    this.#count(segment, kind, 1);
    if (kind > TAKEN || was > TAKEN) {
      this.isDirty = true;
      this.#onChanged(segment);
    }
    return was;
  }

  /** The message that an item was set aside with. */
  errorAt({ segment, index }: Place): string | undefined {
    return this.#messages[(segment.states[index] ?? 0) - ASIDE];
  }

  remove(gone: ReadonlySet<Segment>): void {
    this.segments = this.segments.filter((segment) => !gone.has(segment));
    for (const segment of gone) {
      for (const kind of [...LIVE, DONE] as const) this.counts[kind] -= segment.counts[kind];
      this.bytes -= this.roomFor(segment.bytes);
      this.spent.delete(segment);
    }
    this.isDirty = true;
  }

  /** Puts a rewritten record before its first source. `kept` are the items that it has. */
  insert(source: Segment, key: Key, bytes: number, kept: readonly Place[]): void {
    const positions = Float64Array.from(kept, ({ position }) => position);
    const states = Uint16Array.from(kept, ({ segment, index }) => segment.states[index] ?? DONE);
    const segment = new Segment(key, positions[0] as number, positions);
    this.segments.splice(this.segments.indexOf(source), 0, segment);
    this.grow(segment, kept.length, bytes, states);
  }

  /** Its part of a snapshot. This also forgets the messages that no item has any more. */
  describe(): Pick<Snapshot, 'records' | 'errors'> {
    const before = this.#messages;
    this.#useMessages([]);
    for (const { segment, index } of this.all([ASIDE])) {
      const message = before[(segment.states[index] as number) - ASIDE] as string;
      segment.states[index] = ASIDE + (this.#errors.get(message) ?? this.#addMessage(message));
    }
    return {
      records: this.segments.map((it) => [it.key.key, it.bytes, encodeStates(it)]),
      errors: this.#messages,
    };
  }

  #segmentAt(position: number): number {
    const { segments } = this;
    const after = bisect(segments.length, (at) => (segments[at] as Segment).first > position);
    return Math.max(0, after - 1);
  }

  #count(segment: Segment, kind: Kind, change: number): void {
    segment.counts[kind] += change;
    this.counts[kind] += change;
  }

  #onChanged(segment: Segment): void {
    this.version++;
    if (segment.liveCount === 0) this.spent.add(segment);
    else if (this.spent.size > 0) this.spent.delete(segment);
  }

  /** Every snapshot has all the messages, so there is a limit to them. */
  #numberOf(message: string): number {
    const isFull = this.#errorBytes > this.maxErrorBytes || this.#messages.length > MAX_ERRORS;
    const kept = isFull && !this.#errors.has(message) ? NO_ROOM_FOR_ERROR : message;
    return this.#errors.get(kept) ?? this.#addMessage(kept);
  }

  #addMessage(message: string): number {
    this.#errorBytes += message.length;
    this.#errors.set(message, this.#messages.length);
    return this.#messages.push(message) - 1;
  }

  #useMessages(messages: readonly string[]): void {
    this.#errors = new Map();
    this.#messages = [];
    this.#errorBytes = 0;
    for (const message of messages) this.#addMessage(message);
  }
}

/** Runs of items: a length unless it is 1, and `w` for waiting, `d` for done or `(n)` for aside. */
function encodeStates({ states, count, counts }: Segment): string {
  if (counts[WAITING] + counts[TAKEN] === count) return `${count}w`;
  const storedAt = (index: number) => (states[index] === TAKEN ? WAITING : states[index]) as number;
  const runs = [];
  for (let start = 0, end = 0; start < count; start = end) {
    const state = storedAt(start);
    while (end < count && storedAt(end) === state) end++;
    const letter = state === WAITING ? 'w' : state === DONE ? 'd' : `(${state - ASIDE})`;
    runs.push(end - start > 1 ? `${end - start}${letter}` : letter);
  }
  return runs.join('');
}

function decodeStates(text: string, leastCount: number): Uint16Array {
  const runs = () => text.matchAll(/(\d*)(w|d|\((\d+)\))/g);
  let count = 0;
  for (const [, length] of runs()) count += Number(length || 1);
  const states = new Uint16Array(Math.max(count, leastCount));
  let at = 0;
  for (const [, length, letter, error] of runs()) {
    const state = error ? ASIDE + Number(error) : letter === 'd' ? DONE : WAITING;
    states.fill(state, at, (at += Number(length || 1)));
  }
  return states;
}
