import { BehaviorSubject, Observable, Subject, Subscription } from 'rxjs';

const only = (from, names) =>
  Object.fromEntries(names.split(' ').map((name) => [name, from[name]]));

/** Whether a partial failure names the item at this index. */
export const isRefused = (at) => at % 2 === 1;

/** The options of the `RetryableError` for each outcome that is one. `some` names `indexes`. */
export const FAILURES = {
  retry: {},
  later: { afterMs: 12 },
  partial: { some: true },
  split: { split: true },
  splitSome: { split: true, some: true },
  throttled: { throttled: true },
  throttledFor: { throttled: true, afterMs: 12 },
};

/** The source, the sink and the controls around one operator of a schedule. */
export class Actor {
  source = new Subject();
  flush = new Subject();
  stop = new Subject();
  wake = new Subject();
  pause = new BehaviorSubject(false);
  subscription = new Subscription();
  state = 'unstarted';
  arrived = 0;
  attempts = 0;
  running = [];
  pendingRead;
  saving;

  constructor(world, spec) {
    this.world = world;
    this.spec = spec;
    this.pulls = spec.kind.startsWith('pull');
    this.isBuffer = /buffer/i.test(spec.kind);
    this.keyed = spec.keyed && !this.isBuffer;
    this.unread = [...spec.items];
  }

  unsubscribe() {
    if (this.state !== 'live') return;
    this.state = 'left';
    this.subscription.unsubscribe();
  }

  requestFlush() {
    this.flush.next();
  }

  push(spec) {
    if (this.source.observed) this.source.next(this.arrive(spec));
  }

  arrive({ size, key }) {
    return { id: this.arrived++, size, key: this.keyed ? key : 0, at: this.world.now, tries: 0 };
  }

  /** The spec's plain options in groups, each joined by those that are given here. */
  groupOptions({ budget, common, ...more }) {
    const { spec, world } = this;
    const batch = {
      ...only(spec, 'maxBytes maxItems maxAgeMs itemOverheadBytes batchOverheadBytes whenOversize'),
      ...common,
      ...more.batch,
    };
    const waiting = only(spec, 'waitMs maxWaitingItems');
    const delivery = {
      ...only(spec, 'concurrency maxQueuedItems whenFailed timeoutMs graceMs'),
      budget,
      retry: { count: spec.retryCount, delayMs: 5, jitter: 0 },
      key: this.keyed ? (item) => (world.hook('key'), item.key) : undefined,
      ...common,
      ...more.delivery,
    };
    return { batch, waiting, delivery };
  }

  queueFor({ BatchQueue }, { write, ...parts }) {
    const { batch, waiting, delivery } = this.groupOptions(parts);
    delete delivery.whenFailed;
    const whenOverloaded = this.spec.whenOverloaded.replace('error', 'drop');
    return new BatchQueue(write, { ...delivery, ...waiting, ...batch, whenOverloaded });
  }

  /** The operator that the spec names. */
  operate(library, { source = this.source, pullSource, write, ...parts }) {
    const { spec } = this;
    const { budget } = parts;
    const { batch, waiting, delivery } = this.groupOptions(parts);
    const { whenOverloaded } = spec;

    switch (spec.kind) {
      case 'buffer':
        return source.pipe(library.bufferTimeOrSize(batch));
      case 'byteBuffer': {
        const { maxBytes = 25, ...rest } = batch;
        return source.pipe(library.bufferByBytes(maxBytes, rest));
      }
      case 'pooledBuffer':
        return source.pipe(library.budgetedBuffer(budget, batch));
      case 'waitThenDrop': {
        const writeOne = (item, context) => write([item], context);
        return source.pipe(
          library.waitThenDrop(writeOne, { ...delivery, ...waiting, whenOverloaded }),
        );
      }
      case 'batchMap':
        return source.pipe(
          library.batchMap(write, { ...delivery, ...waiting, ...batch, whenOverloaded }),
        );
      default:
        return library.batchMapFrom(pullSource, write, { ...delivery, ...batch, ...parts.pull });
    }
  }

  iterableOf(iterator) {
    return { [this.spec.kind === 'pull' ? Symbol.iterator : Symbol.asyncIterator]: () => iterator };
  }

  /** An iterator's next result. An async one waits until `pendingRead` is called. */
  read() {
    const result = () =>
      this.unread.length ? { value: this.arrive(this.unread.shift()) } : { done: true };
    if (this.spec.kind === 'pull') return result();
    return new Promise((resolve) => {
      this.pendingRead = () => {
        this.pendingRead = undefined;
        resolve(result());
      };
    });
  }

  /** One attempt, which runs until `settle` ends it. */
  run(write) {
    const { spec, world } = this;
    const atOnce = world.healed ? 'ok' : spec.atOnce[this.attempts++ % spec.atOnce.length];
    return new Observable((subscriber) => {
      write.subscriber = subscriber;
      this.running.push(write);
      subscriber.add(() => this.forget(write));
      if (atOnce) this.settle(write, atOnce);
    });
  }

  /** What `save` returns. Unless it is done at once, it runs until `endSave`. */
  beginSave() {
    if (this.spec.savesAtOnce || this.world.healed) return undefined;
    return new Observable((subscriber) => {
      this.saving = subscriber;
      return () => this.saving === subscriber && (this.saving = undefined);
    });
  }

  endSave(fails) {
    const { saving } = this;
    this.saving = undefined;
    if (fails) saving?.error(new Error('planned'));
    else saving?.complete();
  }

  forget(write) {
    this.running = this.running.filter((other) => other !== write);
  }

  answer({ RetryableError }, write, outcome) {
    const { items, subscriber } = write;
    if (outcome === 'emit') return subscriber.next('progress');
    this.forget(write);
    if (outcome === 'ok') return subscriber.complete();
    if (outcome === 'fatal') return subscriber.error(new Error('planned'));
    const { some, ...options } = FAILURES[outcome];
    const indexes = some && [...items.keys()].filter(isRefused);
    subscriber.error(new RetryableError('planned', { ...options, indexes }));
  }
}
