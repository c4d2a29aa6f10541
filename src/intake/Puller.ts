import type { Subscriber } from 'rxjs';
import { refuse } from '../batching/screen';
import { Admission } from '../delivery/Admission';
import { Sender, type Client } from '../delivery/Sender';
import type { SenderSettings } from '../delivery/settings';
import { Checkpoint, type CheckpointSettings } from './Checkpoint';
import { Pace } from './Pace';
import { openReader, type PullSource, type Reader } from './Reader';
import { whenStopped, type Stop } from './stopOn';

export interface PullSettings<T> {
  readonly source: PullSource<T>;
  readonly stopOn: Stop | undefined;
  readonly checkpoint: CheckpointSettings<T> | undefined;
}

/** Takes items from a source that can wait: it reads only while there is room, and admits them all. */
export class Puller<T> implements Client<T> {
  readonly #sender: Sender<T>;
  readonly #admission: Admission<T>;
  readonly #pace: Pace<T>;
  readonly #checkpoint: Checkpoint<T> | undefined;
  #reader: Reader | undefined;
  #controller: AbortController | undefined;
  #isReadPending = false;
  #isExhausted = false;

  constructor(
    subscriber: Subscriber<unknown>,
    settings: SenderSettings<T>,
    private readonly pull: PullSettings<T>,
  ) {
    const sender = new Sender(subscriber, settings, this);
    this.#sender = sender;
    this.#admission = new Admission(sender);
    this.#pace = new Pace(sender, this.#admission);
    this.#checkpoint = pull.checkpoint && new Checkpoint(sender, pull.checkpoint);
    subscriber.add(sender);
  }

  get isBusy(): boolean {
    return this.#checkpoint?.isBusy ?? false;
  }

  start(): void {
    this.#sender.connect(() => this.#open(this.pull));
  }

  onIdle(): void {
    const reader = this.#reader;
    if (!reader) return;
    if (!reader.isAsync) this.#readSync(reader);
    else if (!this.#isReadPending && this.#mayRead()) this.#readAsync();
  }

  onEnd(): void {
    const sender = this.#sender;
    this.#pace.stop();
    sender.call(() => this.#release());
    sender.call(() => this.#controller?.abort());
    this.#checkpoint?.advanceSoon();
  }

  onGraceOver(): void {
    this.#checkpoint?.onGraceOver();
  }

  onClose(): void {
    this.#checkpoint?.onClose();
  }

  #open({ source, stopOn }: PullSettings<T>): void {
    const sender = this.#sender;
    if (stopOn) sender.listen(whenStopped(stopOn), () => sender.complete());
    try {
      const opened =
        typeof source === 'function'
          ? source((this.#controller = new AbortController()).signal)
          : source;
      this.#reader = openReader(sender.settings.name, opened, opened !== source);
    } catch (error) {
      sender.end({ error });
    }
  }

  #release(): void {
    try {
      this.#reader?.release(this.#isExhausted);
    } catch (error) {
      // A source that fails to stop midway is like any callback that throws.
      if (!this.#isExhausted) throw error;
      this.#sender.end({ error });
    }
  }

  #readSync({ iterator }: Reader): void {
    const sender = this.#sender;
    try {
      while (!sender.hasNews && this.#mayRead()) this.#take(iterator.next());
    } catch (error) {
      sender.end({ error });
    }
  }

  /** With callbacks, because resuming an async function would add a tenth to each item's time. */
  #readAsync(): void {
    this.#isReadPending = true;
    try {
      Promise.resolve(this.#reader?.iterator.next()).then(this.#onRead, this.#onReadFailed);
    } catch (error) {
      this.#onReadFailed(error);
    }
  }

  /** This runs in a microtask, so the loop is not running. */
  readonly #onRead = (result: unknown): void => {
    const sender = this.#sender;
    sender.tryEnter();
    try {
      this.#take(result);
    } catch (error) {
      sender.end({ error });
    }
    sender.leave();
    if (sender.isOpen && this.#mayRead()) this.#readAsync();
    else this.#pauseReading();
  };

  readonly #onReadFailed = (error: unknown): void => {
    // Releasing a source often fails its pending read, which is no news.
    if (this.#sender.isOpen) this.#sender.fail(error);
    this.#pauseReading();
  };

  #pauseReading(): void {
    this.#isReadPending = false;
    this.#sender.drain();
  }

  #mayRead(): boolean {
    if (!this.#checkpoint?.isFull) return this.#pace.mayRead();
    this.#sender.lanes.markAllDue('budget');
    return false;
  }

  #take(result: unknown): void {
    const sender = this.#sender;
    const { done, value } = result as IteratorResult<T, undefined>;
    if (done) {
      this.#isExhausted = true;
      if (this.#checkpoint) this.#checkpoint.isExhausted = true;
      return sender.end();
    }
    sender.submit();
    let ack;
    try {
      ack = this.#checkpoint?.ackFor(value);
    } catch (error) {
      sender.hold(1);
      return refuse(sender, value, { error });
    }
    this.#pace.onRead(this.#admission.offer(value, ack));
  }
}
