import { defineConfig } from 'tsup';

export default defineConfig({
  entry: {
    index: 'src/index.ts',
    spread: 'src/spread/index.ts',
    outbox: 'src/outbox/index.ts',
    http: 'src/http/index.ts',
    node: 'src/node/index.ts',
    browser: 'src/browser/index.ts',
    angular: 'src/angular/index.ts',
    otel: 'src/otel/index.ts',
  },
  format: ['esm', 'cjs'],
  target: 'es2022',
  dts: { compilerOptions: { ignoreDeprecations: '6.0' } },
  clean: true,
  removeNodeProtocol: false,
  // Without both, each CJS entry gets its own copy of every class, or slow import helpers.
  splitting: true,
  // Else an entry imports chunks for side effects that they lack, and users' bundlers warn of it.
  treeshake: { moduleSideEffects: false },
});
