import { dropUnheld } from './dropUnheld';
import { Subject, takeUntil, type Observable } from 'rxjs';
import { BatchingError } from '../base/errors';
import { check, type Rule } from '../base/options';
import type { Failure } from '../base/Run';
import { measure, refuse } from '../batching/screen';
import type { Sender } from '../delivery/Sender';
import type { Drop } from '../metrics/reports';
import { toLine } from './format';
import { Grouper, type Group, type GroupListener } from './Grouper';
import { NAME, type OutboxSettings } from './options';

const aString: Rule = { accepts: 'a string', test: (value) => typeof value === 'string' };

/** These are called from the delivery's loop. */
export interface EntranceListener<T> {
  onGroup(group: Group<T>): void;
  /** No more items will be taken. */
  onEntranceShut(): void;
}

/** Takes the source's items, as far as a group that is ready to be committed. */
export class Entrance<T> implements GroupListener<T> {
  readonly #grouper: Grouper<T>;
  readonly #shut = new Subject<void>();
  /** When `shut` it takes no more items; when `empty`, all that it took are stored or dropped. */
  #state: 'open' | 'shut' | 'empty' = 'open';
  #failure: Failure | undefined;

  constructor(
    private readonly delivery: Sender<T>,
    private readonly settings: OutboxSettings<T>,
    private readonly listener: EntranceListener<T>,
  ) {
    this.#grouper = new Grouper(settings, this);
    this.#grouper.start();
  }

  get isEmpty(): boolean {
    return this.#state === 'empty';
  }

  /** The source's error, or the first that counts as it. */
  get failure(): Failure | undefined {
    return this.#failure;
  }

  follow(source: Observable<T>): void {
    if (this.#state !== 'open') return;
    const loop = this.delivery;
    source.pipe(takeUntil(this.#shut)).subscribe({
      next: (item) => this.#receive(item),
      error: (error: unknown) => loop.signal(() => this.shut({ error })),
      complete: () => loop.signal(() => this.shut()),
    });
  }

  flush(): void {
    this.#grouper.flush();
  }

  /** Stops the source, and gives the open group its last commit. */
  shut(failure?: Failure): void {
    this.#failure ??= failure;
    if (this.#state !== 'open') return;
    this.#state = 'shut';
    this.delivery.releaseSource(() => this.#shut.next());
    this.delivery.call(() => this.#grouper.end());
    this.listener.onEntranceShut();
  }

  /** Drops items that found no room, in memory or in the store, and applies `whenOverloaded`. */
  refuse(items: T[]): void {
    const { options, delivery } = this.settings;
    let error;
    if (options.whenOverloaded === 'error') {
      const message = `${NAME}: no room for an item within ${delivery.waitMs} ms; the store is full or behind`;
      error = new BatchingError('overload', message);
      this.shut({ error });
    }
    dropUnheld(this.delivery, items, { outcome: 'overload', error });
  }

  onGroup(group: Group<T>): void {
    this.delivery.signal(() => this.listener.onGroup(group));
  }

  onUngrouped({ items, reason, error }: Drop<T>): void {
    const loop = this.delivery;
    loop.signal(() => {
      if (reason === 'overload') this.refuse(items);
      else dropUnheld(this.delivery, items, { outcome: reason, error });
    });
  }

  onGroupsEnded(failure?: Failure): void {
    this.delivery.signal(() => {
      this.shut(failure);
      this.#state = 'empty';
    });
  }

  #receive(item: T): void {
    const stage = this.delivery;
    const { serialize, delivery } = this.settings;
    const { maxItemBytes } = delivery;
    stage.submit();
    // What `whenOversize` refuses must not be stored, or every start would meet it again.
    const size = maxItemBytes < Infinity ? measure(stage, item) : 0;
    if (typeof size !== 'number' || size > maxItemBytes) {
      return stage.signal(() => {
        stage.hold(1);
        refuse(stage, item, size);
      });
    }
    let text;
    try {
      text = serialize(item);
      check(NAME, 'the result of serialize', text, aString);
    } catch (error) {
      return stage.signal(() => dropUnheld(stage, [item], { outcome: 'failed', error }));
    }
    this.#grouper.push(item, toLine(text));
    if (stage.hasNews) stage.drain();
  }
}
