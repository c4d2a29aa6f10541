import { RetryableError, waitThenDrop } from '../../src';
import { dropping, test } from '../support/scenario';

describe('pauseWhen', () => {
  test('starts unpaused, lets a running write finish, and starts none while true', (t) => {
    const pauseWhen = t.flags('-t----f');
    t.flow(waitThenDrop(t.write(3), t.options({ pauseWhen })), {
      source: 'a-b|',
      subs: '  ^--!',
      result: '---a-----(b|)',
      writes: 'a@0 b@6',
      aborts: '',
    });
    t.expectSubs(pauseWhen, '^--------!');
  });

  test('fills every slot when the pause ends', (t) => {
    t.flow(waitThenDrop(t.write(3), t.options({ concurrency: 2, pauseWhen: t.flags('t----f') })), {
      source: '-abc|',
      subs: '^---!',
      result: 'ab@8',
      unsub: '!@9',
      writes: 'a@5 b@5 c@8',
      drops: ['c unconfirmed@9'],
    });
  });

  test('keeps filling an overdue batch during a pause', (t) => {
    t.flow(dropping(t, t.write(1), { maxAgeMs: 1, pauseWhen: t.flags('t-------f') }), {
      source: '-a--b--c--|',
      subs: '  ^---------!',
      result: '---------a|',
      writes: 'abc@8',
    });
  });

  test('holds back a retry that falls due during a pause', (t) => {
    const write = t.write(1, { a: t.fails(1, new RetryableError('busy', { afterMs: 2 })) });
    t.flow(waitThenDrop(write, t.options({ pauseWhen: t.flags('--t---f') })), {
      source: 'ab|',
      subs: '  ^-!',
      result: '-------a(b|)',
      writes: 'a@0 a@6 b@7',
    });
  });

  test('goes on timing waiting items during a pause', (t) => {
    const options = { maxQueuedItems: 0, waitMs: 4, pauseWhen: t.flags('t------f') };
    t.flow(waitThenDrop(t.write(1), t.options(options)), {
      source: '-x---a---|',
      subs: '  ^--------!',
      result: '--------a|',
      drops: ['x overload@5'],
    });
  });

  test('unpauses when pauseWhen completes', (t) => {
    t.flow(waitThenDrop(t.write(1), t.options({ pauseWhen: t.flags('t---|') })), {
      source: '-a-----|',
      subs: '  ^------!',
      result: '-----a-|',
    });
  });

  test("takes an error of pauseWhen for the source's, and delivers what it holds", (t) => {
    t.flow(waitThenDrop(t.write(1), t.options({ pauseWhen: t.flags('t---#') })), {
      source: '-a-----b',
      subs: '  ^---!',
      result: '-----(a#)',
    });
  });

  test('lets the grace run out during a pause', (t) => {
    const options = { graceMs: 3, whenFailed: 'drop', pauseWhen: t.flags('t') };
    t.flow(waitThenDrop(t.write(1), t.options(options)), {
      source: '-a|',
      subs: '  ^-!',
      result: '-----|',
      writes: '',
      drops: ['a cancelled@5'],
    });
  });
});
