import { ignoreElements, mergeAll, noop, of, pipe, throwError } from 'rxjs';
import { batchMap, batchMapFrom } from '../../src';
import { memoryStore } from '../../src/outbox';
import { drain, outbox, slowStore } from '../support/outbox';
import { test } from '../support/scenario';

/** Reads the items into an outbox, with a checkpoint. Gives the stream, and a check of its saves. */
function into(t, items, stage, saves) {
  const saved = [];
  const checkpoint = {
    positionOf: (item) => item,
    save: (at) => void saved.push(`${at}@${t.now}`),
  };
  const head$ = batchMapFrom(t.iterable(items), (batch) => of(batch), { maxItems: 1, checkpoint });
  return [head$.pipe(mergeAll(), stage), () => expect(saved.join(' ')).toBe(saves)];
}

test('a checkpoint passes items once a linked outbox has stored them, delivered or not', (t) => {
  const inner = memoryStore();
  const options = { store: slowStore({ put: [30] }, inner), whenOverloaded: 'error', graceMs: 100 };
  const [stream$, check] = into(t, 'abc', outbox(t, t.write(Infinity), options), 'c@30');
  t.flow(stream$, { result: '|@130', writes: 'abc@30' });
  return () => {
    check();
    expect(drain(inner)).toBe('abc');
  };
});

test('a full outbox slows the stage before it, for longer than waitMs, and drops nothing', (t) => {
  const stage = outbox(t, t.write(100), {
    store: slowStore(),
    maxStoredBytes: 134,
    serialize: (item) => JSON.stringify(item).padEnd(55),
    whenOverloaded: 'error',
  });
  const stream$ = batchMapFrom(t.iterable('abcdefgh'), (batch) => of(batch), { maxItems: 1 });
  t.flow(stream$.pipe(mergeAll(), stage), {
    result: 'a@100 b@200 c@300 d@400 e@500 f@600 g@700 h|@800',
    reads: 'abcde@0 fg@200 h|@400',
  });
});

test('no checkpoint passes what an outbox has only in memory', (t) => {
  const store = { ...memoryStore(), open: () => throwError(() => ({ code: 'ENOSTORE' })) };
  const stage = outbox(t, t.write(Infinity), { store, whenOverloaded: 'error', graceMs: 100 });
  const [stream$, check] = into(t, 'ab', stage, '');
  t.flow(stream$, { result: '|@100', drops: ['ab cancelled@100'] });
  return check;
});

test('no checkpoint passes what an outbox has failed to store', (t) => {
  const locked = Object.assign(new Error('in use'), { code: 'ELOCKED' });
  const store = slowStore({ open: 30 }, { open: () => throwError(() => locked) });
  const stage = outbox(t, t.write(0), { store, whenOverloaded: 'error', onDrop: undefined });
  const [stream$, check] = into(t, 'ab', stage, '');
  t.flow(stream$, { result: '#@30', error: locked });
  return check;
});

test('no checkpoint passes an item that an outbox cannot serialize, unless onDrop has it', (t) => {
  const serialize = (item) => (item === 'b' ? undefined : JSON.stringify(item));
  const stage = outbox(t, t.write(0), { serialize, whenOverloaded: 'error', onDrop: undefined });
  const [stream$, check] = into(t, 'abc', stage, '');
  const errors = [];
  stream$.subscribe({ error: ({ message }) => errors.push(message) });
  return () => {
    check();
    expect(errors).toEqual([expect.stringContaining('serialize')]);
  };
});

test('no checkpoint passes an item that an outbox has no room for, even if onDrop has it', (t) => {
  const store = { ...memoryStore(), put: () => throwError(() => ({ code: 'ENOSPC' })) };
  const stage = outbox(t, t.write(0), { store, whenOverloaded: 'error', onDrop: noop });
  const [stream$, check] = into(t, 'a', stage, '');
  const errors = [];
  stream$.subscribe({ error: ({ code }) => errors.push(code) });
  return () => {
    check();
    expect(errors).toEqual(['overload']);
  };
});

test('a checkpoint does not wait for the stages after an outbox', (t) => {
  const stages = pipe(
    outbox(t, t.write(10), { whenOverloaded: 'error', graceMs: 100 }),
    batchMap(t.write(500), t.options({ whenOverloaded: 'error', maxAgeMs: 0 })),
  );
  const saved = [];
  const checkpoint = {
    positionOf: (item) => item,
    save: (at) => void saved.push(`${at}@${t.now}`),
  };
  const head$ = batchMapFrom('ab', t.write(100), { maxItems: 1, checkpoint });
  t.flow(head$.pipe(stages, ignoreElements()), { result: '|@1120' });
  return () => expect(saved.join(' ')).toBe('a@110 b@200');
});
