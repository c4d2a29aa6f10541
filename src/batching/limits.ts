import type { Observable } from 'rxjs';
import { Place } from '../base/Heap';
import { aSize, refusal } from '../base/options';
import { DEFAULT_STREAM_BYTES } from '../budget/options';
import type { Member, Pool } from '../budget/Pool';
import type { FlushTrigger } from '../metrics/reports';
import type { Buffer, Share } from './Buffer';

/** Has a buffer's byte limit follow an Observable. */
export function followBytes<T>(buffer: Buffer<T>, limit$: Observable<number>): void {
  const { name, maxBytes } = buffer.settings;
  const set = (bytes: number): void => {
    if (!aSize.test(bytes)) {
      return buffer.end({ error: refusal(name, 'each value of budget', aSize.accepts, bytes) });
    }
    const { filling } = buffer.batches;
    buffer.limitBytes = Math.min(bytes, maxBytes);
    if (filling && filling.bytes >= buffer.limitBytes) buffer.markDue('budget');
  };
  if (maxBytes === Infinity) buffer.limitBytes = DEFAULT_STREAM_BYTES;
  // As a signal, a value keeps its place among items that are pushed from a callback.
  buffer.listen(limit$, (bytes) => buffer.signal(() => set(bytes)));
}

/** Makes a buffer a member of a budget. Its open batch takes room, but is never refused. */
export function joinPool<T>(buffer: Buffer<T>, pool: Pool): void {
  const share = new PoolShare(buffer, pool);
  buffer.share = share;
  pool.join(share);
}

class PoolShare<T> implements Share, Member {
  readonly slots = 1;
  readonly sizePlace: Place<Member> = new Place(this);

  constructor(
    private readonly buffer: Buffer<T>,
    private readonly pool: Pool,
  ) {}

  get openBytes(): number | undefined {
    return this.buffer.batches.filling?.bytes;
  }

  hold(size: number): number {
    const { pool } = this;
    pool.admitted.used += size;
    pool.noteGrowth?.(this);
    return pool.capOn(this.buffer.settings.maxBytes);
  }

  release(bytes: number): void {
    this.pool.release(bytes);
  }

  tellOthers(): boolean {
    return this.pool.arbitrate();
  }

  leave(): void {
    this.buffer.call(() => this.pool.leave(this));
  }

  sendLargest(): number {
    const heldBytes = this.buffer.batches.filling?.heldBytes ?? 0;
    this.send('budget');
    return heldBytes;
  }

  onPressure(underPressure: boolean): void {
    if (underPressure) this.send('pressure');
  }

  fail(error: unknown): void {
    this.buffer.fail(error);
  }

  private send(trigger: FlushTrigger): void {
    this.buffer.markDue(trigger);
    this.buffer.drain();
  }
}
