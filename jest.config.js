module.exports = {
  roots: ['<rootDir>/src', '<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // These need servers or a browser, and have commands of their own.
  testPathIgnorePatterns: ['/test/integration/', '/test/package/'],
  transform: {
    // Transpile only: `tsc` checks the types.
    '\\.ts$': [
      'ts-jest',
      { tsconfig: { target: 'ES2022', module: 'CommonJS', isolatedModules: true, rootDir: '.' } },
    ],
  },
  restoreMocks: true,
  // No test is timed; this only keeps a slow machine from failing the large ones.
  testTimeout: 120_000,
};
