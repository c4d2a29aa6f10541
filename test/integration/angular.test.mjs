import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { installExample } from './support/install.mjs';

const example = installExample('angular');
// These need what has just been installed.
const { launchChromium, launchFirefox } = await import('../../examples/angular/test/browsers.mjs');
const { serve } = await import('../../examples/angular/server.mjs');
const { departureTests } = await import('./angular/departure.mjs');
const { idleTests } = await import('./angular/idle.mjs');
const { jobTests } = await import('./angular/jobs.mjs');
const { livePageTests } = await import('./angular/live-page.mjs');
const { openSite } = await import('./angular/site.mjs');
const { hidingTests, outageTests, serviceTests } = await import('./angular/telemetry.mjs');

// As a tab closes, Firefox can stop its running script at any statement, which no page can guard
// against. The front tab's tests of what is recorded in those moments need that turned off.
const UNINTERRUPTED = { 'dom.abort_script_on_child_shutdown': false };
const BROWSERS = {
  Chromium: launchChromium,
  Firefox: ({ background }) => launchFirefox(background ? {} : UNINTERRUPTED),
};
const MODES = { 'with zone.js': 'zone,probe', zoneless: 'probe' };
const folderOf = (mode) => join(example, 'dist', MODES[mode]);

/** Runs a command in the example. With this runner's marker, another runner would skip its tests. */
const attempt = (command, args, env) =>
  promisify(execFile)(command, args, {
    cwd: example,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
  });
const run = (command, ...args) =>
  attempt(command, args).catch(({ stdout, stderr }) => assert.fail(stdout + stderr));

/** Runs a suite in each browser and in each mode, but not in all four pairs. */
const once = (suite) => (setting) =>
  (setting.browserName === 'Firefox') === (setting.mode === 'zoneless') && suite(setting);

// Many of these tests wait for a page's timers, so they run side by side.
describe('the Angular example', { concurrency: true }, () => {
  before(async () => {
    const builds = Object.entries(MODES).map(([mode, configuration]) =>
      run('npx', 'ng', 'build', '-c', configuration, '--output-path', folderOf(mode)),
    );
    for (const { stdout, stderr } of await Promise.all(builds))
      assert.doesNotMatch(stdout + stderr, /warning/i);
  });

  test('the library and the example work in fakeAsync and with HttpClient', async () => {
    const { stdout } = await run('npm', 'test');
    assert.match(stdout, /\bpass [1-9]/);
  });

  test('started on a port that is taken, it says to set PORT', async (t) => {
    const other = await serve({ folder: join(example, 'dist') });
    t.after(other.close);
    const PORT = new URL(other.url).port;
    await assert.rejects(attempt(process.execPath, ['start.mjs'], { PORT }), {
      code: 1,
      stderr: new RegExp(`^Cannot listen on port ${PORT}: it is taken\nSet PORT to .*\n$`),
    });
  });

  for (const [browserName, launch] of Object.entries(BROWSERS)) {
    /** Declares `suites` for each mode, in a browser of their own. A suite gets what it needs to open the app. */
    function inEachMode({ background }, suites) {
      let browser;
      before(async () => (browser = await launch({ background })));
      after(() => browser?.close());
      for (const mode of Object.keys(MODES)) {
        const folder = join(folderOf(mode), 'browser');
        const open = (t, options) => openSite(t, { browser, folder, mode, background, ...options });
        describe(mode, () => suites.forEach((suite) => suite({ open, browserName, mode })));
      }
    }
    describe(`in ${browserName}, in background tabs`, () =>
      inEachMode({ background: true }, [idleTests, outageTests, once(serviceTests)]));
    describe(`in ${browserName}, in the front tab`, { concurrency: 1 }, () =>
      inEachMode({ background: false }, [
        hidingTests,
        departureTests,
        once(livePageTests),
        once(jobTests),
      ]),
    );
  }
});
