import { defer, Subscription, type Unsubscribable } from 'rxjs';
import type { Notice, Sharing } from './Store';
import type { Loop } from './Worker';

const HEARTBEAT_MS = 10_000;
/** A holder that has not confirmed its lease for this long, as when it was frozen, starts no write. */
const TRUST_MS = 20_000;
/** A frozen tab keeps its lock, so one that is silent for this long has it stolen. */
const SILENCE_MS = 30_000;

export interface LeaseListener {
  onGranted(): void;
  onLost(): void;
  /** What to tell the others of how sending goes. */
  errorToTell(): string | undefined;
}

/** The right, among the outboxes that share a store, to send its items and to change its records. */
export class Lease {
  state: 'none' | 'waiting' | 'held' = 'none';
  /** Whether another needs it now, so that the holder is to give way. */
  isAsked = false;
  /** The latest error of the outbox that holds it, if that is another. */
  othersError: string | undefined;
  #isUrgent = false;
  #confirmedAt = 0;
  #claim = Subscription.EMPTY;
  #timer: Unsubscribable = Subscription.EMPTY;

  constructor(
    private readonly sharing: Sharing,
    private readonly loop: Loop,
    private readonly listener: LeaseListener,
  ) {}

  /** Whether a write may start now. If only time has run out, the heartbeat is overdue. */
  get allowsWrites(): boolean {
    const isTrusted = Math.abs(this.loop.now() - this.#confirmedAt) < TRUST_MS;
    return this.state === 'held' && !this.isAsked && isTrusted;
  }

  /** Joins the line for it. If that `isUrgent`, the holder is asked to give way. */
  request(isUrgent: boolean): void {
    const isNews = isUrgent && !this.#isUrgent;
    this.#isUrgent = isUrgent;
    if (this.state === 'none') this.#stake(false);
    if (isNews) this.sharing.tell({ type: 'wanted' });
  }

  /** Gives it up, or leaves the line. */
  release(): void {
    if (this.state === 'held') this.sharing.tell({ type: 'alive' });
    this.state = 'none';
    this.isAsked = this.#isUrgent = false;
    this.#timer.unsubscribe();
    this.#claim.unsubscribe();
  }

  /** It turns out to be another's. */
  lose(): void {
    const wasHeld = this.state === 'held';
    this.state = 'none';
    this.release();
    if (wasHeld) this.listener.onLost();
  }

  hear({ type, error }: Notice): void {
    if (type === 'wanted' && this.state === 'held') this.isAsked = true;
    if (type !== 'alive') return;
    this.othersError = error;
    if (this.state !== 'waiting') return;
    this.#after(SILENCE_MS, () => this.#stake(true));
    if (this.#isUrgent) this.sharing.tell({ type: 'wanted' });
  }

  /** Confirms the lease, and lets the others know. One that was asked for is left to run out. */
  beat(): void {
    if (this.state !== 'held' || this.isAsked) return;
    const claim = this.#claim;
    const askedAt = this.loop.now();
    this.#after(HEARTBEAT_MS, () => this.beat());
    defer(() => this.sharing.confirm()).subscribe({
      complete: () => this.#signal(claim, () => this.#onConfirmed(askedAt)),
      error: () => this.#signal(claim, () => this.lose()),
    });
  }

  #stake(steals: boolean): void {
    this.#claim.unsubscribe();
    const claim = (this.#claim = new Subscription());
    const lose = () => this.#signal(claim, () => this.lose());
    this.state = 'waiting';
    this.#after(SILENCE_MS, () => this.#stake(true));
    claim.add(
      this.sharing.lease(steals).subscribe({
        next: () => this.#signal(claim, () => this.#onGranted()),
        complete: lose,
        // The store is failing, so the claim is staked again after a pause.
        error: () => this.#signal(claim, () => this.#after(1000, () => this.lose())),
      }),
    );
  }

  #onGranted(): void {
    this.state = 'held';
    this.othersError = undefined;
    this.listener.onGranted();
    this.beat();
  }

  #onConfirmed(askedAt: number): void {
    this.#confirmedAt = askedAt;
    this.sharing.tell({ type: 'alive', error: this.listener.errorToTell() });
  }

  #signal(claim: Subscription, task: () => void): void {
    this.loop.signal(() => claim.closed || task());
  }

  #after(delayMs: number, task: () => void): void {
    this.#timer.unsubscribe();
    this.#timer = this.loop.after(delayMs, task);
  }
}
