import { aFunction, aSize, checkOptions, describe as show } from '../../src/base/options';
import { throwing } from '../support/observe';

it.each([
  ['', "''"],
  [12n, '12n'],
  [false, 'false'],
  [Symbol('id'), 'Symbol(id)'],
  [class {}, 'a function'],
  [[1], 'an array'],
  [Object.create(null), 'an object'],
  [{ toString: throwing(new Error('ran')) }, 'an object'],
])('a message shows a value without running its code (%#)', (value, shown) => {
  expect(show(value)).toBe(shown);
});

it('checked options are a copy without those that are undefined', () => {
  const options = { size: 0, callback: undefined };
  expect(checkOptions('caller', options, { size: aSize, callback: aFunction })).toStrictEqual({
    size: 0,
  });
  expect(options).toHaveProperty('callback');
});
