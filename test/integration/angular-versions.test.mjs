// Runs the specs of test/angular, and the samples of docs/angular.md, on two versions of Angular.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { install } from './support/install.mjs';

const root = fileURLToPath(new URL('../..', import.meta.url));
const specs = join(root, 'test/angular');
const page = readFileSync(join(root, 'docs/angular.md'), 'utf8');
const samples = [...page.matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code]) => code);
/** A sample is named after its class or function, which is how the others import it. */
const nameOf = (code) => /^export (?:class|const|function) (\w+)/m.exec(code)?.[1] ?? 'testing';

const node = (cwd, ...args) =>
  promisify(execFile)(process.execPath, args, {
    cwd,
    // With this runner's marker, another would report to it in binary.
    env: { ...process.env, NODE_TEST_CONTEXT: undefined },
    timeout: Number(process.env.PATIENCE_MS ?? 180_000),
  }).catch(({ stdout, stderr }) => assert.fail(stdout + stderr));

/** Installs the package as a user would have it, so that it finds that folder's Angular and RxJS. */
function prepare(version) {
  const folder = install(`test/angular/${version}`);
  for (const part of ['package.json', 'dist'])
    cpSync(join(root, part), join(folder, 'node_modules/rxjs-batching', part), { recursive: true });
  const manual = join(folder, 'dist/manual');
  rmSync(join(folder, 'dist'), { recursive: true, force: true });
  mkdirSync(manual, { recursive: true });
  for (const code of samples) writeFileSync(join(manual, `${nameOf(code).toLowerCase()}.ts`), code);
  cpSync(join(specs, 'actions.ts'), join(manual, 'actions.ts'));
  return folder;
}

async function runSpecs(folder, names, { hasZone, isProduction }) {
  const outfile = join(folder, 'dist', `${names[0]}-${hasZone ? 'zone' : 'zoneless'}.mjs`);
  await build({
    stdin: {
      contents: names.map((name) => `import './${name}.spec';`).join(''),
      resolveDir: specs,
    },
    outfile,
    absWorkingDir: folder,
    // An alias is resolved from the working folder.
    alias: Object.fromEntries([
      ...['@angular', '@ngrx', 'rxjs', 'rxjs-batching'].map((name) => [name, name]),
      ['manual', './dist/manual'],
    ]),
    external: ['expect', 'xhr2'],
    bundle: true,
    // The specs are imported for their side effects, which this package says that it has none of.
    ignoreAnnotations: true,
    format: 'esm',
    platform: 'node',
    tsconfigRaw: {
      compilerOptions: { experimentalDecorators: true, useDefineForClassFields: false },
    },
    // As Angular's own builder does: zone.js cannot follow a native await.
    supported: { 'async-await': !hasZone },
    minify: isProduction,
    define: isProduction ? { ngDevMode: 'false' } : {},
    logLevel: 'error',
  });
  const zone = hasZone ? ['--import', 'zone.js/node'] : [];
  const { stdout } = await node(folder, '--test-reporter=spec', ...zone, outfile);
  assert.match(stdout, /\bpass [1-9]/);
  return /\bpass \d+/.exec(stdout)[0];
}

test('each sample of the manual has at most 20 lines, and a test', () => {
  const spec = readFileSync(join(specs, 'manual.spec.ts'), 'utf8');
  assert.notDeepEqual(samples, []);
  for (const code of samples) {
    assert.ok(code.trimEnd().split('\n').length <= 20, nameOf(code));
    assert.ok(spec.includes(`'manual/${nameOf(code).toLowerCase()}'`), nameOf(code));
  }
});

for (const version of ['oldest', 'newest']) {
  const folder = prepare(version);
  describe(`on the ${version} Angular`, { concurrency: 2 }, () => {
    test('the samples compile', async () => {
      const files = samples.map((code) => `dist/manual/${nameOf(code).toLowerCase()}.ts`);
      const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --experimentalDecorators';
      const target = '--module preserve --target es2022 --types jest';
      const tsc = join(root, 'node_modules/typescript/bin/tsc');
      await node(folder, tsc, ...`${flags} ${target}`.split(' '), ...files);
    });
    for (const hasZone of [false, true]) {
      const how = hasZone ? 'with zone.js' : 'zoneless';
      test(`the specs pass in TestBed, ${how}`, async (t) =>
        t.diagnostic(await runSpecs(folder, ['inject', 'durable', 'manual'], { hasZone })));
      test(`a production build renders on a server, ${how}`, async (t) =>
        t.diagnostic(await runSpecs(folder, ['server'], { hasZone, isProduction: true })));
    }
  });
}
