import { Subscription } from 'rxjs';
import { describeError, fields, RecordedStream } from './RecordedStream';

/** A `BatchQueue` and its callers. The source's end is `close`, and its error that of `flushOn`. */
export class RecordedQueue extends RecordedStream {
  calls = [];

  open() {
    const parts = this.parts();
    const resultOf = (response, { id }, index) => {
      this.called('resultOf', `${id} at ${index}`);
      return `${response} for ${id}`;
    };
    if (this.spec.hasResultOf) parts.delivery.resultOf = resultOf;
    const queue = this.queueFor(this.world.library, parts);
    this.queue = queue;

    if (this.spec.watchesMetrics) {
      queue.heldItems$.subscribe((count) => this.called('heldItems$', `of the queue ${count}`));
    }
    this.source.subscribe({
      complete: () => this.follow('close', queue.close()),
      error: (error) => this.flush.error(error),
    });
  }

  /** Where the queue has no `flushOn`, the schedule's flushes are calls of `flush`. */
  requestFlush() {
    if (this.spec.hasFlushOn) super.requestFlush();
    else if (this.queue) this.follow('flush', this.queue.flush());
  }

  follow(name, result) {
    result.subscribe((counts) =>
      this.called('flushed', `${name} ${fields(counts, ['processed', 'dropped'])}`),
    );
  }

  push(spec) {
    if (!this.queue) return;
    const item = this.arrive(spec);
    // An observer that is a Subscription can leave while it is being subscribed.
    const call = Object.assign(new Subscription(), {
      next: (result) => this.called('next', `call ${item.id}: ${result}`),
      error: (error) => this.called('end', `call ${item.id}: ${describeError(error)}`),
      complete: () => this.called('end', `call ${item.id}`),
    });
    this.calls.push(call);
    this.queue.submit(item).subscribe(call);
  }

  /** `which` counts back from the newest call. */
  withdraw(which) {
    this.calls.at(-1 - which)?.unsubscribe();
  }

  unsubscribe() {
    for (const call of this.calls.splice(0)) call.unsubscribe();
  }

  settle(write, outcome) {
    if (outcome === 'ok') write.subscriber.next('response');
    super.settle(write, outcome);
  }
}
