import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { pictures } from '../pictures.mjs';

for (const { name, file, svg } of pictures) {
  test(`the picture of ${name} shows what the library does`, () => {
    assert.ok(readFileSync(file, 'utf8') === svg, 'It is out of date: npm run docs:draw');
  });
}
