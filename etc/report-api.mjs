// Compares the built declarations of each entry point with its report in this folder, and fails on
// a difference. `npm run api:update` rewrites the reports after a change that was meant.
import { mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';

const root = fileURLToPath(new URL('..', import.meta.url));
const packageJsonFullPath = join(root, 'package.json');
const update = process.argv.includes('--update');
const entries = Object.values(JSON.parse(readFileSync(packageJsonFullPath, 'utf8')).exports)
  .filter((entry) => entry.require)
  .map((entry) => join(root, entry.require.types));
const reportTempFolder = join(root, 'reports/api');
mkdirSync(reportTempFolder, { recursive: true });

for (const entry of entries) {
  const config = ExtractorConfig.prepare({
    packageJsonFullPath,
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: {
          extends: './tsconfig.json',
          files: [entry],
          include: [],
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: basename(entry, '.d.ts'),
        reportFolder: join(root, 'etc'),
        reportTempFolder,
        // A type that a signature names is part of the API, exported or not.
        includeForgottenExports: true,
      },
      messages: { compilerMessageReporting: { default: { logLevel: 'error' } } },
    },
  });
  const { succeeded } = Extractor.invoke(config, { localBuild: update, printApiReportDiff: true });
  if (!succeeded) process.exitCode = 1;
}
if (process.exitCode && !update) console.error('If this change is meant, run: npm run api:update');
