import { runInNewContext } from 'node:vm';
import { heapBytes } from '../../src';

const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));

describe('heapBytes', () => {
  it.each([undefined, null, true, 0, -(2 ** 31), 2 ** 31 - 1, Symbol('s'), () => 1])(
    'counts nothing for %p, which fits a slot or is shared',
    (value) => {
      expect(heapBytes(value)).toBe(0);
    },
  );

  it('counts a box for other numbers and for a BigInt', () => {
    expect([0.5, 2 ** 31, NaN, 1n].map(heapBytes)).toEqual([16, 16, 16, 24]);
  });

  it('counts a byte a character for Latin-1 text, and two once any character is wider', () => {
    expect(heapBytes('\0ÿ'.repeat(50))).toBe(20 + 100);
    expect(heapBytes(`${'a'.repeat(99)}\u0100`)).toBe(20 + 200);
  });

  it('judges text of up to 32 characters by its first', () => {
    expect(['', 'ÿ', '日本語'].map(heapBytes)).toEqual([20, 20 + 1, 20 + 6]);
    expect(heapBytes('日'.padStart(32))).toBe(20 + 32);
    expect(heapBytes('日'.padStart(33))).toBe(20 + 66);
  });

  it('counts a header and a slot for each own property or element', () => {
    expect(heapBytes({ a: 1, b: 'text', c: 0.5 })).toBe(24 + 3 * 8 + 24 + 16);
    expect(heapBytes([1, 'text', {}])).toBe(48 + 3 * 8 + 24 + 56);
    expect(heapBytes(Object.create({ inherited: 'text' }))).toBe(56);
    expect(heapBytes({ __proto__: null, a: 1 })).toBe(24 + 8);
  });

  it('counts no box for a number in an array', () => {
    expect(heapBytes([0.5, 1.5])).toBe(48 + 2 * 8);
  });

  it('counts the keys and values of a Map and the members of a Set, from any realm', () => {
    expect(heapBytes(new Map([['key!', 'a value!']]))).toBe(144 + 36 + 24 + 28);
    expect(heapBytes(runInNewContext('new Set(["text"])'))).toBe(144 + 36 + 24);
  });

  it("counts an Error's message, stack, cause and own properties", () => {
    const error = Object.assign(new Error('four', { cause: 'why' }), {
      stack: 'at place',
      code: 1,
    });
    expect(heapBytes(error)).toBe(144 + 24 + 28 + 23 + 8);
  });

  it.each([
    ['a Buffer', Buffer.alloc(1000)],
    ['a typed array', new Float64Array(125)],
    ['a DataView', new DataView(new ArrayBuffer(2000), 1000)],
    ['an ArrayBuffer', new ArrayBuffer(1000)],
    ['a Blob', new Blob(['a'.repeat(1000)])],
  ])('counts %s by its length', (_, binary) => {
    expect(heapBytes(binary)).toBe(144 + 1000);
  });

  it('counts a header and the own properties of other built-ins', () => {
    expect(heapBytes(Object.assign(new Date(0), { zone: 'CEST' }))).toBe(144 + 8 + 24);
  });

  it.each([1, 31, 32, 33, 1000])('counts each of %i objects once, cycles included', (count) => {
    const parent = [];
    const children = range(count, () => ({ parent }));
    parent.push(...children, ...children);
    expect(heapBytes(parent)).toBe(48 + count * (2 * 8 + 24 + 8));
  });

  it('takes any depth', () => {
    let list = null;
    for (let at = 0; at < 200_000; at++) list = { next: list };
    expect(heapBytes(list)).toBe(200_000 * (24 + 8));
  });

  it('counts only the elements that a vast sparse array has', () => {
    const sparse = Object.assign([], { [2 ** 25 - 1]: 'text' });
    expect(heapBytes(sparse)).toBe(48 + 8 + 24);
  });

  it('comes to an end on getters that make new objects for ever', () => {
    const endless = () => ({
      get next() {
        return endless();
      },
    });
    expect(heapBytes(endless())).toBe(100_000 * (24 + 8));
  });

  it('counts the rest when a getter or a proxy throws', () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    const unreadable = {
      get a() {
        throw new Error('unreadable');
      },
      b: 'text',
    };
    expect(heapBytes([proxy, unreadable, { a: 'text' }])).toBe(48 + 3 * 8 + 2 * (24 + 8 + 24));
  });
});
