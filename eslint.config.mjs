import js from '@eslint/js';
import rxjs from 'eslint-plugin-rxjs-x';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';
import { structure } from './etc/structure-rules.mjs';

/** A layer may import only those after it. */
const layers = [
  'operators',
  'queue',
  'intake',
  'limiters',
  'delivery',
  'batching',
  'budget',
  'core',
  'metrics',
  'size',
  'loader',
  'base',
];
/** Each stands on the layers, and on the other entry points that are listed for it. */
const entryPointsMayImport = {
  spread: [],
  node: ['outbox'],
  browser: ['outbox'],
  angular: ['browser', 'outbox'],
  otel: [],
  http: [],
  outbox: [],
};
const entryPoints = Object.keys(entryPointsMayImport);

const restrictImports = (folder, forbidden) => ({
  files: [`src/${folder}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${[...forbidden, 'index'].join('|')})(/|$)|^\\.\\./?$`,
            message: `Imports run one way: ${layers.join(' → ')}.`,
          },
          ...(folder === 'node'
            ? []
            : [{ regex: '^node:', message: 'Only src/node may depend on Node.' }]),
        ],
      },
    ],
  },
});

export default defineConfig(
  globalIgnores([
    '**/dist',
    '**/.angular',
    '**/.stryker-tmp',
    '**/reports',
    'coverage',
    'docs/api',
    'docs/tools/samples',
  ]),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,mts,cts}'], extends: [ts.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.strictTypeChecked, rxjs.configs.recommended],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { structure },
    rules: {
      'structure/no-import-cycle': 'error',
      'structure/no-deep-subclass': 'error',
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // Whatever a source or a write failed with is passed on as it is.
      'rxjs-x/throw-error': 'off',
    },
  },
  layers.map((layer, at) => restrictImports(layer, [...layers.slice(0, at), ...entryPoints])),
  entryPoints.map((entry) =>
    restrictImports(
      entry,
      entryPoints.filter(
        (other) => other !== entry && !entryPointsMayImport[entry].includes(other),
      ),
    ),
  ),
);
