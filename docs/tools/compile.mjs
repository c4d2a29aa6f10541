// Compiles each sample as a module of its own, against the built package's types. A file in
// samples/ is named after the page and the line that it came from.
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, root, samples } from './samples.mjs';

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const { stem, code } of samples) writeFileSync(`${stem}.ts`, `${code}\n`);

const tsc = [join(root, 'node_modules/typescript/bin/tsc'), '--project', join(folder, '..')];
process.exitCode = spawnSync(process.execPath, tsc, { stdio: 'inherit' }).status ?? 1;
if (!process.exitCode) console.log(`${samples.length} samples compile`);
