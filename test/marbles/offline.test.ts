import { offline } from '../../src/browser';
import { test } from '../support/scenario';

/** A scope that fires no events, as a worker's in Chromium. */
function openScope(globals) {
  const all = { addEventListener() {}, removeEventListener() {}, ...globals };
  for (const [name, value] of Object.entries(all)) {
    Object.defineProperty(globalThis, name, { value, configurable: true });
  }
}

afterEach(() => delete globalThis.WorkerGlobalScope);

describe('offline', () => {
  test('sees each change within a second in a worker, which gets no event', (t) => {
    const navigator = { onLine: false };
    openScope({ navigator, WorkerGlobalScope: class {} });
    t.at(1500, () => (navigator.onLine = true));
    t.at(2500, () => (navigator.onLine = false));
    t.flow(offline(), {
      values: { t: true, f: false },
      unsub: '!@3500',
      result: 't@0 f@2000 t@3000',
    });
  });

  test('starts no timer in a page', (t) => {
    openScope({ navigator: { onLine: false } });
    t.flow(offline(), { values: { t: true }, unsub: '!@3500', result: 't@0', timers: '' });
  });
});
