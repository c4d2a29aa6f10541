import { pageHidden } from '../../src/browser';

/** A page that dispatches as Chromium does. The real browser is in test/integration. */
function openPage(visibilityState = 'visible') {
  let listeners = [];
  const target = (name) => ({
    addEventListener(type, listener, options) {
      listeners.push({ name, type, listener, capture: options?.capture ?? false });
    },
    removeEventListener(type, listener) {
      listeners = listeners.filter((entry) => entry.listener !== listener);
    },
  });
  const document = { ...target('document'), visibilityState };
  const window = { ...target('window'), document };
  globalThis.document = Object.assign(document, { defaultView: window });

  const call = (type, name, capture?) =>
    listeners
      .filter((entry) => entry.type === type && entry.name === name)
      .filter((entry) => capture === undefined || entry.capture === capture)
      .forEach((entry) => listeners.includes(entry) && entry.listener({ type }));

  return {
    window,
    document,
    types: () => listeners.map(({ type }) => type),
    atWindow: (type) => call(type, 'window'),
    freeze() {
      call('freeze', 'window', true);
      call('freeze', 'document');
    },
    turn(state, { bubbles = true } = {}) {
      document.visibilityState = state;
      call('visibilitychange', 'window', true);
      call('visibilitychange', 'document');
      if (bubbles) call('visibilitychange', 'window', false);
    },
  };
}

function watch() {
  const log = [];
  const subscription = pageHidden().subscribe({
    next: (value) => log.push(value ?? 'flush'),
    complete: () => log.push('complete'),
    error: (error) => log.push(error),
  });
  return { log, subscription, handler: () => log.push('handler') };
}

afterEach(() => delete globalThis.document);

test('without a document it does nothing', () => {
  expect(watch().log).toEqual([]);
});

test('with a document that has no window it does nothing', () => {
  globalThis.document = { defaultView: null };
  expect(watch().log).toEqual([]);
});

test('it looks for the document when subscribed, not when called', () => {
  const hidden$ = pageHidden();
  const page = openPage();
  const next = jest.fn();
  hidden$.subscribe(next);
  page.atWindow('pagehide');
  expect(next.mock.calls).toEqual([[undefined]]);
});

test('subscribing in a hidden page, showing it and beforeunload emit nothing', () => {
  const page = openPage('hidden');
  const { log } = watch();
  page.atWindow('beforeunload');
  page.turn('visible');
  expect(log).toEqual([]);
});

test('it emits on a visibilitychange that does not bubble', () => {
  const page = openPage();
  const { log } = watch();
  page.turn('hidden', { bubbles: false });
  expect(log).toEqual(['flush']);
});

describe('it emits after a handler that was added later than itself', () => {
  test.each(['window', 'document'])('for visibilitychange on the %s, each time', (target) => {
    const page = openPage();
    const { log, handler } = watch();
    page.turn('hidden');
    page.turn('visible');
    page[target].addEventListener('visibilitychange', handler);
    log.length = 0;
    page.turn('hidden');
    expect(log).toEqual(['flush', 'handler', 'flush']);
  });

  test('for freeze', () => {
    const page = openPage('hidden');
    const { log, handler } = watch();
    page.document.addEventListener('freeze', handler);
    page.freeze();
    expect(log).toEqual(['flush', 'handler', 'flush']);
  });

  test('for pagehide, when the page is hidden afterwards', () => {
    const page = openPage();
    const { log, handler } = watch();
    page.window.addEventListener('pagehide', handler);
    page.atWindow('pagehide');
    page.turn('hidden');
    expect(log).toEqual(['flush', 'handler', 'flush', 'flush']);
  });

  test('for pagehide, when the page is hidden first', () => {
    const page = openPage();
    const { log, handler } = watch();
    page.window.addEventListener('pagehide', handler);
    page.turn('hidden');
    page.atWindow('pagehide');
    expect(log).toEqual(['flush', 'flush', 'handler', 'flush']);
  });

  test('for pagehide, when the page was never visible', () => {
    const page = openPage('hidden');
    const { log, handler } = watch();
    page.window.addEventListener('pagehide', handler);
    page.atWindow('beforeunload');
    page.atWindow('pagehide');
    expect(log).toEqual(['handler', 'flush']);
  });
});

test('it listens to beforeunload only while the page is hidden', () => {
  const page = openPage();
  watch();
  const whileVisible = page.types();
  page.turn('hidden');
  const whileHidden = page.types();
  page.turn('visible');
  expect(
    [whileVisible, whileHidden, page.types()].map((types) => types.includes('beforeunload')),
  ).toEqual([false, true, false]);
});

test('listeners do not pile up, and unsubscribing removes them all', () => {
  const page = openPage();
  const { subscription } = watch();
  const counts = [1, 2, 3].map(() => {
    page.turn('visible');
    page.turn('hidden');
    page.atWindow('beforeunload');
    page.freeze();
    return page.types().length;
  });
  expect(new Set(counts).size).toBe(1);
  subscription.unsubscribe();
  expect(page.types()).toEqual([]);
});
