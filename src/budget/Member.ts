/** What a budget's shares know of an operator's subscription. Each method may run user code. */
export interface Member {
  /** Pressure has turned on or off. */
  onPressure(underPressure: boolean): void;
  /** One of the budget's Observables has failed. */
  fail(error: unknown): void;
}

/** What the pool knows of a subscription that holds bytes in it. */
export interface Holder {
  /** The size of its largest batch that is not yet due, if it has one. */
  readonly openBytes: number | undefined;
  /** Sends that batch, which must exist, and so runs user code. Returns what `asker` can count on. */
  sendLargest(asker?: Holder): number;
}

/** A lane or a pull source that waits for room in the pool. */
export interface Claimant {
  readonly holder: Holder;
  /** The room that it waited for may be there. */
  wake(): void;
}
