import { rebalanceSpans } from '../../src/spread';

const span = (start, end) => ({ start, end });
const part = (rangeCount, ...spans) => ({ rangeCount, spans: spans.map(([a, b]) => span(a, b)) });

/** One range a key. */
function* units({ start, end }) {
  for (let key = start; key < end; key++) yield span(key, key + 1);
}
const among =
  (...ranges) =>
  ({ start, end }) =>
    ranges.filter(([a, b]) => a < end && b > start).map(([a, b]) => span(a, b));
const even = (partitions, rangesOf = units, more = {}) =>
  rebalanceSpans(partitions, { rangesOf, sensitivity: 0, ...more });

describe('who gives and who receives', () => {
  test('the surplus leaves from the front, and the last of equal receivers fills first', () => {
    expect(even([part(7, [0, 7]), part(1, [7, 8]), part(1, [8, 9])])).toEqual([
      part(3, [4, 7]),
      part(3, [2, 4], [7, 8]),
      part(3, [0, 2], [8, 9]),
    ]);
  });

  test('the largest gives first, to the smallest, and one at the target is left alone', () => {
    expect(
      even([part(0), part(5, [0, 5]), part(2, [5, 7]), part(9, [10, 19]), part(4, [20, 24])]),
    ).toEqual([
      part(4, [10, 14]),
      part(4, [1, 5]),
      part(4, [0, 1], [5, 7], [14, 15]),
      part(4, [15, 19]),
      part(4, [20, 24]),
    ]);
  });

  test('the first of equal givers gives first', () => {
    expect(even([part(2, [0, 2]), part(2, [2, 4]), part(0), part(0)]).slice(2)).toEqual([
      part(1, [2, 3]),
      part(1, [0, 1]),
    ]);
  });

  test('the front is the lowest keys, in whatever order the spans were given', () => {
    expect(even([part(6, [20, 22], [0, 2], [10, 12]), part(0)])).toEqual([
      part(3, [11, 12], [20, 22]),
      part(3, [0, 2], [10, 11]),
    ]);
  });

  test.each([
    [undefined, 200, 105],
    [0, 201, 101],
    [0.1, 100, 55],
    [0.68, 75, 63],
    [0.001, 100, 51],
    [1, 100, 100],
  ])('sensitivity %s leaves the larger of two with %d ranges %d', (sensitivity, total, target) => {
    const [larger] = even([part(total, [0, total]), part(0)], units, { sensitivity });
    expect(larger.rangeCount).toBe(target);
  });

  test('balanced partitions are only tidied, without a look at any range', () => {
    const rangesOf = jest.fn();
    expect(even([part(3, [2, 3], [7, 7], [0, 2]), part(3, [6, 9])], rangesOf)).toEqual([
      part(3, [0, 3]),
      part(3, [6, 9]),
    ]);
    expect(rangesOf).not.toHaveBeenCalled();
  });

  test('no partitions, or empty ones, come back as they are', () => {
    expect(even([])).toEqual([]);
    expect(even([part(0), part(0, [0, 5])])).toEqual([part(0), part(0, [0, 5])]);
  });

  test("the caller's own fields are kept", () => {
    const [a, b] = even([
      { ...part(2, [0, 2]), host: 'a' },
      { ...part(0), host: 'b' },
    ]);
    expect([a.host, b.host]).toEqual(['a', 'b']);
  });
});

describe('ranges that do not line up with spans', () => {
  test('a range is clipped to its span at both ends', () => {
    const rangesOf = among([0, 10], [20, 25], [25, 30]);
    expect(even([part(3, [3, 6], [20, 30]), part(0)], rangesOf)).toEqual([
      part(2, [20, 30]),
      part(1, [3, 6]),
    ]);
  });

  test('a range counts once when it rejoins its lower part', () => {
    const rangesOf = among([0, 10], [10, 20], [20, 30]);
    expect(even([part(1, [0, 5]), part(3, [5, 30])], rangesOf)).toEqual([
      part(1, [0, 10]),
      part(2, [10, 30]),
    ]);
  });

  test('a range counts once when it rejoins its upper part', () => {
    const rangesOf = among([0, 10], [10, 20], [20, 30]);
    expect(even([part(1, [5, 10]), part(3, [0, 5], [10, 30])], rangesOf)).toEqual([
      part(1, [0, 10]),
      part(2, [10, 30]),
    ]);
  });

  test('a range across two touching spans of one partition moves whole', () => {
    expect(even([part(2, [0, 5], [5, 20]), part(0)], among([0, 10], [10, 20]))).toEqual([
      part(1, [10, 20]),
      part(1, [0, 10]),
    ]);
  });

  test('keys outside every range go with the next range of their span, or else stay', () => {
    const rangesOf = among([12, 14], [22, 24], [26, 27], [28, 29]);
    expect(even([part(4, [0, 5], [10, 15], [20, 30]), part(0)], rangesOf)).toEqual([
      part(2, [0, 5], [14, 15], [24, 30]),
      part(2, [10, 14], [20, 24]),
    ]);
  });
});

describe('keys', () => {
  test.each([
    ['strings', ['', 'B', 'a'], undefined],
    ['bigints too large for a number', [2n ** 64n, 2n ** 64n + 1n, 2n ** 64n + 2n], undefined],
    ['bigints between infinities', [-Infinity, 0n, Infinity], undefined],
    ['dates, given compare', [new Date(1), new Date(2), new Date(3)], (a, b) => a - b],
    ['in falling order, given compare', [3, 2, 1], (a, b) => b - a],
  ])('may be %s', (_, [a, b, c], compare) => {
    expect(even([part(2, [a, c]), part(0)], () => [span(a, b), span(b, c)], { compare })).toEqual([
      part(1, [b, c]),
      part(1, [a, b]),
    ]);
  });

  test.each([
    [0, '9', "0 and '9'"],
    ['0', 9, "'0' and 9"],
    [NaN, 1, 'NaN and 1'],
    [0, undefined, '0 and undefined'],
    [new Date(1), new Date(2), 'an object and an object'],
  ])('%p and %p are refused without compare', (start, end, shown) => {
    expect(() => even([part(1, [start, end])])).toThrow(
      `rebalanceSpans: cannot order the keys ${shown}; use numbers and bigints, or strings, or give compare`,
    );
  });

  test.each([false, NaN, 1n])('a compare that answers %p is refused', (answer) => {
    expect(() => even([part(1, [0, 1])], units, { compare: () => answer })).toThrow(
      `rebalanceSpans: compare(0, 1) must be a number; got ${answer}`,
    );
  });
});

describe('rangesOf', () => {
  test('is closed as soon as the surplus has moved', () => {
    const seen = [];
    even([part(4, [0, 4]), part(0)], function* (asked) {
      try {
        for (const range of units(asked)) yield (seen.push(range.start), range);
      } finally {
        seen.push('closed');
      }
    });
    expect(seen).toEqual([0, 1, 'closed']);
  });

  test('may use up the span it is given, and yield one object again and again', () => {
    function* rangesOf(asked) {
      const range = {};
      while (asked.start < asked.end) yield Object.assign(range, span(asked.start, ++asked.start));
    }
    expect(even([part(6, [0, 6]), part(0)], rangesOf)).toEqual([part(3, [3, 6]), part(3, [0, 3])]);
  });

  test.each([
    [[span(3, 3)], 'gave [3, 3), which holds no key'],
    [[span(4, 3)], 'gave [4, 3), which holds no key'],
    [[span(-5, 0)], 'gave [-5, 0), which lies outside the span'],
    [[span(10, 11)], 'gave [10, 11), which lies outside the span'],
    [[span(4, 6), span(0, 2)], 'gave [0, 2), which does not follow [4, 6)'],
    [[span(0, 3), span(2, 5)], 'gave [2, 5), which does not follow [0, 3)'],
    [undefined, 'must be a synchronous iterable; got undefined'],
    [Promise.resolve([]), 'must be a synchronous iterable; got an object'],
  ])('may not give %j', (ranges, message) => {
    expect(() => even([part(10, [0, 10]), part(0)], () => ranges)).toThrow(
      `rebalanceSpans: rangesOf([0, 10)) ${message}`,
    );
  });

  test('may not give bare keys', () => {
    expect(() => even([part(10, [0, 10]), part(0)], () => [7])).toThrow(
      'rebalanceSpans: each of rangesOf([0, 10)) must be a { start, end }; got 7',
    );
  });
});

describe('a missing count', () => {
  test.each([undefined, null])('(%p) warns, and returns unchanged copies', (missing) => {
    const onWarning = jest.fn();
    const given = [part(missing), part(9, [5, 9], [0, 5])];
    const result = even(given, units, { onWarning });
    expect(result).toStrictEqual(given);
    expect(result[1].spans[0]).not.toBe(given[1].spans[0]);
    expect(onWarning.mock.calls).toEqual([
      [{ message: 'rebalanceSpans: partitions[0] has no rangeCount; nothing moved' }],
    ]);
  });

  test('warns on the console by default', () => {
    const warn = jest.spyOn(console, 'warn').mockImplementation();
    even([part(0), { spans: [] }]);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('partitions[1] has no rangeCount')]]);
  });
});

test.each([
  ['no array', {}, 'partitions must be an array; got an object'],
  ['a null partition', [null], 'partitions[0] must be an object; got null'],
  ['no spans', [{ rangeCount: 1 }], 'partitions[0].spans must be an array; got undefined'],
  ['a null span', [{ spans: [null] }], 'partitions[0].spans[0] must be a { start, end }; got null'],
  ['half a span', [{ spans: [{ start: 0 }] }], 'partitions[0].spans[0] must be a { start, end }'],
  ['a negative count', [part(-1)], 'partitions[0].rangeCount must be an integer, 0 or more'],
  [
    'a count as text',
    [part('1')],
    "partitions[0].rangeCount must be an integer, 0 or more; got '1'",
  ],
  [
    'an inverted span',
    [part(1, [0, 1], [5, 2])],
    'partitions[0].spans[1] [5, 2) ends before it starts',
  ],
  [
    'an overlap within a partition',
    [part(1, [0, 5], [4, 6])],
    'partitions[0].spans[0] [0, 5) overlaps partitions[0].spans[1] [4, 6)',
  ],
  [
    'an overlap between partitions',
    [part(1, [3, 4]), part(null, [0, 9])],
    'partitions[1].spans[0] [0, 9) overlaps partitions[0].spans[0] [3, 4)',
  ],
  [
    'a count without keys',
    [part(1, [0, 1]), part(1, [4, 4])],
    'partitions[1].rangeCount is 1, but its spans hold 0',
  ],
  [
    'too few ranges to give',
    [part(0), part(10, [0, 3])],
    'partitions[1].rangeCount is 10, but its spans hold 3',
  ],
  [
    'too few ranges to keep',
    [part(10, [0, 5]), part(0)],
    'partitions[0].rangeCount is 10, but its spans hold 5',
  ],
])('input with %s is refused', (_, partitions, message) => {
  expect(() => even(partitions)).toThrow(`rebalanceSpans: ${message}`);
});

test.each([
  [undefined, 'rangesOf must be a function; got undefined'],
  [{ rangesOf: units, sensitivity: -0.1 }, 'sensitivity must be a finite number, 0 or more'],
  [{ rangesOf: units, compare: 1 }, 'compare must be a function; got 1'],
  [{ rangesOf: units, onWarning: 1 }, 'onWarning must be a function; got 1'],
  [{ rangesOf: units, target: 1 }, "unknown option 'target'"],
])('the options %j are refused', (options, message) => {
  expect(() => rebalanceSpans([], options)).toThrow(`rebalanceSpans: ${message}`);
});
