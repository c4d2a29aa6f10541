import assert from 'node:assert/strict';
import { defer, firstValueFrom, lastValueFrom } from 'rxjs';

/** A store's methods as promises. */
export function promised(store) {
  const last = (call) => lastValueFrom(defer(call), { defaultValue: undefined });
  return {
    open: () => firstValueFrom(defer(() => store.open())),
    put: (key, data) => last(() => store.put(key, data)),
    append: (key, data) => last(() => store.append(key, data)),
    get: (key) => last(() => store.get(key)),
    delete: (key) => last(() => store.delete(key)),
    close: () => last(() => store.close()),
  };
}

const bytes = (length, seed = 0) => Uint8Array.from({ length }, (_, at) => at * 7 + seed);
const same = (actual, expected) => assert.equal(Buffer.compare(actual, expected), 0);

async function reopen(store) {
  await store.close();
  return Array.from(await store.open(), ({ key, bytes }) => `${key}:${bytes}`).sort();
}

/** What every `Store` must do. Each case gets a new one, opened, with its methods as promises. */
const cases = {
  async 'lists nothing when it is new'(store) {
    assert.deepEqual(await reopen(store), []);
  },

  async 'gives back every byte, of a small record and a large one'(store) {
    for (const length of [1, 256, 300_000]) {
      await store.put(`k-${length}`, bytes(length));
      same(await store.get(`k-${length}`), bytes(length));
    }
  },

  async 'stores only the bytes of a view, not the buffer behind it'(store) {
    await store.put('a', bytes(100).subarray(10, 20));
    assert.deepEqual(await reopen(store), ['a:10']);
    same(await store.get('a'), bytes(100).slice(10, 20));
  },

  async 'lists its records with their lengths for each later owner, who can read them'(store) {
    await store.put('b', bytes(5000, 1));
    assert.deepEqual(await reopen(store), ['b:5000']);
    await store.put('a', bytes(3));
    assert.deepEqual(await reopen(store), ['a:3', 'b:5000']);
    same(await store.get('b'), bytes(5000, 1));
  },

  async 'gives undefined for a record that it does not have'(store) {
    assert.equal(await store.get('a'), undefined);
  },

  async 'deletes one record for good, its own or an earlier owner’s'(store) {
    for (const key of ['a', 'a-1', 'b']) await store.put(key, bytes(1));
    await store.delete('a');
    assert.equal(await store.get('a'), undefined);
    assert.deepEqual(await reopen(store), ['a-1:1', 'b:1']);
    await store.delete('b');
    assert.deepEqual(await reopen(store), ['a-1:1']);
  },

  async 'lets a record be deleted that is not there'(store) {
    await assert.doesNotReject(store.delete('a'));
  },

  async 'keeps calls apart that overlap'(store) {
    const numbers = Array.from({ length: 20 }, (_, at) => at + 10);
    await Promise.all(
      numbers.map(async (number) => {
        await store.put(`k${number}`, bytes(number, number));
        same(await store.get(`k${number}`), bytes(number, number));
        if (number % 2) await store.delete(`k${number}`);
      }),
    );
    const left = numbers.filter((number) => number % 2 === 0);
    assert.deepEqual(
      await reopen(store),
      left.map((number) => `k${number}:${number}`),
    );
  },

  async 'refuses a second owner, and goes on serving the first'(store) {
    await assert.rejects(store.open(), /is in use by another outbox/);
    await store.put('a', bytes(1));
    assert.deepEqual(await reopen(store), ['a:1']);
  },
};

/** Declares the cases with a runner's `test`. `create` gives a new store's promised methods. */
export function testStore(test, name, create) {
  for (const [sentence, body] of Object.entries(cases)) {
    test(`${name} ${sentence}`, async () => {
      const store = await create();
      await store.open();
      try {
        await body(store);
      } finally {
        await store.close();
      }
    });
  }
}
