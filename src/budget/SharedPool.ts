import { BehaviorSubject, Observable, Subscription } from 'rxjs';
import { aSize, hasMethod, isNumber, refusal } from '../base/options';
import { reportUnhandled } from '../base/unhandled';
import { Largest } from './Largest';
import { DEFAULT_POOL_BYTES, DEFAULT_STREAM_BYTES, type MemoryBudgetOptions } from './options';
import { bookkeepingFor, Pool, type Member } from './Pool';
import { RunningWrites } from './RunningWrites';

/** The pool of a `MemoryBudget`. It is sized and divided anew as its members and inputs change. */
export class SharedPool extends Pool {
  /** The share of a member that has no `maxBytes`. */
  streamBytes = Infinity;
  /** The same without the default's cap. */
  #shareBytes = Infinity;
  #hasShareShrunk = false;
  readonly #members = new Set<Member>();
  readonly #bySize = new Largest<Member>();
  #published = new BehaviorSubject(Infinity);
  #isPublishing = false;
  /** Members and `streamBytes$` subscribers. The inputs are subscribed while there are any. */
  #users = 0;
  #inputs: Subscription | undefined;

  readonly streamBytes$ = new Observable<number>((subscriber) => {
    // Taken first: if an input fails as it is subscribed, this is the subject that has the error.
    const published = this.#published;
    subscriber.add(() => this.#release());
    this.#retain(true);
    return published.subscribe(subscriber);
  });

  constructor(readonly options: MemoryBudgetOptions) {
    super(DEFAULT_POOL_BYTES, true);
    this.writes = options.pressure && new RunningWrites();
    this.#resize(isNumber(options.bytes) ? options.bytes : this.bytes, false);
  }

  override join(member: Member): void {
    this.#members.add(member);
    this.addSlots(member.slots);
  }

  override leave(member: Member): void {
    this.#bySize.delete(member.sizePlace);
    if (this.#members.delete(member)) this.removeSlots(member.slots);
  }

  addSlots(slots: number): void {
    this.slots += slots;
    this.#retain(false);
    this.#divide();
  }

  removeSlots(slots: number): void {
    this.slots -= slots;
    this.#release();
    this.#divide();
  }

  override capOn(maxBytes: number): number {
    return maxBytes < Infinity ? Math.min(maxBytes, this.#shareBytes) : this.streamBytes;
  }

  override noteGrowth(member: Member): void {
    this.#bySize.noteGrowth(member.sizePlace);
  }

  /** Catches up with a BehaviorSubject of bytes, which can be read without subscribing. */
  peek(): this {
    const bytes$ = this.options.bytes as BehaviorSubject<number>;
    if (this.#users || !hasMethod(bytes$, 'getValue')) return this;
    try {
      const bytes = bytes$.getValue();
      if (aSize.test(bytes)) this.#resize(bytes, false);
    } catch {
      // It has failed, which the next member to join will hear.
    }
    return this;
  }

  protected override largest(): Member | undefined {
    return this.#bySize.find();
  }

  /** Before all else, an open batch that has reached a smaller share is sent. */
  protected override actOnce(): boolean {
    const largest = this.#hasShareShrunk ? this.largest() : undefined;
    this.#hasShareShrunk = (largest?.openBytes ?? 0) >= this.#shareBytes;
    if (!this.#hasShareShrunk) return super.actOnce();
    largest?.sendLargest();
    return true;
  }

  #retain(bySubscriber: boolean): void {
    this.#users++;
    if (this.#inputs) return;
    const inputs = new Subscription();
    this.#inputs = inputs;
    const { bytes, pressure } = this.options;
    const error = (cause: unknown) => {
      if (!inputs.closed) this.#fail(cause, bySubscriber);
    };
    const onBytes = (value: number) => {
      if (!aSize.test(value))
        error(refusal('MemoryBudget', 'each value of bytes', aSize.accepts, value));
      else if (!inputs.closed) this.#resize(value, this.underPressure);
    };
    const onPressure = (value: unknown) => {
      if (!inputs.closed && !!value !== this.underPressure) this.#resize(this.bytes, !!value);
    };
    if (typeof bytes === 'object') inputs.add(bytes.subscribe({ next: onBytes, error }));
    // Pressure that could never end would pause pull sources for good.
    inputs.add(pressure?.subscribe({ next: onPressure, error, complete: () => onPressure(false) }));
    bySubscriber = false;
  }

  #release(): void {
    this.#users--;
    if (this.#users === 0) this.#disconnect();
  }

  #disconnect(): void {
    const inputs = this.#inputs;
    this.#inputs = undefined;
    if (this.underPressure) this.#resize(this.bytes, false);
    inputs?.unsubscribe();
  }

  /** Passes an input's error to all who use the budget now. The next to come starts afresh. */
  #fail(error: unknown, hasNewSubscriber: boolean): void {
    const published = this.#published;
    const members = [...this.#members];
    if (!members.length && !published.observed && !hasNewSubscriber) reportUnhandled(error);
    this.#published = new BehaviorSubject(this.streamBytes);
    this.#disconnect();
    for (const member of members) member.fail(error);
    published.error(error);
  }

  #resize(bytes: number, underPressure: boolean): void {
    const hasPressureChanged = underPressure !== this.underPressure;
    if (bytes !== this.bytes) this.bookkeeping.resize(bookkeepingFor(bytes));
    this.bytes = bytes;
    this.underPressure = underPressure;
    this.admitted.resize(underPressure ? bytes / 4 : bytes);
    this.waiting.resize(this.options.waitingBytes ?? bytes / 4);
    this.reconsiderAll();
    if (hasPressureChanged)
      for (const member of [...this.#members]) member.onPressure(underPressure);
    this.#divide();
  }

  #divide(): void {
    const { maxStreamBytes } = this.options;
    const evenBytes = Math.floor(this.bytes / Math.max(1, this.slots));
    const shareBytes = Math.max(1, Math.min(maxStreamBytes ?? Infinity, evenBytes));
    if (shareBytes < this.#shareBytes) {
      this.#hasShareShrunk = true;
      this.markDue();
    }
    this.#shareBytes = shareBytes;
    this.streamBytes = maxStreamBytes ? shareBytes : Math.min(shareBytes, DEFAULT_STREAM_BYTES);
    // A subscriber may join or leave in its turn, and the others must not get values out of order.
    if (!this.#isPublishing) {
      this.#isPublishing = true;
      while (this.#published.getValue() !== this.streamBytes) {
        this.#published.next(this.streamBytes);
      }
      this.#isPublishing = false;
    }
    this.arbitrate();
  }
}
