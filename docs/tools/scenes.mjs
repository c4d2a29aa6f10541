// What each picture plays. Only the inputs are written here: the outputs are recorded from the
// built library. An item is its letter four times over, and so takes 4 bytes.
import { map, timer } from 'rxjs';
import {
  batchMap,
  batchMapFrom,
  budgetedBuffer,
  bufferByBytes,
  bufferTimeOrSize,
  RetryableError,
  waitThenDrop,
} from 'rxjs-batching';

/** Each scene returns its result. `show` prints a call between the rows above and below it. */
export const scenes = {
  bufferByBytes: ({ source, show }) =>
    source('-a--b--c--d--e--|').pipe(bufferByBytes(...show('bufferByBytes', 10))),

  bufferTimeOrSize: ({ source, show }) =>
    source('-a-b------cde-f-|').pipe(
      bufferTimeOrSize(...show('bufferTimeOrSize', { maxAgeMs: 5, maxItems: 3 })),
    ),

  budgetedBuffer({ input, source, show }) {
    const budget$ = input('budget$', 'x-------y--------', { x: 12, y: 5 });
    const source$ = source('-abc-de---f--g--|');
    show('budgetedBuffer', 'budget$');
    return source$.pipe(budgetedBuffer(budget$));
  },

  waitThenDrop({ source, show, writer, row }) {
    const source$ = source('-abc-d---------|');
    const [, options] = show('waitThenDrop', 'write', { maxQueuedItems: 1, waitMs: 1 });
    const write = writer(4);
    const drops = row('onDrop', 'drop');
    const onDrop = ({ items }) => drops(items);
    return source$.pipe(waitThenDrop(write, { ...options, onDrop, onWarning() {} }));
  },

  batchMap({ source, show, writer }) {
    const source$ = source('-ab-c-d-e-|');
    const [, options] = show('batchMap', 'write', { maxAgeMs: 2, whenOverloaded: 'drop' });
    return source$.pipe(batchMap(writer(6), options));
  },

  batchMapFrom({ show, writer, row }) {
    const reads = row('read', 'item');
    function* items() {
      for (const letter of 'abcdefg') {
        reads(letter);
        yield letter.repeat(4);
      }
    }
    const [, , options] = show('batchMapFrom', 'items', 'write', { maxItems: 2 });
    return batchMapFrom(items, writer(4), options);
  },

  retry({ source, show, row }) {
    const source$ = source('-abcd|');
    const [, options] = show('batchMap', 'write', {
      maxItems: 3,
      retry: { delayMs: 3, jitter: 0 },
      whenOverloaded: 'drop',
    });
    const starts = row('write starts', 'write');
    const refusals = row('to retry', 'drop');
    const write = (items) => {
      starts(items);
      const answer = () => {
        if (items.length < 3) return items;
        refusals(items[1]);
        throw new RetryableError('throttled', { indexes: [1] });
      };
      return timer(3).pipe(map(answer));
    };
    return source$.pipe(batchMap(write, options));
  },
};
