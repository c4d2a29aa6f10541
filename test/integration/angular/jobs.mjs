/* global document, MutationObserver -- in functions that run in the page */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, textsOf } from './site.mjs';

const FAILING = 'Failed: the server is failing. It will be tried again.';
const SILENT = 'Failed: the server does not answer. It will be tried again.';

/** What a visitor can do on the jobs page, and see there. */
function visitor(site, page = site.page) {
  const shows = (selector, texts) => eventually(() => textsOf(page, selector), texts);
  const signedIn = () => page.waitForSelector('#autosave:enabled');
  return {
    shows,
    signedIn,
    state: (text) => shows('#autosave [role=status]', [text]),
    /** Each line of a list, without its buttons. */
    lists: (card, ...lines) => shows(`#${card} li > :is(span, b)`, lines.flat()),
    fields: () => page.$$eval('#autosave input', (all) => all.map(({ value }) => value)),
    type: (field, text) => page.type(`input[name=${field}]`, text),
    note: (text) => page.type('#notes input', `${text}\n`),
    async press(label) {
      await page.$$eval(
        'button',
        (all, text) => all.find((it) => it.innerText === text).focus(),
        label,
      );
      await page.keyboard.press('Enter');
    },
    async server(mode) {
      await page.select('[name=mode]', mode);
      await eventually(async () => (await site.kept()).mode, mode);
    },
    async user(name) {
      await page.select('[name=user]', '');
      await page.waitForSelector('#autosave:disabled');
      await page.select('[name=user]', name);
      await signedIn();
    },
  };
}

export function jobTests({ open }) {
  async function visit(t, options) {
    const site = await open(t, { path: 'jobs', ...options });
    const me = visitor(site);
    await me.signedIn();
    return { ...site, me, profile: async (user) => (await site.kept(user)).profile };
  }

  test('the GETs of 12 components are one, and each shows its user or its failure', async (t) => {
    const { me, callsOf } = await visit(t);
    const names = [...[...'12345678123'].map((id) => `User ${id}`), 'No user 0'];
    await me.shows('app-user', names);
    assert.deepEqual(
      callsOf('GET /api/users').map(({ query }) => query.id),
      [[...'123456780']],
    );
    await me.server('fails');
    await me.press('Look up again');
    await me.shows('app-user', Array(12).fill('Failed'));
    await me.shows('#requests b', ['Failed: 503', 'OK']);
  });

  test('a failed save is guarded, and "Save now" saves it once the server has recovered', async (t) => {
    const { me, page, profile, reload } = await visit(t);
    await me.server('fails');
    // A state that passes could be missed by asking for it.
    const states = await page.evaluateHandle(() => {
      const [status, seen] = [document.querySelector('#autosave [role=status]'), []];
      const observer = new MutationObserver(() => seen.push(status.textContent));
      observer.observe(status, { characterData: true, subtree: true });
      return seen;
    });
    await me.type('name', 'abc');
    await me.press('Save now');
    await me.state(FAILING);

    const asked = new Promise((resolve) => page.once('dialog', (it) => resolve(it.dismiss())));
    await page.$eval('a[href="/"]', (link) => void setTimeout(() => link.click()));
    await asked;
    await me.server('works');
    await me.press('Save now');
    await me.state('Saved');
    assert.deepEqual(await profile(), { name: 'abc' });
    assert.deepEqual([...new Set(await states.jsonValue())], ['Saving', FAILING, 'Saved']);

    await reload();
    await eventually(me.fields, ['abc', '']);
    await page.click('a[href="/"]');
    await page.waitForSelector('app-live');
  });

  test('an edit of 70 kB during a running save is saved after its tab has closed', async (t) => {
    const site = await visit(t);
    const { me, page, callsOf } = site;
    await me.server('hangs');
    await me.type('name', 'a');
    await me.press('Save now');
    await eventually(() => callsOf('PATCH /api/profile').length > 0, true);
    await page.$eval('input[name=name]', async (box) => {
      box.value = 'x'.repeat(70_000);
      box.dispatchEvent(new Event('input'));
      // Firefox may stop a closing tab's script, so the edit gets time to be stored.
      await new Promise((resolve) => setTimeout(resolve, 200));
    });
    await site.close();

    const next = visitor(site, await site.openTab());
    await eventually(async () => (await next.fields())[0].length, 70_000);
    await next.server('works');
    await next.state('Saved');
    assert.equal((await site.profile()).name.length, 70_000);
  });

  test('requests that hang are seen to fail, and later work goes through', async (t) => {
    const { me, profile, kept } = await visit(t);
    await me.server('hangs');
    await me.type('name', 'a');
    await me.press('Save now');
    await me.press('Order tea, saffron and rice');
    await me.state(SILENT);
    const orders = (...states) =>
      ['Tea', 'Saffron', 'Rice'].flatMap((it, at) => [it, states[at] ?? states[0]]);
    const unanswered = orders('Failed: the server does not answer');
    await me.lists('orders', unanswered);

    await me.server('refuses');
    await me.type('city', 'b');
    await me.press('Order tea, saffron and rice');
    await me.lists('orders', unanswered, orders('Confirmed', 'Failed: the server refused it'));
    await me.state('Saved');
    assert.deepEqual([await profile(), (await kept()).orders], [{ name: 'a', city: 'b' }, 2]);
  });

  test('each note keeps its state through a reload, and can be retried or discarded', async (t) => {
    const { me, reload, kept } = await visit(t);
    await me.server('refuses');
    for (const text of ['saffron 1', 'saffron 2', '<b>tea']) await me.note(text);
    const settled = ['<b>tea', 'Saved', 'saffron 1', 'Refused', 'saffron 2', 'Refused'];
    await me.lists('notes', settled);
    await me.server('unreachable');
    await me.note('rice');
    await me.lists('notes', settled, 'rice', 'Waiting: the server does not answer');
    await reload();
    await me.lists('notes', settled, 'rice', 'Waiting: the server does not answer');

    await me.press('Discard');
    await me.lists('notes', settled.toSpliced(2, 2), 'rice', 'Waiting: the server does not answer');
    await me.server('works');
    await me.press('Retry');
    await me.shows('#notes b', ['Saved', 'Saved', 'Saved']);
    assert.deepEqual(Object.values((await kept()).notes).sort(), ['<b>tea', 'rice', 'saffron 2']);
  });

  test('notes wait for their own user, and for a new token', async (t) => {
    const { me, kept } = await visit(t);
    await me.press('Expire the token');
    await me.shows('#requests b', ['OK']);
    await me.note('of A');
    await me.lists('notes', 'of A', 'Waiting: the token has expired, so sign in again');
    await me.user('B');
    await me.note('of B');
    await me.lists('notes', 'of B', 'Saved');
    assert.deepEqual((await kept('A')).notes, {});
    await me.user('A');
    await me.lists('notes', 'of A', 'Saved');
    assert.deepEqual(Object.values((await kept('B')).notes), ['of B']);
  });

  test('telemetry that overflows its store is counted as dropped, and the rest arrives', async (t) => {
    const { me, page } = await visit(t);
    const counts = async () => (await textsOf(page, '#telemetry b')).map(Number);
    await me.server('fails');
    for (let round = 1; round <= 5; round++) {
      await me.press('Record 500');
      await eventually(async () => (await counts()).reduce((a, b) => a + b), 500 * round);
    }
    await eventually(async () => (await counts())[2] > 0, true);
    await me.server('works');
    await eventually(async () => {
      const [stored, delivered, dropped] = await counts();
      return [stored, delivered > 0, delivered + dropped];
    }, [0, true, 2500]);
  });

  test('at 390 px nothing spills, and Tab reaches every control, never under the switches', async (t) => {
    const { page } = await visit(t);
    await page.setViewport({ width: 390, height: 700 });
    const count = await page.$$eval(
      'a, button, input, select',
      (all) => (all.at(-1).focus(), all.length),
    );
    await page.keyboard.down('Shift');
    for (let at = count - 2; at >= 0; at--) {
      await page.keyboard.press('Tab');
      const seen = await page.$$eval('a, button, input, select', (all) => {
        const { x, y, width, height } = document.activeElement.getBoundingClientRect();
        const onTop = document.elementFromPoint(x + width / 2, y + height / 2);
        return [all.indexOf(document.activeElement), onTop === document.activeElement];
      });
      assert.deepEqual(seen, [at, true]);
    }
    const spills = (all) => all.filter((box) => box.scrollWidth > box.clientWidth).length;
    assert.equal(await page.$$eval('html, .card', spills), 0);
  });
}
