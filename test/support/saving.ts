import { batchMapFrom } from '../../src';

/**
 * Runs `items` with a checkpoint whose positions are the items themselves, and expects `saves`, as
 * `'b@10 d@20'`. `save` gives what each save returns.
 */
export function saving(
  t,
  items,
  write,
  { save, maxAheadItems, positionOf = (item) => item, ...options },
  { saves, ...expected },
) {
  const saved = [];
  const checkpoint = {
    positionOf,
    save: (position) => {
      saved.push(`${position}@${t.now}`);
      return save?.(position);
    },
    maxAheadItems,
  };
  const source = typeof items === 'string' ? t.iterable(items) : items;
  t.flow(batchMapFrom(source, write, t.options({ checkpoint, ...options })), expected);
  return () => expect(saved.join(' ')).toBe(saves);
}
