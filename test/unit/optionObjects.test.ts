import { EMPTY, of, VirtualTimeScheduler } from 'rxjs';
import { batchMapFrom, BatchQueue, RetryableError, waitThenDrop } from '../../src';
import { observe, throwing } from '../support/observe';

const scheduler = new VirtualTimeScheduler();

function run(results$) {
  const seen = observe(results$);
  scheduler.flush();
  return seen;
}

describe('bad options throw at the call', () => {
  const write = () => EMPTY;
  const queue = (options) => new BatchQueue(write, options);
  const pull = (options) => batchMapFrom([], write, options);
  const checkpoint = { positionOf: String, save() {} };

  it.each([
    [/BatchQueue: write must be a function/, () => new BatchQueue()],
    [/unknown option 'whenFailed'/, () => queue({ whenFailed: 'drop' })],
    [/whenOverloaded must be 'drop' or 'dropOldest'/, () => queue({ whenOverloaded: 'error' })],
    [/resultOf must be a function/, () => queue({ resultOf: 'id' })],
    [/BatchQueue: maxItems must be/, () => queue({ maxItems: 0 })],
    [/BatchQueue: retry.count must be/, () => queue({ retry: { count: -1 } })],
    [/BatchQueue: combine needs collapseBy/, () => queue({ combine: String })],
    [/priorityOf must be a function/, () => queue({ priorityOf: 1 })],
    [/collapseBy must be a function/, () => pull({ collapseBy: 'id' })],
    [/unknown option 'priorityOf'/, () => pull({ priorityOf: Number })],
    [/whenOverloaded must be/, () => waitThenDrop(write, { whenOverloaded: 'wait' })],
    [/ordered cannot be given with key/, () => pull({ ordered: true, key: String })],
    [/checkpoint.save must be a function/, () => pull({ checkpoint: { positionOf: String } })],
    [/checkpoint.positionOf must be/, () => pull({ checkpoint: { save: String } })],
    [
      /checkpoint.maxAheadItems must be/,
      () => pull({ checkpoint: { ...checkpoint, maxAheadItems: 0 } }),
    ],
    [/retry.maxRejectedInARow must be/, () => pull({ retry: { maxRejectedInARow: 0.5 } })],
    [/retry.maxThrottledMs must be/, () => pull({ retry: { maxThrottledMs: NaN } })],
    [/retry.wakeOn must be/, () => pull({ retry: { wakeOn: () => {} } })],
    [/retry.onRetry must be/, () => pull({ retry: { onRetry: true } })],
    [/split must be true or false/, () => new RetryableError('', { split: 1 })],
  ])('%s', (message, call) => {
    expect(call).toThrow(message);
  });
});

describe('options that are an instance of a class', () => {
  class Retry {
    #count = 1;
    get count() {
      return this.#count;
    }
    shouldRetry() {
      return this.#count > 0;
    }
  }
  class Limits {
    #bytes = 5;
    get maxBytes() {
      return 2 * this.#bytes;
    }
    sizeOf() {
      return this.#bytes;
    }
  }
  class Options extends Limits {
    retry = new Retry();
    get scheduler() {
      return scheduler;
    }
  }

  it('have their getters read, inherited ones too, and their methods keep this', () => {
    const write = jest.fn((items) => of(items.join(''))).mockImplementationOnce(throwing('no'));
    expect(run(batchMapFrom('abc', write, new Options())).values).toEqual(['ab', 'c']);
  });

  it('serve a queue and a checkpoint too', () => {
    class Progress {
      saved = [];
      positionOf = String;
      save(position) {
        this.saved.push(position);
      }
    }
    class QueueOptions extends Options {
      #suffix = '!';
      resultOf(_, item) {
        return item + this.#suffix;
      }
    }
    const checkpoint = new Progress();
    run(batchMapFrom('ab', () => EMPTY, { checkpoint }));
    const { values } = run(new BatchQueue(() => of(1), new QueueOptions()).submit('a'));
    expect([checkpoint.saved, values]).toEqual([['b'], ['a!']]);
  });

  it('may also be inherited from a plain object', () => {
    const inherited = Object.create({ maxItems: 2 });
    expect(run(batchMapFrom('abc', (items) => [items.length], inherited)).values).toEqual([2, 1]);
  });

  it('are checked as any others', () => {
    class Bad {
      get maxItems() {
        return 0;
      }
    }
    expect(() => batchMapFrom([], () => EMPTY, new Bad())).toThrow(/maxItems must be/);
  });
});
