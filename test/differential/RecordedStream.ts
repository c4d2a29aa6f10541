import { endWith, finalize, lastValueFrom, tap } from 'rxjs';
import { Actor } from '../model/Actor';

const idsOf = (items) => `[${items.map(({ id }) => id)}]`;
const show = (value) => (Array.isArray(value) ? idsOf(value) : value);
const given = (flag, value) => (flag ? value : undefined);

// Reports are read by name, since a later build may add to them.
const REASONS = ['overload', 'oversize', 'failed', 'cancelled', 'unconfirmed'];
const FLUSH = ['itemCount', 'bytes', 'trigger', 'ageMs', 'latencyMs', 'attempts', 'outcome'];
const COUNTS = ['submitted', 'processed', 'dropped', 'retried', 'heldItems', 'heldBytes'];
const RETRY = ['attempt', 'delayMs', 'itemCount'];
const INPUTS = ['source', 'flushOn', 'pauseWhen', 'stopOn', 'wakeOn'];
const LATENCY = ['count', 'sum', 'max', 'p50', 'p99'];
export const fields = (report, names) => names.map((name) => `${name}=${report[name]}`).join(' ');

/** The class and code, and the message only if the schedule wrote it. */
export function describeError(error) {
  if (!(error instanceof Error)) return String(error);
  const isOurs = ['planned', 'thrown', 'refused'].includes(error.message);
  return `${error.name}(${isOurs ? error.message : (error.code ?? '')})`;
}

/** One operator, with every call that it makes written to the trace. */
export class RecordedStream extends Actor {
  batchIds = [];

  constructor(world, spec, name) {
    super(world, spec);
    this.name = name;
    this.logInUse = world.watch(`${name} in use`, INPUTS);
    this.logCounts = world.watch(name, [...COUNTS, 'collapsed', 'queueDepthHighWatermark']);
    this.logDrops = world.watch(`${name} droppedBy`, REASONS);
    this.logLatency = world.watch(`${name} flushLatencyMs`, LATENCY);
    if (spec.hasMetrics) this.metrics = new world.library.BatchMetrics();
  }

  /** Logs a callback, and takes the action that waits for it. */
  called(hook, detail = '') {
    this.world.log(`${this.name} ${hook} ${detail}`);
    this.world.hook(hook);
  }

  start() {
    if (this.state !== 'unstarted') return;
    this.state = 'live';
    if (this.metrics && this.spec.watchesMetrics) {
      this.metrics.flushes$.subscribe((flush) => this.called('flushes$', fields(flush, FLUSH)));
      this.metrics.idle$.subscribe(() => this.called('idle$'));
      this.metrics.heldItems$.subscribe((count) => this.called('heldItems$', count));
    }
    this.open();
  }

  open() {
    const observer = {
      next() {},
      error: (error) => this.end(describeError(error)),
      complete: () => this.end('complete'),
    };
    this.operate(this.world.library, this.parts())
      .pipe(tap((value) => this.called('next', show(value))))
      .subscribe(Object.assign(this.subscription, observer));
  }

  end(how) {
    this.state = 'ended';
    this.logState();
    this.called('end', how);
  }

  arrive(spec) {
    return { ...spec, ...super.arrive(spec) };
  }

  parts() {
    const { spec, world } = this;
    const sizeOf = ({ id, size, flaw }) => {
      this.called('sizeOf', id);
      if (flaw === 'unmeasurable') throw new Error('planned');
      return size;
    };
    const onDrop = ({ items, reason, error }) =>
      this.called('onDrop', `${idsOf(items)} ${reason} ${describeError(error)}`);
    const onWarning = ({ dropped, totalDropped, droppedBy, error }) => {
      const counts = `${dropped} of ${totalDropped}: ${fields(droppedBy, REASONS)}`;
      this.called('onWarning', `${counts} ${describeError(error)}`);
    };
    const priorityOf = ({ id, priority }) => (this.called('priorityOf', id), priority);

    return {
      budget: spec.hasBudget ? world.budget : given(this.isBuffer, world.bytes),
      pullSource: given(this.pulls, this.pullSource()),
      write: (items, context) => this.write(items, context),
      common: {
        metrics: this.metrics,
        scheduler: world.scheduler,
        warnEveryMs: 25,
        sizeOf: given(spec.hasSizeOf, sizeOf),
        onDrop: given(spec.hasOnDrop, onDrop),
        onWarning: given(spec.hasOnWarning, onWarning),
      },
      batch: { flushOn: given(spec.hasFlushOn, this.flush) },
      delivery: {
        pauseWhen: given(spec.hasPauseWhen, this.pause),
        limiter: world.limiters.filter((_, at) => spec.usesLimiter[at]),
        retry: this.retry(),
        ...given(spec.merge, this.collapsing()),
        ...given(spec.hasPriority && !this.pulls, { priorityOf }),
      },
      pull: this.pulls && { stopOn: this.stopOn(), checkpoint: this.checkpoint() },
    };
  }

  retry() {
    const { spec } = this;
    const shouldRetry = (error) => {
      this.called('shouldRetry', describeError(error));
      return spec.shouldRetry;
    };
    const onRetry = (retry) =>
      this.called('onRetry', `${fields(retry, RETRY)} ${describeError(retry.error)}`);
    return {
      count: spec.retryCount,
      delayMs: 5,
      maxDelayMs: spec.maxDelayMs,
      jitter: spec.jitter,
      maxRejectedInARow: spec.maxRejectedInARow,
      maxThrottledMs: spec.maxThrottledMs,
      shouldRetry: given(spec.shouldRetry !== undefined, shouldRetry),
      onRetry: given(spec.hasOnRetry, onRetry),
      wakeOn: given(spec.hasWakeOn, this.wake),
    };
  }

  collapsing() {
    const combine = (older, newer) => {
      this.called('combine', idsOf([older, newer]));
      if (newer.flaw === 'unmergeable') throw new Error('planned');
      return { ...newer, id: `${older.id}+${newer.id}`, size: older.size + newer.size };
    };
    return {
      collapseBy: ({ id, name }) => (this.called('collapseBy', id), name),
      combine: given(this.spec.merge === 'sum', combine),
    };
  }

  checkpoint() {
    return given(this.spec.hasCheckpoint, {
      positionOf: ({ id }) => (this.called('positionOf', id), id),
      save: (position) => (this.called('save', position), this.beginSave()),
      maxAheadItems: this.spec.maxAheadItems,
    });
  }

  stopOn() {
    if (this.spec.stopOn === 'none') return undefined;
    if (this.spec.stopOn === 'observable') return this.stop;
    const controller = new AbortController();
    const abort = () => controller.abort();
    this.stop.subscribe({ next: abort, error: abort });
    return controller.signal;
  }

  pullSource() {
    const next = () => (this.called('read'), this.read());
    const release = () => (this.called('release'), { done: true });
    const iterable = this.iterableOf({ next, return: release });
    if (this.spec.pullSource === 'iterable') return iterable;
    if (this.spec.pullSource === 'factory') {
      return (signal) => {
        this.called('open');
        signal.addEventListener('abort', () => this.called('source aborted'));
        return iterable;
      };
    }
    const reader = {
      read: async () => next(),
      cancel: async () => release(),
      releaseLock: () => this.called('unlock'),
    };
    return { getReader: () => reader };
  }

  write(items, context) {
    const label = `${idsOf(items)} attempt ${context.attempt}`;
    this.called('write', this.spec.readsContext ? this.readContext(context, label) : label);
    items.forEach(({ flaw }, index) => {
      if (flaw === 'refused') context.reject?.(index, new Error('refused'));
    });

    if (this.spec.writes === 'synchronous') return [`wrote ${label}`];
    const attempt = this.run({ items });
    if (this.spec.writes === 'promise') return lastValueFrom(attempt.pipe(endWith('written')));
    return attempt.pipe(finalize(() => this.called('teardown', label)));
  }

  /** Ids are random, so each is named by the order in which it was first seen. */
  readContext({ batchId, signal }, label) {
    if (!this.batchIds.includes(batchId)) this.batchIds.push(batchId);
    signal.addEventListener('abort', () => {
      // Its action can reach a callback that throws, which from a listener would end the process.
      this.world.logThrown(() => this.called('abort', `${label} ${describeError(signal.reason)}`));
    });
    return `${label} batch ${this.batchIds.indexOf(batchId)}`;
  }

  settle(write, outcome) {
    const isPoisoned = outcome === 'ok' && write.items.some(({ flaw }) => flaw === 'poison');
    this.answer(this.world.library, write, isPoisoned ? 'split' : outcome);
  }

  logState() {
    this.logInUse({
      source: this.source.observed,
      flushOn: this.flush.observed,
      pauseWhen: this.pause.observed,
      stopOn: this.stop.observed,
      wakeOn: this.wake.observed,
    });
    if (!this.metrics) return;
    const counts = this.metrics.snapshot();
    this.logCounts({ collapsed: 0, ...counts });
    this.logDrops(counts.droppedBy);
    this.logLatency(counts.flushLatencyMs);
  }
}
