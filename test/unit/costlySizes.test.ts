/** Small values that a simple walk takes long over. Cost is counted in reads, never in time. */
import { heapBytes, jsonBytes, payloadBytes } from '../../src';

const realBytes = (value) => Buffer.byteLength(JSON.stringify(value));

const sparse = (index, element = 1) => Object.assign([], { [index]: element });

function doubled(levels, leaf) {
  let value = leaf;
  for (let level = 0; level < levels; level++) value = [value, value];
  return value;
}

/** How often a measure looks into the objects that `make` has passed through `watch`. */
function readsOf(measure, make) {
  let reads = 0;
  const counting = (trap) => (target, name) => {
    if (++reads > 100_000) throw new Error('read too often');
    return trap(target, name);
  };
  const traps = { get: counting(Reflect.get), has: counting(Reflect.has) };
  try {
    measure(make((object) => new Proxy(object, traps)));
  } catch {
    // What jsonBytes throws has its own tests.
  }
  return reads;
}

function order(watch, { circular, toJSON }) {
  const lines = Array.from({ length: 100 }, (_, at) => watch({ sku: `sku-${at}`, quantity: at }));
  const whole = { lines, customer: { name: 'a customer' }, toJSON };
  if (circular) whole.customer.orders = [whole];
  return whole;
}

describe.each([
  ['payloadBytes', payloadBytes],
  ['jsonBytes', jsonBytes],
  ['heapBytes', heapBytes],
])('%s', (_, measure) => {
  it('reads an order at most twice as much when its customer points back to it', () => {
    const reads = (circular) => readsOf(measure, (watch) => order(watch, { circular }));
    expect(reads(true)).toBeLessThanOrEqual(2 * reads(false));
  });

  it.each([2 ** 28, 2 ** 32 - 2])('does not step through the holes before index %i', (index) => {
    expect(readsOf(measure, (watch) => watch(sparse(index)))).toBeLessThan(100);
    const inError = (watch) => Object.assign(new Error(), { list: watch(sparse(index)) });
    expect(readsOf(measure, inError)).toBeLessThan(100);
  });

  it('does not follow each path to an object that is shared at every level', () => {
    expect(readsOf(measure, (watch) => doubled(60, watch({ a: 1 })))).toBeLessThan(2000);
  });
});

describe('the results for such values', () => {
  it('are the JSON length for a sparse array', () => {
    expect([payloadBytes, jsonBytes].map((measure) => measure(sparse(2e6)))).toEqual([
      10_000_003, 10_000_003,
    ]);
    const odd = Object.assign(sparse(5000, { toJSON: (key) => key }), {
      7: undefined,
      '07': 'no index',
      [2 ** 32]: 'no index',
    });
    expect(jsonBytes(odd)).toBe(realBytes(odd));
  });

  it('are the JSON length for shared objects', () => {
    const shared = doubled(12, { text: 'é' });
    expect([payloadBytes(shared), jsonBytes(shared)]).toEqual(Array(2).fill(realBytes(shared)));
  });

  it.each([
    ['a sparse array', sparse(2 ** 32 - 2)],
    ['shared objects', doubled(60, 1)],
  ])('are a RangeError and heapBytes where %s would take 512 MiB as JSON', (_, value) => {
    expect(() => jsonBytes(value)).toThrow(RangeError);
    expect(payloadBytes(value)).toBe(heapBytes(value));
  });

  it('name the property that closes a cycle', () => {
    const node = {};
    node.child = { parent: node };
    expect(() => jsonBytes(node)).toThrow("a circular structure has no JSON; 'parent' closes it");
  });

  it('come soon from payloadBytes for a cycle through a toJSON that copies', () => {
    function toJSON() {
      return { ...this };
    }
    const reads = (circular) =>
      readsOf(payloadBytes, (watch) => order(watch, { circular, toJSON }));
    expect(reads(true)).toBeLessThanOrEqual(3 * reads(false));
  });

  it('are the JSON length where a toJSON ends its own cycle', () => {
    const node = { toJSON: (key) => (key === 'self' ? { id: 1 } : { self: node }) };
    expect(payloadBytes(node)).toBe(realBytes(node));
  });

  it('take no notice of a length property', () => {
    expect(payloadBytes({ length: 2 ** 40 })).toBe(realBytes({ length: 2 ** 40 }));
    expect(heapBytes({ length: 2 ** 40 })).toBe(24 + 8 + 16);
  });
});
