import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** The samples of each format. Mutation testing runs a compiled copy of this file, away from them. */
export const V1 = resolve('test/outbox/v1');
export const V2 = resolve('test/outbox/v2');

/** Gives a maker of empty folders, which are removed after the test file. */
export function scratchFolders() {
  let root;
  beforeAll(() => {
    root = mkdtempSync(join(tmpdir(), 'outbox-test-'));
  });
  afterAll(() => rmSync(root, { recursive: true }));
  return () => mkdtempSync(join(root, 'f'));
}
