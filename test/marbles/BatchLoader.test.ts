import { asyncScheduler, EMPTY, of, repeat } from 'rxjs';
import { BatchLoader } from '../../src';
import { httpWrite } from '../../src/http';
import { caseless, resultOf } from '../support/calls';
import { boom, test } from '../support/scenario';

const loaderOf = (loadMany, options) =>
  new BatchLoader(loadMany, { resultOf, scheduler: asyncScheduler, ...options });

/**
 * Plays timelines of `loads` and `leaves`. `answers` is all that the callers hear: `a=xa0@10` is a
 * result, and `a!boom@10` an error. The rest is as for `t.expect`.
 */
function play(t, loadMany, options, { loads, leaves = '', answers, ...logs }) {
  const loader = loaderOf(loadMany, options);
  const heard = [];
  const callers = {};
  const each = (timeline, action) => {
    for (const [ids, frame] of timeline.split(' ').map((event) => event.split('@'))) {
      for (const id of ids) t.at(Number(frame), () => action(id));
    }
  };
  each(loads, (id) => {
    callers[id] = loader.load(id).subscribe({
      next: (value) => heard.push(`${id}=${value}@${t.now}`),
      error: (error) => heard.push(`${id}!${error.code ?? error.message}@${t.now}`),
    });
  });
  each(leaves, (id) => callers[id].unsubscribe());
  t.expect(logs);
  return () => expect(heard.join(' ')).toBe(answers);
}

describe('requests', () => {
  test('the calls of one turn share a request, with each id once', (t) =>
    play(
      t,
      t.write(10),
      {},
      { loads: 'aba@0', writes: 'ab@0', answers: 'a=aa0@10 a=aa0@10 b=ab1@10', aborts: '' },
    ));

  test('a request starts maxAgeMs after its first id, and no timer runs while idle', (t) =>
    play(
      t,
      t.write(0),
      { maxAgeMs: 20 },
      {
        loads: 'a@5 b@24 c@100',
        writes: 'ab@25 c@120',
        answers: 'a=aa0@25 b=ab1@25 c=cc0@120',
        timers: '5-25 100-120',
      },
    ));

  test('a full request waits for its age too, so that its ids are still joined', (t) =>
    play(
      t,
      t.write(1),
      { maxItems: 2, maxAgeMs: 10 },
      {
        loads: 'abc@0 a@5',
        writes: 'ab@10 c@10',
        answers: 'a=aa0@11 a=aa0@11 b=ab1@11 c=cc0@11',
      },
    ));

  test('a slow request holds up no later one, even for the same id', (t) =>
    play(
      t,
      t.write(10, { a: 2000 }),
      {},
      { loads: 'a@0 ab@5', writes: 'a@0 ab@5', answers: 'a=aa0@15 b=ab1@15 a=aa0@2000' },
    ));

  test('collapseBy joins ids, and resultOf gets each caller’s own', (t) =>
    play(
      t,
      t.write(1),
      { collapseBy: caseless },
      { loads: 'baA@0', writes: 'ba@0', answers: 'b=bb0@1 a=ba1@1 A=bA1@1' },
    ));

  test('nothing is asked for without a subscription, and nothing is cached', (t) => {
    const answer$ = loaderOf(t.write(10), { resultOf: (id) => id }).load('a');
    t.flow(answer$.pipe(repeat(2)), { unsub: '^@5', result: 'a@15 a|@25', writes: 'a@5 a@15' });
  });

  test('a loadMany that loads from its own loader is answered', (t) => {
    const write = t.write(10);
    const loader = loaderOf((ids, context) =>
      ids[0] === 'a' ? loader.load('b') : write(ids, context),
    );
    t.flow(loader.load('a'), { result: 'x|@10', values: { x: 'bb0a0' }, writes: 'b@0' });
  });
});

describe('callers that leave', () => {
  test('an id leaves an unsent request with its last caller', (t) =>
    play(
      t,
      t.write(1),
      { maxAgeMs: 10, collapseBy: caseless },
      { loads: 'aAbBc@0', leaves: 'aAb@5', writes: 'bc@10', answers: 'B=bB0@11 c=bc1@11' },
    ));

  test('the timer stops with the last caller, and the next gets a whole age', (t) =>
    play(
      t,
      t.write(0),
      { maxAgeMs: 10 },
      { loads: 'a@0 b@8', leaves: 'a@5', writes: 'b@18', answers: 'b=bb0@18', timers: '0-5 8-18' },
    ));

  test('a request is aborted when its last caller leaves, and the next is answered at once', (t) =>
    play(
      t,
      t.write(10, { ab: 2000 }),
      {},
      { loads: 'ab@0 c@50', leaves: 'a@20 b@30', aborts: 'ab@30', answers: 'c=cc0@60' },
    ));

  test('an aborted request is unsubscribed', (t) => {
    const request$ = t.cold('-');
    t.expectSubs(request$, '^@0 !@7');
    return play(t, () => request$, {}, { loads: 'a@0', leaves: 'a@7', answers: '' });
  });

  test('an id whose caller leaves as an earlier request is answered is not sent', (t) => {
    const loader = loaderOf(t.write(0), { maxItems: 1 });
    loader.load('a').subscribe(() => second.unsubscribe());
    const second = loader.load('b').subscribe();
    loader.load('c').subscribe();
    t.expect({ writes: 'a@0 c@0' });
  });
});

describe('answers', () => {
  test('callers are answered when the request completes, from its last value', (t) =>
    play(t, t.write(t.cold('x-y--|')), {}, { loads: 'ab@0', answers: 'a=ya0@5 b=yb1@5' }));

  test('an Observable that the request emits is run to its end', (t) =>
    play(t, () => of(t.cold('--x-|')), {}, { loads: 'a@0', answers: 'a=xa0@4' }));

  test('a request that gives no value answers undefined, without asking resultOf', (t) =>
    play(t, () => EMPTY, {}, { loads: 'a@0', answers: 'a=undefined@0' }));

  test('a request that fails errors its own callers at once, and is not retried', (t) =>
    play(
      t,
      t.write(10, { ab: t.fails(3) }),
      { maxItems: 2 },
      { loads: 'abc@0', writes: 'ab@0 c@0', answers: 'a!boom@3 b!boom@3 c=cc0@10', aborts: '' },
    ));

  const throwingOn = (bad, value) => {
    if (value === bad) throw boom;
    return value;
  };

  test('a loadMany that throws errors its callers, and the loader goes on', (t) =>
    play(
      t,
      ([id]) => of(throwingOn('a', id)),
      { maxItems: 1 },
      { loads: 'ab@0', answers: 'a!boom@0 b=bb0@0' },
    ));

  test('a resultOf or a collapseBy that throws errors that caller alone', (t) =>
    play(
      t,
      t.write(5),
      { resultOf: (_, id) => throwingOn('a', id), collapseBy: (id) => throwingOn('b', id) },
      { loads: 'abc@0', writes: 'ac@0', answers: 'b!boom@0 a!boom@5 c=c@5' },
    ));

  test('through httpWrite, a request with no answer is aborted after 30 s', (t) =>
    play(
      t,
      httpWrite(t.write(Infinity)),
      {},
      { loads: 'a@0', answers: 'a!timeout@30000', aborts: 'a@30000', timers: '0-30000' },
    ));
});
