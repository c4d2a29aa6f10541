import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pack, projectWith, run } from './project.mjs';

const RESOLUTIONS = {
  node10: ['--module', 'commonjs', 'usage.ts'],
  node16: ['--module', 'node16', 'usage.ts', 'usage.mts', 'used.mts'],
  bundler: ['--module', 'esnext', 'usage.ts'],
};
const MATRIX = [
  // The exports of rxjs 7.2 name no types, so only node10 finds them.
  { typescript: '5.0', rxjs: '7.2.0', resolutions: ['node10'] },
  { typescript: '5.0', rxjs: '7.8', resolutions: ['node10', 'node16', 'bundler'] },
  // TypeScript 6 deprecates node10, and 7 has none.
  { typescript: '6', rxjs: '7.8', resolutions: ['node16', 'bundler'] },
  { typescript: '7', rxjs: '7.8', resolutions: ['node16', 'bundler'] },
];

const tarball = await pack();

for (const { typescript, rxjs, resolutions } of MATRIX) {
  test(`with TypeScript ${typescript} and rxjs ${rxjs}`, async (t) => {
    const packages = [`typescript@${typescript}`, `rxjs@${rxjs}`, '@opentelemetry/api@1.9'];
    const project = await projectWith(tarball, ...packages);
    copyFileSync(join(project, 'usage.ts'), join(project, 'usage.mts'));
    const tsc = (...args) => run(project, join(project, 'node_modules/.bin/tsc'), ...args);
    t.diagnostic(await tsc('--version'));

    for (const resolution of resolutions) {
      const mixed = resolution === 'node16' ? ', and CJS objects fit the ESM types' : '';
      // There is no skipLibCheck: the declarations themselves are on trial.
      const flags = [
        '--noEmit',
        '--strict',
        '--target',
        'es2022',
        '--moduleResolution',
        resolution,
      ];
      await t.test(`item types are inferred under ${resolution} resolution${mixed}`, async () => {
        await tsc(...flags, ...RESOLUTIONS[resolution]);
      });
    }
  });
}
