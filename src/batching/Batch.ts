import type { FlushTrigger } from '../metrics/reports';

/** Items that travel together, from the first one's arrival until they settle. */
export class Batch<T> {
  /** Set once it is due. An open batch that is due can still fill while it waits for a write. */
  trigger: FlushTrigger | undefined = undefined;
  /** The clock is read for metrics alone. */
  openedAt = 0;
  sentAt: number | undefined = undefined;
  attempts = 0;
  /** How many items earlier attempts got through. */
  acceptedItems = 0;

  constructor(
    public items: T[],
    /** Each item's size, where part of a batch can be freed before the rest. */
    public sizes: number[] | undefined,
    /** The sum of the sizes: what it takes from a budget. */
    public heldBytes: number,
    /** The same with framing: what `maxBytes` limits. */
    public bytes: number,
  ) {}
}
