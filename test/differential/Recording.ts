import { config } from 'rxjs';
import { timeoutProvider } from 'rxjs/internal/scheduler/timeoutProvider';
import { Scene } from '../model/Scene';
import { RecordedQueue } from './RecordedQueue';
import { describeError, RecordedStream } from './RecordedStream';

let current;

/** Sends what the library says to the whole process into the trace, and fixes the jitter. */
export function captureGlobals() {
  timeoutProvider.delegate = { setTimeout: (report) => report(), clearTimeout() {} };
  config.onUnhandledError = (error) => current.log(`unhandled ${describeError(error)}`);
  process.on('unhandledRejection', (error) => current.log(`rejected ${describeError(error)}`));
  console.warn = (message) => current.log(`console.warn ${message}`);
  Math.random = () => 0.75;
}

/** Plays a schedule through one build, and returns a line for each thing seen from outside. */
export async function record(library, schedule) {
  current = new Recording(library, schedule);
  await current.play(schedule.commands).catch((error) => current.log(`stopped: ${error}`));
  return current.trace;
}

/** Far more than any schedule needs: a build that gets here would never stop. */
const MAX_STEPS = 5000;

class Recording extends Scene {
  trace = [];
  steps = 0;
  logBudget = this.watch('budget', ['bytes', 'heldBytes', 'slots', 'streamBytes', 'underPressure']);
  logInUse = this.watch('in use', ['timers', 'bytes', 'pressure']);

  constructor(library, { bytes, budgetOptions, watchesBudget, limiters, streams }) {
    super(bytes);
    this.library = library;
    this.budget = new library.MemoryBudget({
      bytes: this.bytes,
      pressure: this.pressure,
      yieldEveryBytes: 1024,
      ...budgetOptions,
    });
    if (watchesBudget) {
      this.budget.streamBytes$.subscribe((share) => this.called('streamBytes$', share));
    }
    this.limiters = limiters.map((spec, at) => this.limiterFor(spec, `limiter ${at}`));
    this.streams = streams.map((spec, at) => {
      const Recorded = spec.kind === 'queue' ? RecordedQueue : RecordedStream;
      return new Recorded(this, spec, `stream ${at}`);
    });
  }

  limiterFor(spec, name) {
    const options = { ...spec, scheduler: this.scheduler };
    if (!spec.max) return new this.library.RateLimiter(options);
    const limiter = new this.library.AdaptiveLimiter(options);
    limiter.limit$.subscribe((limit) => this.called('limit$', `of ${name} ${limit}`));
    return limiter;
  }

  called(hook, detail) {
    this.log(`${hook} ${detail}`);
    this.hook(hook);
  }

  /** Takes a slot of the budget by hand, or gives it back. */
  toggleGuest() {
    const { guest } = this;
    this.guest = undefined;
    if (guest) guest.unsubscribe();
    else this.guest = this.budget.join();
  }

  async finish() {
    await super.finish();
    // For what limiters still hold back.
    await this.step(() => this.advance(10_000));
  }

  log(line) {
    this.trace.push(`${this.now} ms: ${line}`);
  }

  logThrown(action) {
    try {
      action();
    } catch (error) {
      this.log(`threw ${describeError(error)}`);
    }
  }

  /** Returns a function that logs those fields of a state that have changed since its last call. */
  watch(label, names) {
    const last = [];
    return (state) => {
      names.forEach((name, at) => {
        if (!Object.is(state[name], last[at])) this.log(`${label} ${name}=${state[name]}`);
        last[at] = state[name];
      });
    };
  }

  do(command) {
    this.log(`> ${command.type} at ${command.at % this.streams.length}`);
    if (command.type === 'throw') throw new Error('thrown');
    if (command.type === 'together') command.actions.forEach((action) => this.do(action));
    else if (command.type === 'join') this.toggleGuest();
    else super.do(command);
  }

  async step(action) {
    if (++this.steps > MAX_STEPS) throw new Error(`No end after ${MAX_STEPS} steps`);
    this.logThrown(action);
    this.log('returned');
    // A whole turn, so that it does not matter how many microtasks a build takes.
    await new Promise(setImmediate);

    this.logBudget(this.budget.snapshot());
    this.logInUse({
      timers: this.scheduler.actions.length,
      bytes: this.bytes.observed,
      pressure: this.pressure.observed,
    });
    for (const stream of this.streams) stream.logState();
  }
}
