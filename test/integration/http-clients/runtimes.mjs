// Runs a module that uses the built library in Bun, workerd or Chromium.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';
import workerd from 'workerd';
import { chromiumOptions } from '../support/chromium.mjs';
import { start } from '../support/processes.mjs';

const here = fileURLToPath(new URL('.', import.meta.url));

const IMPORTS = `
  import axios from 'axios';
  import { lastValueFrom } from 'rxjs';
  import { ajax } from 'rxjs/ajax';
  import { batchMapFrom } from '../../../dist/index.mjs';
  import { offline } from '../../../dist/browser.mjs';
  import { httpWrite } from '../../../dist/http.mjs';
`;

export function bundle(code) {
  const stdin = { contents: IMPORTS + code, resolveDir: here };
  return buildSync({ stdin, bundle: true, format: 'esm', write: false }).outputFiles[0].text;
}

function startAmong(t, files, program, args) {
  const cwd = mkdtempSync(join(tmpdir(), 'rxjs-batching-runtime-'));
  t.after(() => rmSync(cwd, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return start(program, args, { cwd, env: { DO_NOT_TRACK: '1' }, timeout: 60_000 });
}

const WORKERD_CONFIG = `
  using Workerd = import "/workerd/workerd.capnp";
  const config :Workerd.Config = (services = [
    (name = "job", worker = (
      modules = [(name = "job", esModule = embed "job.mjs")],
      compatibilityDate = "2026-01-01",
    )),
    (name = "internet", network = (allow = ["local"])),
  ]);
`;

/** Each starts a process that awaits the expression `job`. */
export const runtimes = {
  Bun(t, job) {
    // The package's own launcher needs its install script.
    const builds = join(here, 'node_modules/@oven');
    const bun = join(builds, readdirSync(builds)[0], 'bin/bun');
    return startAmong(t, { 'job.mjs': bundle(`await ${job}`) }, bun, ['job.mjs']);
  },
  workerd(t, job) {
    const module = bundle(`export default { test: async () => void (await ${job}) }`);
    const files = { 'job.mjs': module, 'config.capnp': WORKERD_CONFIG };
    return startAmong(t, files, workerd.default, ['test', 'config.capnp']);
  },
};

export async function openPage(t, url) {
  const browser = await chromium.launch(chromiumOptions());
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  return page;
}
