import { BehaviorSubject, VirtualTimeScheduler } from 'rxjs';

/**
 * Acts out a schedule's commands on virtual time. A subclass brings the `streams`, and a `step`
 * that takes one action and then looks at what came of it.
 */
export class Scene {
  scheduler = new VirtualTimeScheduler();
  pressure = new BehaviorSubject(false);
  /** How many callbacks deep the actions that they take now are. */
  depth = 0;
  healed = false;
  armed = [];

  constructor(bytes) {
    this.bytes = new BehaviorSubject(bytes);
  }

  get now() {
    return this.scheduler.now();
  }

  async play(commands) {
    await this.step(() => this.start());
    for (const command of commands) await this.step(() => this.do(command));
    await this.heal();
    await this.finish();
  }

  start() {
    for (const stream of this.streams) if (!stream.spec.startsLate) stream.start();
  }

  /** Takes the action, if any, that waits for a callback of this name. */
  hook(name) {
    const at = this.armed.findIndex(({ hook }) => hook === name);
    if (at < 0) return;
    this.depth++;
    try {
      this.do(this.armed.splice(at, 1)[0].action);
    } finally {
      this.depth--;
    }
  }

  do(command) {
    const stream = this.streams[command.at % this.streams.length];
    switch (command.type) {
      case 'push':
        // A read can only be answered in a later microtask, so not from inside a callback.
        if (stream.pulls) return this.depth || stream.pendingRead?.();
        return command.items.forEach((item) => stream.push(item));
      case 'settle': {
        const write = stream.running[command.which % stream.running.length];
        return write && stream.settle(write, command.outcome);
      }
      case 'start':
        return stream.start();
      case 'flush':
        return stream.requestFlush();
      case 'wake':
        return stream.wake.next();
      case 'withdraw':
        return stream.withdraw?.(command.which);
      case 'saved':
        return stream.endSave?.(command.fails);
      case 'pause':
        stream.wasPausedWithin ||= this.depth > 0;
        return stream.pause.next(command.value);
      case 'pressure':
        return this.pressure.next(command.value);
      case 'resize':
        return this.bytes.next(command.bytes);
      case 'complete':
        return stream.pulls ? stream.stop.next() : stream.source.complete();
      case 'error':
        return (stream.pulls ? stream.stop : stream.source).error(new Error('planned'));
      case 'unsubscribe':
        return stream.unsubscribe();
      case 'reenter':
        return this.armed.push(command);
      case 'advance':
        return this.advance(command.ms);
    }
  }

  advance(ms) {
    const { scheduler } = this;
    scheduler.maxFrames = this.now + ms;
    scheduler.flush();
    scheduler.frame = scheduler.maxFrames;
  }

  /** Takes every fault away, and lets all that was held up go on. */
  async heal() {
    this.armed = [];
    this.healed = true;
    for (const stream of this.streams) {
      if (stream.saving) await this.step(() => stream.endSave(false));
    }
    await this.step(() => this.pressure.next(false));
    for (const stream of this.streams) {
      await this.step(() => stream.pause.next(false));
      while (stream.running.length) await this.step(() => stream.settle(stream.running[0], 'ok'));
    }
    for (let reader; ;) {
      await this.step(() => this.advance(100));
      if (!(reader = this.streams.find((stream) => stream.pendingRead))) break;
      await this.step(() => reader.pendingRead());
    }
  }

  async finish() {
    for (const stream of this.streams) await this.step(() => stream.source.complete());
  }
}
